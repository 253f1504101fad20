#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "logformat/store/deflate.h"

namespace warpsight::log {

/// The open page of one dataset of /metrics. It is kept as HDF5's shuffle filter would leave it, in a plane for each
/// byte of the 64-bit values, so that the planes that stay 0 cost neither time nor memory.
class ChunkBuilder {
 public:
  explicit ChunkBuilder(std::size_t width) : width_(width) {}

  /// Returns whether any value is not 0.
  bool set_row(std::size_t row, std::span<const std::uint64_t> values);
  void get_row(std::size_t row, std::span<std::uint64_t> values) const;
  bool all_zero() const { return used_rows_[0] == 0; }

  /// The chunk as the dataset's filters would store it. Leaves this empty.
  std::string_view take(RunDeflater& deflater);

 private:
  static constexpr std::size_t planes = sizeof(std::uint64_t);

  std::size_t width_;
  std::array<std::vector<std::uint8_t>, planes> planes_;
  std::array<std::uint64_t, planes> used_rows_{};  ///< A bit for each row of a plane that holds data; others are 0.
};

/// The reverse, into a whole page of `values`, which are 0. It stops at the first plane that leaves the chunk's
/// checksum nothing but zeros to account for, which is several times quicker than HDF5's filters. Returns false if the
/// chunk is not of that kind, or is damaged.
bool unpack_chunk(std::string_view chunk, std::span<std::uint64_t> values);

}  // namespace warpsight::log
