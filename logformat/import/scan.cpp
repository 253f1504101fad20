#include "logformat/import/scan.h"

#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstring>
#include <future>
#include <map>
#include <system_error>

#include "logformat/import/import.h"
#include "support/error.h"
#include "support/text.h"

namespace warpsight::log {
namespace {

constexpr std::size_t longest_text_line = 1 << 20;
constexpr std::size_t text_block = 1 << 19;
constexpr std::size_t most_keys = 1024;
constexpr std::uint64_t most_rows = 4096;
constexpr std::size_t most_numbers = 1 << 22;  ///< In a sample.

using Gzip = std::unique_ptr<gzFile_s, int (*)(gzFile)>;

bool is_digit(char letter) { return static_cast<unsigned>(letter - '0') < 10; }
bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r' || letter == ','; }
bool is_key_letter(unsigned char letter) {
  return std::isalnum(letter) != 0 || letter == '_' || letter == '-' || letter == '.';
}

class Scanner {
 public:
  Scanner(const std::string& path, ScannedLog& scan, std::FILE* spool) : where_{path}, scan_(scan), spool_(spool) {}

  void read() {
    const Gzip file{gzopen(where_.file.c_str(), "rb"), gzclose};
    if (file == nullptr) throw InputError(where_, std::string{"cannot open it: "} + std::strerror(errno));
    gzbuffer(file.get(), 1 << 16);
    const auto inflate_into = [&file](std::string& block) {
      block.resize(text_block);
      block.resize(static_cast<std::size_t>(std::max(gzread(file.get(), block.data(), text_block), 0)));
    };
    std::string text, block;
    for (inflate_into(block); !block.empty();) {
      text += block;
      // Inflating takes as long as parsing, so the two overlap.
      std::future<void> inflated = std::async(std::launch::async, inflate_into, std::ref(block));
      if (std::min(text.find('\n'), text.size()) > longest_text_line) {
        throw InputError({where_.file, where_.line + 1}, "a line may have at most 1 MiB");
      }
      const std::size_t whole = text.rfind('\n') + 1;
      for (const char* next = text.data(); next != text.data() + whole;) next = read_line(next, text.data() + whole);
      text.erase(0, whole);
      inflated.get();
    }
    int error = Z_OK;
    gzerror(file.get(), &error);
    if (error == Z_OK && text.find(':') != std::string::npos) {
      text += '\n';
      read_line(text.data(), text.data() + text.size());
    }
    end_file(error != Z_OK);
  }

 private:
  /// A key as one line spells it: CFLog07 is the key CFLog with the row 7.
  struct Spelling {
    std::string text;  ///< With its colon.
    std::uint32_t key = 0;
    std::uint32_t row = 0;
    std::uint32_t follower = 0;  ///< What came after it last time, and nearly always does again.
  };

  struct Use {
    std::uint32_t lines = 0;  ///< In this sample.
    bool before_cycle = false;
  };

  [[noreturn]] void refuse(const std::string& cause) const { throw InputError(where_, cause); }

  std::uint32_t add_key(const std::string& name) {
    const std::string lower = lowercase(name);
    for (std::uint32_t key = 0; key < scan_.keys.size(); ++key) {
      if (lowercase(scan_.keys[key].name) == lower) return key;
    }
    if (scan_.keys.size() == most_keys) refuse("a log may have at most 1,024 keys");
    if (lower == "globalcyclecount") cycle_key_ = static_cast<std::uint32_t>(scan_.keys.size());
    scan_.keys.push_back({name, &meaning_of(lower)});
    uses_.emplace_back();
    return static_cast<std::uint32_t>(scan_.keys.size() - 1);
  }

  std::uint32_t find_spelling(std::string_view line) {
    const std::string_view text = line.substr(0, line.find(':') + 1);
    if (const auto known = by_text_.find(text); known != by_text_.end()) return known->second;
    std::string name{trim(text.substr(0, text.size() - 1))};
    if (name.empty() || name.size() > 200 || by_text_.size() > 4 * most_rows)
      refuse("not an AerialVision log: each line should be `key: numbers`");
    std::replace_if(
        name.begin(), name.end(), [](char letter) { return !is_key_letter(letter); }, '_');
    if (name[0] == '.') name[0] = '_';
    Spelling spelling{std::string{text}};
    if (lowercase(name).starts_with("cflog") && std::all_of(name.begin() + 5, name.end(), is_digit)) {
      if (std::from_chars(name.data() + 5, name.data() + name.size(), spelling.row).ec != std::errc{})
        refuse("CFLog needs an SM's number");
      name.resize(5);
    }
    spelling.key = add_key(name);
    spellings_.push_back(spelling);
    return by_text_[spelling.text] = static_cast<std::uint32_t>(spellings_.size() - 1);
  }

