#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace warpsight::log {

/// Writes a zlib stream (RFC 1950 and 1951) that any inflater reads, for bytes that are mostly 0 or small.
///
/// zlib itself spends about 5 ns on each byte, zero or not, which is more than the simulator spends on counting it.
/// This uses one fixed Huffman code and looks for no matches but runs, so its cost follows the bytes that are not 0.
class RunDeflater {
 public:
  /// Starts a new stream of `size` bytes, of which at most `dense_size` are given to `add`.
  void start(std::size_t size, std::size_t dense_size);
  void add(std::span<const std::uint8_t> bytes);
  void add_zeros(std::size_t count);
  /// Valid until the next `start`.
  std::string_view finish();

 private:
  std::string buffer_;
  std::size_t bits_ = 0;  ///< Written so far.
  std::uint32_t adler_ = 1;
};

/// An Adler-32 checksum, continued over `count` bytes of 0.
std::uint32_t adler_after_zeros(std::uint32_t adler, std::size_t count);

}  // namespace warpsight::log
