#pragma once

#include "engine/exec/code/decoder.h"
#include "engine/exec/numeric/formats.h"
#include "engine/exec/numeric/tensor_sum.h"

namespace warpsight::exec {

/// D = A * B + C for one warp, on fragments in registers: `mma`, and each 8 columns of a `wgmma`.
struct MatrixProduct {
  static constexpr unsigned columns = 8;

  unsigned rows = 16, depth = 16;
  Type a_type = Type::F16, b_type = Type::F16, c_type = Type::F32, d_type = Type::F32;
  std::vector<Ref> a, b, c, d;
  bool saturates = false;
  bool exclusive_or = false;  ///< For single bits, in place of `and`.
  /// A sparse A holds half of `depth`, and this register says where each element belongs.
  std::optional<Ref> positions;
  unsigned selector = 0;
  bool by_warpgroup = false;
  Rounding rounding = Rounding::NearestEven;  ///< For f64.

  /// `wgmma` takes 8-bit floats as they are, and keeps fewer bits of them. `mma` makes halves of them first.
  Summation summation() const {
    return {d_type, by_warpgroup && bits_of(a_type) == 8 ? Summation::bits_for_bytes : Summation::usual_bits};
  }
};

/// Chooses the handler for the product, which it finds in Op::details.
void emit_matrix_product(Decoder& decoder, MatrixProduct product);

/// The handler for a dense product of 16 rows whose C and D have one type. E4M3 and S8 stand for all 8-bit floats and
/// integers.
template <Type type>
void multiply_dense(const Op& op, Context& context, LaneMask lanes);

/// Eight columns of a `wgmma`: what fetches their B, and their product. All of one instruction have the same A.
struct TileProduct {
  Op fetch, product;
};

/// For a list of those in Op::details, all like `product`.
Handler handler_for_tiles(const MatrixProduct& product);
/// That handler, if their own is `multiply_dense<type>`.
template <Type type>
void multiply_tiles(const Op& op, Context& context, LaneMask lanes);

/// Any product with f16 or f32 sums, once the warp is whole.
void multiply_floats(const Op& op, Context& context);

void decode_warpgroup_product(Decoder& decoder);

}  // namespace warpsight::exec
