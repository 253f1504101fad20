#pragma once

#include <algorithm>
#include <cstdint>

#include "engine/exec/address_map.h"

// Where the operands of `wgmma` lie in shared memory.

namespace warpsight::exec {

/// Exchanges the 16-byte pieces of each span of `16 << mode` bytes by the address's 128-byte row. Tensor copies use the
/// same patterns.
constexpr std::uint32_t swizzled(std::uint32_t address, unsigned mode) {
  return address ^ (address >> 7 & ((1U << mode) - 1)) << 4;
}

/// A matrix in shared memory is made of tiles of 8 lines (rows of A, columns of B) by 16 bytes of depth.
class MatrixDescriptor {
 public:
  explicit MatrixDescriptor(std::uint64_t bits)
      : start_(field_at(bits, 0)),
        leading_(field_at(bits, 16)),
        stride_(field_at(bits, 32)),
        base_(static_cast<std::uint32_t>(bits >> 49 & 7) << 7),
        swizzle_((4 - static_cast<unsigned>(bits >> 62)) % 4) {}

  /// The address of the 16 bytes that are a line of a tile; or, if the matrix is transposed, its 8 lines at one depth.
  std::uint32_t piece(std::uint32_t line_tile, std::uint32_t depth_tile, std::uint32_t index, bool transposed) const {
    const std::uint32_t span = 1U << swizzle_;
    std::uint32_t offset = line_tile * stride_ + depth_tile * leading_;
    if (swizzle_ != 0) {
      offset = transposed ? line_tile / span * leading_ + line_tile % span * 16 + depth_tile * stride_
                          : line_tile * stride_ + depth_tile * 16;
    }
    return swizzled(start_ + offset + index * span * 16 - base_, swizzle_) + base_;
  }

 private:
  static std::uint32_t field_at(std::uint64_t bits, unsigned first) {
    return static_cast<std::uint32_t>(bits >> first & 0x3fff) << 4;
  }

  std::uint32_t start_, leading_, stride_, base_;
  unsigned swizzle_;
};

struct TileFetch {
  std::uint8_t line_tile = 0;
  std::uint8_t count = 0;  ///< Of registers.
  bool is_a = false, transposed = false;

  std::uint32_t address(const MatrixDescriptor& descriptor, std::uint32_t warp, std::uint32_t tile,
                        std::uint32_t index) const {
    return descriptor.piece(is_a ? warp % 4 * 2 + tile % 2 : line_tile, is_a ? tile / 2 : tile, index, transposed);
  }
};

/// The tiles of A or B that one warp reads.
struct TileOperand {
  static constexpr std::uint32_t piece_bytes = 16, row_bytes = 128;

  std::uint64_t descriptor = 0;
  std::uint32_t first_line_tile = 0, line_tiles = 0, depth_tiles = 0;
  bool transposed = false;

  /// Whole rows that hold all of it.
  Span extent() const {
    const MatrixDescriptor matrix{descriptor};
    const std::uint32_t first = matrix.piece(first_line_tile, 0, 0, transposed);
    const std::uint32_t last = matrix.piece(first_line_tile + line_tiles - 1, depth_tiles - 1, 7, transposed);
    return {Address{std::min(first, last) / row_bytes} * row_bytes,
            Address{std::max(first, last) / row_bytes + 1} * row_bytes};
  }

  template <class Visit>
  void each_piece(Visit visit) const {
    const MatrixDescriptor matrix{descriptor};
    for (std::uint32_t tile = 0; tile < line_tiles * depth_tiles; ++tile) {
      for (std::uint32_t index = 0; index < 8; ++index)
        visit(matrix.piece(first_line_tile + tile / depth_tiles, tile % depth_tiles, index, transposed));
    }
  }

  bool operator==(const TileOperand&) const = default;
};

}  // namespace warpsight::exec
