#include <fstream>
#include <stdexcept>

#include "tests/validation/conformance/suite.h"

namespace warpsight::conformance {
namespace {

constexpr char magic[] = "PTXGOLD1";

void put(string& bytes, u64 value, unsigned size) {
  for (unsigned i = 0; i < size; ++i) bytes += char(value >> 8 * i);
}

class Reader {
 public:
  explicit Reader(const string& bytes) : bytes_(bytes) {}
  string take(size_t size) {
    if (size > bytes_.size() - position_) throw std::runtime_error("the golden data ends early");
    position_ += size;
    return bytes_.substr(position_ - size, size);
  }
  u64 number(unsigned size) {
    u64 value = 0;
    const string digits = take(size);
    for (unsigned i = 0; i < size; ++i) value |= u64{static_cast<unsigned char>(digits[i])} << 8 * i;
    return value;
  }

 private:
  const string& bytes_;
  size_t position_ = 0;
};

}  // namespace

Golden read_golden(const string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  const string bytes{std::istreambuf_iterator<char>(file), {}};
  if (bytes.rfind(magic, 0) != 0) throw std::runtime_error(path + " is not a golden file");
  Reader reader(bytes);
  reader.take(sizeof magic - 1);
  Golden golden;
  golden.seed = reader.number(8);
  for (u64 count = reader.number(4); count > 0; --count) {
    Golden::Entry& entry = golden.entries[reader.take(reader.number(1))];
    entry.input_hash = reader.number(8);
    entry.results = reader.take(reader.number(4));
  }
  return golden;
}

void write_golden(const string& path, const Golden& golden) {
  string bytes = magic;
  put(bytes, golden.seed, 8);
  put(bytes, golden.entries.size(), 4);
  for (const auto& [kernel, entry] : golden.entries) {
    put(bytes, kernel.size(), 1);
    bytes += kernel;
    put(bytes, entry.input_hash, 8);
    put(bytes, entry.results.size(), 4);
    bytes += entry.results;
  }
  std::ofstream file(path, std::ios::binary);
  if (!file.write(bytes.data(), bytes.size()).flush()) throw std::runtime_error("cannot write " + path);
}

string pack_results(const Form& form, const vector<u64>& results) {
  string bytes;
  for (size_t i = 0; i < form.cases; ++i)
    for (size_t k = 0; k < form.out.size(); ++k) put(bytes, results[i * form.out_slots() + k], form.out[k].bytes());
  return bytes;
}

vector<u64> expected_results(const Golden& golden, const Form& form, u64 input_hash) {
  const auto entry = golden.entries.find(form.kernel);
  if (entry == golden.entries.end()) throw std::runtime_error("not in the golden file");
  if (entry->second.input_hash != input_hash)
    throw std::runtime_error("the golden file was recorded with other inputs");
  Reader reader(entry->second.results);
  vector<u64> results(form.cases * form.out_slots());
  for (size_t i = 0; i < form.cases; ++i)
    for (size_t k = 0; k < form.out.size(); ++k) results[i * form.out_slots() + k] = reader.number(form.out[k].bytes());
  return results;
}

}  // namespace warpsight::conformance