  std::uint64_t read_unusual_number(const char*& next, ScannedKey& key) {
    const char* end = next;
    while (!is_blank(*end) && *end != '\n') ++end;
    double value = 0;
    if (std::from_chars(next, end, value).ptr != end)
      refuse("the key " + key.name + " has something that is not a number");
    next = end;
    const bool whole = value == std::floor(value);
    // GPGPU-Sim prints some 32-bit counters as signed.
    if (whole && value < 0 && key.meaning->shape != KeyMeaning::Shape::Unknown) value += 0x1p32;
    if (!(value >= 0 && value < (whole ? 0x1p62 : 0x1p42))) {
      if (!std::isnan(value) && out_of_range_.empty()) out_of_range_ = key.name;
      return 0;
    }
    key.has_fractions |= !whole;
    return whole ? static_cast<std::uint64_t>(value) << 1
                 : static_cast<std::uint64_t>(std::llround(value * 1e6)) << 1 | 1;
  }

  /// Up to the newline, which it returns.
  const char* read_numbers(const char* next, ScannedKey& key) {
    for (std::uint64_t* out = room_.data();;) {
      while (is_blank(*next)) ++next;
      if (*next == '\n') {
        line_ = {room_.data(), out};
        return next;
      }
      const char* end = next;
      std::uint64_t number = 0;
      for (; is_digit(*end); ++end) number = number * 10 + static_cast<unsigned>(*end - '0');
      if ((*end == ' ' || *end == '\n') && end - next <= 18) {
        *out++ = number << 1;
        next = end;
      } else {
        *out++ = read_unusual_number(next, key);
      }
    }
  }

  void add(std::uint32_t index, std::uint64_t row, std::uint64_t column, std::uint64_t value) {
    ScannedKey& key = scan_.keys[index];
    if (row >= most_rows) refuse("a key may have at most 4,096 SMs, channels or lines in a sample");
    if (column >= most_numbers || numbers_.size() >= most_numbers)
      refuse("a sample may have at most 4,194,304 numbers");
    if (column >= most_rows && key.meaning->shape != KeyMeaning::Shape::LinesOfSm) {
      refuse("a key may have at most 4,096 banks, or numbers on a line");
    }
    key.rows = std::max(key.rows, static_cast<std::uint32_t>(row + 1));
    key.columns = std::max(key.columns, static_cast<std::uint32_t>(column + 1));
    if (value != 0)
      numbers_.push_back({index, static_cast<std::uint32_t>(row), static_cast<std::uint32_t>(column), value});
  }

  void store_line(const Spelling& spelling, std::uint32_t ordinal) {
    ScannedKey& key = scan_.keys[spelling.key];
    switch (key.meaning->shape) {
      case KeyMeaning::Shape::PerBank:
        if (line_.size() != 3) refuse(key.name + " needs a channel, a bank and a value");
        return add(spelling.key, line_[0] >> 1, line_[1] >> 1, line_[2]);
      case KeyMeaning::Shape::PerChannel:
        if (line_.size() != 2) refuse(key.name + " needs a channel and a value");
        return add(spelling.key, line_[0] >> 1, 0, line_[1]);
      case KeyMeaning::Shape::LinesOfSm:
        if (line_.size() % 2 != 0) refuse("CFLog needs pairs of a line and a weight");
        for (std::size_t at = 0; at < line_.size(); at += 2)
          add(spelling.key, spelling.row, line_[at] >> 1, line_[at + 1]);
        return;
      case KeyMeaning::Shape::PerSm:
        for (std::size_t at = 0; at < line_.size(); ++at) add(spelling.key, at, 0, line_[at]);
        return;
      case KeyMeaning::Shape::Unknown:
        for (std::size_t at = 0; at < std::min<std::size_t>(line_.size(), 2); ++at)
          key.greatest_index[at] = std::max(key.greatest_index[at], line_[at] >> 1);
        [[fallthrough]];
      case KeyMeaning::Shape::List:
        for (std::size_t at = 0; at < line_.size(); ++at) add(spelling.key, ordinal, at, line_[at]);
    }
  }

