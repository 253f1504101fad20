#pragma once

#include "engine/exec/code/op.h"
#include "engine/exec/memory/tensor_box.h"

namespace warpsight::exec {

/// A matrix in shared memory is made of tiles of 8 lines (rows of A, columns of B) by 16 bytes of depth.
class MatrixDescriptor {
 public:
  explicit MatrixDescriptor(u64 bits)
      : start_(field_at(bits, 0)),
        leading_(field_at(bits, 16)),
        stride_(field_at(bits, 32)),
        base_(static_cast<u32>(bits >> 49 & 7) << 7),
        swizzle_((4 - static_cast<unsigned>(bits >> 62)) % 4) {}

  /// The address of the 16 bytes that are a line of a tile; or, if the matrix is transposed, its 8 lines at one depth.
  u32 piece(u32 line_tile, u32 depth_tile, u32 index, bool transposed) const {
    const u32 span = 1U << swizzle_;
    u32 offset = line_tile * stride_ + depth_tile * leading_;
    if (swizzle_ != 0) {
      offset = transposed ? line_tile / span * leading_ + line_tile % span * 16 + depth_tile * stride_
                          : line_tile * stride_ + depth_tile * 16;
    }
    return swizzled(start_ + offset + index * span * 16 - base_, swizzle_) + base_;
  }

 private:
  static u32 field_at(u64 bits, unsigned first) { return static_cast<u32>(bits >> first & 0x3fff) << 4; }

  u32 start_, leading_, stride_, base_;
  unsigned swizzle_;
};

struct TileFetch {
  u8 line_tile = 0;
  u8 count = 0;  ///< Of registers.
  bool is_a = false, transposed = false;

  u32 address(const MatrixDescriptor& descriptor, u32 warp, u32 tile, u32 index) const {
    return descriptor.piece(is_a ? warp % 4 * 2 + tile % 2 : line_tile, is_a ? tile / 2 : tile, index, transposed);
  }
};

/// A tile is one register of a fragment. Operands: the first of the rows to fill, and the descriptor.
void fetch_tiles(const Op& op, Context& context, LaneMask lanes);

}  // namespace warpsight::exec
