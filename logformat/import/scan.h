#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#include "logformat/import/keys.h"
#include "logformat/store/codec.h"

namespace warpsight::log {

struct ScannedKey {
  std::string name;  ///< As it was first spelled.
  const KeyMeaning* meaning = nullptr;
  std::uint32_t rows = 0;
  std::uint32_t columns = 0;
  bool has_fractions = false;
  /// For an unknown key: the greatest first and second number of any line, which may be a channel and a bank.
  std::uint64_t greatest_index[2] = {};
};

/// A number of the log: doubled, or for a fraction its millionths doubled plus 1.
inline double scanned_value(std::uint64_t stored) {
  return static_cast<double>(stored >> 1) * ((stored & 1) != 0 ? 1e-6 : 1);
}

/// A visualizer log has no header, so its keys and their sizes are known only at its end. This reads its text once, and
/// keeps the numbers in a temporary file that is far quicker to read again.
class ScannedLog {
 public:
  /// Throws InputError.
  explicit ScannedLog(const std::string& path);

  /// The next sample's numbers: `kernel` is the key, `subject` the row and `column` the place in it. The row is the SM
  /// or the channel, or else counts the key's lines. Zeros are left out, but each key that was there has an entry.
  bool next(SparseRow& numbers);

  std::vector<ScannedKey> keys;
  std::vector<std::string> warnings;

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> spool_;
};

}  // namespace warpsight::log