  const char* read_line(const char* start, const char* end) {
    ++where_.line;
    const std::string_view rest{start, static_cast<std::size_t>(end - start)};
    std::uint32_t index = spellings_.empty() ? 0 : spellings_[last_].follower;
    if (spellings_.empty() || !rest.starts_with(spellings_[index].text)) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      if (trim(line).empty()) {
        blank_bytes_ += line.size() + 1;
        if (blank_bytes_ > longest_text_line) refuse("the limit is 1 MiB of blank lines in a row");
        return start + line.size() + 1;
      }
      index = find_spelling(line);
      spellings_[last_].follower = index;
    }
    blank_bytes_ = 0;
    const Spelling& spelling = spellings_[index];
    Use& use = uses_[spelling.key];
    if (has_cycle_ && use.before_cycle) end_sample();
    last_ = index;
    if (use.lines == 0) {
      use.before_cycle = !has_cycle_;
      numbers_.push_back({spelling.key});
    }
    has_cycle_ |= spelling.key == cycle_key_;
    const char* newline = read_numbers(start + spelling.text.size(), scan_.keys[spelling.key]);
    store_line(spelling, use.lines++);
    return newline + 1;
  }

  void end_sample() {
    bytes_.clear();
    encode_sparse(numbers_, bytes_);
    if (std::fwrite(bytes_.data(), 1, bytes_.size(), spool_) != bytes_.size())
      throw std::system_error(errno, std::generic_category(), "cannot write a temporary file");
    numbers_.clear();
    std::fill(uses_.begin(), uses_.end(), Use{});
    has_cycle_ = false;
    closing_ = last_;
    ++samples_;
  }

  void end_file(bool cut) {
    // A sample that lacks its last keys would show them as 0.
    if (has_cycle_ && (!cut || (samples_ > 0 && last_ == closing_))) end_sample();
    where_.line = 0;
    if (samples_ == 0)
      refuse(cut ? "it is cut off before the end of its first sample"
                 : "not an AerialVision log: it has no globalcyclecount");
    if (cut || !numbers_.empty()) {
      scan_.warnings.push_back(where_.file + " is cut off or damaged; imported its first " + format_count(samples_) +
                               " samples");
    }
    if (!out_of_range_.empty())
      scan_.warnings.push_back("negative or huge values, the first in " + out_of_range_ + ", are stored as 0");
  }

  Location where_;
  std::size_t blank_bytes_ = 0;  ///< Since the last line with a key.
  ScannedLog& scan_;
  std::FILE* spool_;
  std::vector<Spelling> spellings_;
  std::map<std::string, std::uint32_t, std::less<>> by_text_;
  std::vector<Use> uses_;
  std::uint32_t cycle_key_ = none;
  std::uint32_t last_ = 0;
  std::uint32_t closing_ = 0;  ///< The last spelling of the previous sample.
  bool has_cycle_ = false;
  std::uint64_t samples_ = 0;
  std::string out_of_range_;
  std::vector<std::uint64_t> room_ = std::vector<std::uint64_t>(longest_text_line / 2 + 1);
  std::span<const std::uint64_t> line_;  ///< Its numbers, in `room_`.
  SparseRow numbers_;
  std::string bytes_;
};

}  // namespace

ScannedLog::ScannedLog(const std::string& path) : spool_(std::tmpfile(), std::fclose) {
  if (spool_ != nullptr) Scanner{path, *this, spool_.get()}.read();
  if (spool_ == nullptr || std::fflush(spool_.get()) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot write a temporary file");
  std::rewind(spool_.get());
}

bool ScannedLog::next(SparseRow& numbers) {
  std::uint32_t size = 0;
  if (std::fread(&size, sizeof size, 1, spool_.get()) != 1) return false;
  std::string bytes(size, '\0');
  if (std::fread(bytes.data(), 1, size, spool_.get()) != size)
    throw std::system_error(errno, std::generic_category(), "cannot read a temporary file");
  decode_sparse(bytes, numbers);
  return true;
}

bool is_aerialvision_log(const std::string& path) {
  const Gzip file{gzopen(path.c_str(), "rb"), gzclose};
  char start[256] = {};
  if (file == nullptr || gzread(file.get(), start, sizeof start - 1) <= 0) return false;
  const std::string_view text = trim(start);
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos) return false;
  const std::string_view key = trim(text.substr(0, colon));
  const std::string_view value = trim(text.substr(colon + 1));
  return !key.empty() && std::all_of(key.begin(), key.end(), is_key_letter) && !value.empty() && is_digit(value[0]);
}

}  // namespace warpsight::log
