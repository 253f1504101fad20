#include "logformat/store/codec.h"

#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <tuple>

#include "logformat/store/wire.h"

namespace warpsight::log {
namespace {

constexpr std::size_t longest_number = 10;

/// Appends numbers to a string through a small buffer, which is far quicker than growing it by bytes.
class NumberWriter {
 public:
  explicit NumberWriter(std::string& out) : out_(out) {}
  ~NumberWriter() { out_.append(buffer_, size_); }

  void put(std::uint64_t number) {
    std::size_t size = size_;
    if (size + longest_number > sizeof buffer_) {
      out_.append(buffer_, size);
      size = 0;
    }
    for (; number >= 0x80; number >>= 7) buffer_[size++] = static_cast<char>(number | 0x80);
    buffer_[size++] = static_cast<char>(number);
    size_ = size;
  }

 private:
  std::string& out_;
  std::size_t size_ = 0;
  char buffer_[2048];
};

[[noreturn]] void malformed() { throw StoreError("a page is malformed"); }

}  // namespace

std::uint32_t checksum(const void* data, std::size_t size, std::uint64_t previous) {
  return static_cast<std::uint32_t>(size == 0 ? previous : crc32_z(previous, static_cast<const Bytef*>(data), size));
}

void add_checksum(std::string& bytes) {
  const std::uint32_t sum = checksum(bytes.data(), bytes.size());
  bytes.append(reinterpret_cast<const char*>(&sum), sizeof sum);
}

void remove_checksum(std::string& bytes) {
  std::uint32_t sum = 0;
  if (bytes.size() < sizeof sum) malformed();
  std::memcpy(&sum, &bytes[bytes.size() - sizeof sum], sizeof sum);
  bytes.resize(bytes.size() - sizeof sum);
  if (sum != checksum(bytes.data(), bytes.size())) throw StoreError("a page has the wrong checksum");
}

void encode_dense(std::span<const std::uint64_t> values, std::string& out) {
  NumberWriter writer{out};
  for (std::size_t index = 0; index < values.size();) {
    writer.put(values[index]);
    if (values[index++] != 0) continue;
    const std::size_t first = index;
    while (index < values.size() && values[index] == 0) ++index;
    writer.put(index - first);
  }
}

void decode_dense(std::string_view bytes, std::span<std::uint64_t> values) {
  std::size_t index = 0;
  while (!bytes.empty() && index < values.size()) {
    const std::uint64_t value = take_number(bytes);
    values[index++] = value;
    if (value == 0) index += std::min<std::uint64_t>(take_number(bytes), values.size());
  }
  if (!bytes.empty() || index != values.size()) malformed();
}

void encode_sparse(std::span<const SparseCount> row, std::string& out) {
  const std::size_t start = out.size();
  std::uint32_t size = 0;
  out.append(sizeof size, '\0');
  {
    NumberWriter writer{out};
    SparseCount previous;
    for (const SparseCount& count : row) {
      const bool new_kernel = count.kernel != previous.kernel;
      const std::uint32_t step = count.subject - (new_kernel ? 0 : previous.subject);
      writer.put(std::uint64_t{step} << 1 | static_cast<std::uint64_t>(new_kernel));
      if (new_kernel) writer.put(count.kernel);
      writer.put(count.column);
      writer.put(count.value);
      previous = count;
    }
  }
  size = static_cast<std::uint32_t>(out.size() - start - sizeof size);
  std::memcpy(&out[start], &size, sizeof size);
}

std::vector<std::string_view> split_sparse(std::string_view bytes) {
  std::vector<std::string_view> rows;
  while (!bytes.empty()) {
    std::uint32_t size = 0;
    if (bytes.size() < sizeof size) malformed();
    std::memcpy(&size, bytes.data(), sizeof size);
    if (size > bytes.size() - sizeof size) malformed();
    rows.push_back(bytes.substr(sizeof size, size));
    bytes.remove_prefix(sizeof size + size);
  }
  return rows;
}

void decode_sparse(std::string_view bytes, SparseRow& row) {
  row.clear();
  SparseCount count;
  while (!bytes.empty()) {
    const std::uint64_t head = take_number(bytes);
    if ((head & 1) != 0) count = {.kernel = static_cast<std::uint32_t>(take_number(bytes))};
    count.subject += static_cast<std::uint32_t>(head >> 1);
    count.column = static_cast<std::uint32_t>(take_number(bytes));
    count.value = take_number(bytes);
    row.push_back(count);
  }
}

bool comes_before(const SparseCount& a, const SparseCount& b) {
  return std::tie(a.kernel, a.subject, a.column) < std::tie(b.kernel, b.subject, b.column);
}

void add_sparse(SparseRow& sum, std::span<const SparseCount> row, SparseRow& scratch) {
  if (row.empty()) return;
  // Kernels come roughly in order, so what the earlier ones counted need not be moved.
  const auto first = std::lower_bound(sum.begin(), sum.end(), row.front(), comes_before);
  scratch.assign(first, sum.end());
  sum.erase(first, sum.end());
  auto old = scratch.begin();
  for (SparseCount count : row) {
    for (; old != scratch.end() && comes_before(*old, count); ++old) sum.push_back(*old);
    if (old != scratch.end() && !comes_before(count, *old)) count.value += (old++)->value;
    sum.push_back(count);
  }
  sum.insert(sum.end(), old, scratch.end());
}

}  // namespace warpsight::log
