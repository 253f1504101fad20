// `mma`: where the elements of its fragments lie, and what becomes of them for each type.

#include "engine/exec/instructions/matrix_product.h"

#include "engine/exec/instructions/collective.h"
#include "engine/exec/instructions/families.h"
#include "engine/exec/numeric/host_mode.h"
#include "engine/exec/numeric/primitives.h"

namespace warpsight::exec {
namespace {

constexpr unsigned columns = MatrixProduct::columns;
constexpr unsigned deepest_product = 256;

unsigned per_register(Type type) { return std::max(32 / bits_of(type), 1U); }

/// Element `index` of a lane's fragment.
u64 element(const Context& context, const std::vector<Ref>& fragment, Type type, unsigned lane, unsigned index) {
  if (type == Type::F64) return context.pair(fragment[index], lane);
  const unsigned first_bit = index * bits_of(type);
  return extend(context.row(fragment[first_bit / 32])[lane] >> first_bit % 32, type);
}

/// A word's lower half must be set before its upper one.
void set_element(const Context& context, const MatrixProduct& product, unsigned lane, unsigned index, u64 bits) {
  if (product.d_type == Type::F16) {
    u32& word = context.row(product.d[index / 2])[lane];
    word = static_cast<u32>(index % 2 == 0 ? bits : word | bits << 16);
    return;
  }
  context.row(product.d[index])[lane] = static_cast<u32>(bits);
  if (product.d_type == Type::F64) context.row(next_row(product.d[index]))[lane] = static_cast<u32>(bits >> 32);
}

// An arithmetic turns bits into its factors, and a row of A, a column of B and an element of C into one of D.

struct IntegerArithmetic {
  using Factor = s64;
  static Factor factor(const MatrixProduct& /*product*/, Type /*type*/, u64 bits) { return static_cast<s64>(bits); }

  static u64 dot(const MatrixProduct& product, std::span<const Factor> a, const Factor* b, u64 c) {
    auto sum = static_cast<s64>(c);
    for (std::size_t k = 0; k < a.size(); ++k) sum += product.exclusive_or ? a[k] ^ b[k] : a[k] * b[k];
    return static_cast<u64>(product.saturates ? std::clamp<s64>(sum, INT32_MIN, INT32_MAX) : sum);
  }
};

struct DoubleArithmetic {
  using Factor = double;
  static Factor factor(const MatrixProduct& /*product*/, Type type, u64 bits) { return widen(type, bits); }

  static u64 dot(const MatrixProduct& /*product*/, std::span<const Factor> a, const Factor* b, u64 c) {
    auto sum = std::bit_cast<double>(c);
    for (std::size_t k = 0; k < a.size(); ++k) {
      // Which of several NaNs lives on is the card's choice, and not the host's.
      sum = std::isnan(b[k])   ? b[k] + 0
            : std::isnan(sum)  ? sum + 0
            : std::isnan(a[k]) ? a[k] + 0
                               : std::fma(a[k], b[k], sum);
    }
    return std::bit_cast<u64>(sum);
  }
};

struct TensorArithmetic {
  using Factor = Term;
  static constexpr std::size_t most_products = 32;
  static bool makes_halves(const MatrixProduct& product) {
    return bits_of(product.a_type) == 8 && !product.by_warpgroup;
  }

  static Factor factor(const MatrixProduct& product, Type type, u64 bits) {
    if (makes_halves(product)) return term_of(Type::F16, static_cast<u32>(narrow(Type::F16, widen(type, bits))));
    return term_of(type, static_cast<u32>(bits));
  }

  static u64 dot(const MatrixProduct& product, std::span<const Factor> a, const Factor* b, u64 c) {
    const Summation summation = product.summation();
    const std::size_t half = a.size() / 2;
    std::array<Term, most_products> terms;
    if (!makes_halves(product)) {
      for (std::size_t k = 0; k < a.size(); ++k) terms[k] = a[k] * b[k];
      if (product.c_type != product.d_type) c = narrow(product.d_type, widen(product.c_type, c));
      return tensor_sum(summation, {terms.data(), a.size()}, static_cast<u32>(c));
    }
    // The halves that come from the lower 16 bits of the registers, then the others, and C last, by an ordinary
    // addition.
    for (std::size_t k = 0; k < a.size(); ++k) terms[k / 2 % 2 * half + k / 4 * 2 + k % 2] = a[k] * b[k];
    const u32 sum = tensor_sum(summation, {&terms[half], half}, tensor_sum(summation, {terms.data(), half}, 0));
    return narrow(product.d_type, add_rounding_to_odd(widen(product.d_type, sum), widen(product.c_type, c)));
  }
};

/// Where the element that a sparse A stores at `stored` in `row` belongs.
unsigned sparse_position(const Context& context, const MatrixProduct& product, unsigned row, unsigned stored) {
  const unsigned bits = bits_of(product.a_type);
  // Two bits place an element among four: for tf32 each half of one, and for 4-bit types a pair of them.
  const unsigned entry = bits == 32 ? 2 * stored : bits == 4 ? stored / 2 : stored;
  const unsigned entries_in_row = product.depth * (bits == 32 ? 4 : bits == 4 ? 1 : 2) / 4;
  const unsigned lanes_in_use = entries_in_row / 8, upper = row / 8;
  // A lane has 8 entries of both of its rows for the wider types, and 16 of one row for the narrower.
  const unsigned lane = bits >= 16 ? entry / 8 : entry / 16 * 2 + upper;
  const unsigned shift = bits >= 16 ? 16 * upper + 2 * (entry % 8) : 2 * (entry % 16);
  const u32 metadata = context.row(*product.positions)[row % 8 * 4 + (product.selector * lanes_in_use + lane) % 4];
  const unsigned position = entry / 2 * 4 + (metadata >> shift & 3);
  return bits == 32 ? position / 2 : bits == 4 ? 2 * position + stored % 2 : position;
}

/// Four lanes share a row of A or a column of B, and take turns along it with a register each.
template <class Arithmetic>
void multiply(const Op& op, Context& context) {
  using Line = std::vector<typename Arithmetic::Factor>;
  const auto& product = op.details<MatrixProduct>();
  const unsigned run = per_register(product.a_type), halves = product.rows / 8;
  const unsigned stored_depth = product.positions ? product.depth / 2 : product.depth;
  const auto factor = [&](const std::vector<Ref>& fragment, Type type, unsigned lane, unsigned index) {
    return Arithmetic::factor(product, type, element(context, fragment, type, lane, index));
  };
  Line a(stored_depth), b(std::size_t{columns} * product.depth), chosen(product.positions ? columns * stored_depth : 0);
  for (unsigned column = 0; column < columns; ++column) {
    for (unsigned k = 0; k < product.depth; ++k) {
      b[column * product.depth + k] =
          factor(product.b, product.b_type, 4 * column + k / run % 4, k / run / 4 * run + k % run);
    }
  }
  std::array<std::array<u64, columns>, 16> d;
  for (unsigned row = 0; row < product.rows; ++row) {
    const unsigned group = row % 8 * 4, half = row / 8;
    for (unsigned k = 0; k < stored_depth; ++k) {
      a[k] = factor(product.a, product.a_type, group + k / run % 4, (k / run / 4 * halves + half) * run + k % run);
      if (!product.positions) continue;
      const unsigned position = sparse_position(context, product, row, k);
      for (unsigned column = 0; column < columns; ++column) {
        chosen[column * stored_depth + k] = b[column * product.depth + position];
      }
    }
    for (unsigned column = 0; column < columns; ++column) {
      const u64 c = element(context, product.c, product.c_type, group + column / 2, 2 * half + column % 2);
      d[row][column] = Arithmetic::dot(product, a, &(product.positions ? chosen : b)[column * stored_depth], c);
    }
  }
  for (unsigned row = 0; row < product.rows; ++row) {
    for (unsigned column = 0; column < columns; ++column) {
      set_element(context, product, row % 8 * 4 + column / 2, row / 8 * 2 + column % 2, d[row][column]);
    }
  }
}

template <class Arithmetic>
void multiply_any(const Op& op, Context& context, LaneMask lanes) {
  if (whole_warp(op, context, lanes) != 0) multiply<Arithmetic>(op, context);
}

void multiply_doubles(const Op& op, Context& context, LaneMask lanes) {
  if (whole_warp(op, context, lanes) == 0) return;
  set_host_mode(host_mode(op.details<MatrixProduct>().rounding, false));
  multiply<DoubleArithmetic>(op, context);
  set_host_mode(ordinary_host_mode);
}

/// Volta's m8n8k4: four products, each by the lanes 4N to 4N + 3 and those 16 above them. The H100 has no such
/// instruction, and takes ordinary ones.
template <bool a_by_rows, bool b_by_rows>
void multiply_by_quads(const Op& op, Context& context, LaneMask lanes) {
  if (whole_warp(op, context, lanes) == 0) return;
  const auto& product = op.details<MatrixProduct>();
  const auto position = [](Type type, unsigned lane, unsigned index) {
    const unsigned upper = lane / 16 * 4;
    return type == Type::F16 ? std::array{lane % 4 + upper, index}
                             : std::array{(lane & 1) + (index & 2) + upper, (index & 4) + (lane & 2) + (index & 1)};
  };
  std::array<std::array<float, 64>, 4> sums{};
  for (unsigned i = 0; i < 8 * warp_size; ++i) {
    const unsigned lane = i / 8, quad = lane / 4 % 4;
    const auto at = position(product.c_type, lane, i % 8);
    const auto factor = [&](const std::vector<Ref>& fragment, bool along_depth, unsigned line, unsigned k) {
      return primitive::from_half(static_cast<u32>(element(context, fragment, Type::F16,
                                                           4 * quad + line / 4 * 16 + (along_depth ? line % 4 : k),
                                                           along_depth ? k : line % 4)));
    };
    float& sum = sums[quad][8 * at[0] + at[1]] = product.d_type == Type::F16 ? -0.0F : 0.0F;
    for (unsigned k = 0; k < 4; ++k)
      sum += factor(product.a, a_by_rows, at[0], k) * factor(product.b, !b_by_rows, at[1], k);
    sum += static_cast<float>(widen(product.c_type, element(context, product.c, product.c_type, lane, i % 8)));
  }
  for (unsigned i = 0; i < 8 * warp_size; ++i) {
    const auto at = position(product.d_type, i / 8, i % 8);
    set_element(context, product, i / 8, i % 8, narrow(product.d_type, sums[i / 32 % 4][8 * at[0] + at[1]]));
  }
}

void require_fragments(const Decoder& d, const MatrixProduct& product, unsigned lanes) {
  const auto fits = [&](const std::vector<Ref>& fragment, Type type, unsigned elements) {
    return fragment.size() * per_register(type) * lanes == elements;
  };
  const unsigned sums = product.rows * columns;
  d.require(fits(product.a, product.a_type, product.rows * product.depth / (product.positions ? 2 : 1)) &&
                fits(product.b, product.b_type, product.depth * columns) && fits(product.c, product.c_type, sums) &&
                fits(product.d, product.d_type, sums),
            "a fragment has the wrong number of registers");
}

void decode_matrix_product(Decoder& d) {
  d.ignore({"sync", "aligned"});
  const auto [rows, width, depth] = d.take_product_shape();
  d.require(width == columns);
  MatrixProduct product{rows, depth};
  for (Type* type : {&product.d_type, &product.a_type, &product.b_type, &product.c_type}) *type = d.take_type();
  const Shape shape = product.d_type == Type::F64 ? Shape::Pair : Shape::Word;
  product.d = d.targets(0, shape);
  product.a = d.sources(1, shape);
  product.b = d.sources(2, shape);
  product.c = d.sources(3, shape);
  product.saturates = d.take("satfinite");
  product.exclusive_or = product.a_type == Type::B1 && d.take("popc") && d.take_one({"and", "xor"}) == 1;
  if (product.d_type == Type::F64)
    product.rounding = static_cast<Rounding>(d.take_any({"rn", "rz", "rm", "rp"}).value_or(0));
  if (d.take_any({"sp", "sp::ordered_metadata"})) {
    product.positions = d.source(4);
    product.selector = static_cast<unsigned>(d.immediate(5));
  }
  const bool a_by_rows = d.take_one({"row", "col"}) == 0, b_by_rows = d.take_one({"row", "col"}) == 0;
  if (rows == 8 && depth == 4 && product.a_type == Type::F16) {
    require_fragments(d, product, 8);
    d.require(product.b_type == Type::F16 && shape == Shape::Word && bits_of(product.c_type) <= 32 &&
              (product.d_type == Type::F16 || product.d_type == Type::F32));
    const Handler handler = a_by_rows   ? (b_by_rows ? multiply_by_quads<true, true> : multiply_by_quads<true, false>)
                            : b_by_rows ? multiply_by_quads<false, true>
                                        : multiply_by_quads<false, false>;
    d.emit_detailed(handler, std::move(product), Effect::Steers);
    return;
  }
  d.require(a_by_rows && !b_by_rows, "expected .row.col");
  emit_matrix_product(d, std::move(product));
}

void multiply_any_tiles(const Op& op, Context& context, LaneMask lanes) {
  for (const TileProduct& tile : op.details<std::vector<TileProduct>>()) {
    tile.fetch.run(tile.fetch, context, lanes);
    tile.product.run(tile.product, context, lanes);
  }
}

struct ProductHandlers {
  Handler one, tiles = multiply_any_tiles;
};

template <Type type>
constexpr ProductHandlers dense_handlers{multiply_dense<type>, multiply_tiles<type>};

ProductHandlers handlers_for(const MatrixProduct& product) {
  const Type in = product.a_type, out = product.d_type;
  if (product.rows == 16 && product.b.size() <= 2 && !product.positions && out == product.c_type) {
    if (bits_of(in) == 8) return is_float(in) ? dense_handlers<Type::E4M3> : dense_handlers<Type::S8>;
    if (in == product.b_type && in == Type::F16) return dense_handlers<Type::F16>;
    if (in == product.b_type && in == Type::BF16) return dense_handlers<Type::BF16>;
    if (in == product.b_type && in == Type::TF32) return dense_handlers<Type::TF32>;
  }
  return {out == Type::F64   ? multiply_doubles
          : out == Type::S32 ? multiply_any<IntegerArithmetic>
                             : multiply_any<TensorArithmetic>};
}

}  // namespace

template <Type type>
void multiply_dense(const Op& op, Context& context, LaneMask lanes) {
  multiply_any<std::conditional_t<is_float(type), TensorArithmetic, IntegerArithmetic>>(op, context, lanes);
}
template void multiply_dense<Type::F16>(const Op&, Context&, LaneMask);
template void multiply_dense<Type::BF16>(const Op&, Context&, LaneMask);
template void multiply_dense<Type::TF32>(const Op&, Context&, LaneMask);
template void multiply_dense<Type::E4M3>(const Op&, Context&, LaneMask);
template void multiply_dense<Type::S8>(const Op&, Context&, LaneMask);

template <Type type>
void multiply_tiles(const Op& op, Context& context, LaneMask lanes) {
  multiply_any_tiles(op, context, lanes);
}
template void multiply_tiles<Type::F16>(const Op&, Context&, LaneMask);
template void multiply_tiles<Type::BF16>(const Op&, Context&, LaneMask);
template void multiply_tiles<Type::TF32>(const Op&, Context&, LaneMask);
template void multiply_tiles<Type::E4M3>(const Op&, Context&, LaneMask);
template void multiply_tiles<Type::S8>(const Op&, Context&, LaneMask);

Handler handler_for_tiles(const MatrixProduct& product) { return handlers_for(product).tiles; }

void multiply_floats(const Op& op, Context& context) { multiply<TensorArithmetic>(op, context); }

void emit_matrix_product(Decoder& d, MatrixProduct product) {
  const Type in = product.a_type, out = product.d_type;
  d.require((product.rows == 8 || product.rows == 16) && product.depth <= deepest_product &&
            product.depth % (4 * per_register(in)) == 0 && bits_of(in) == bits_of(product.b_type));
  d.require(out == Type::S32 || out == Type::F16 || out == Type::F32 || out == Type::F64);
  for (const Type type : {in, product.b_type, product.c_type}) {
    d.require(is_float(type) == is_float(out) && !is_packed(type) && (bits_of(type) >= 64) == (out == Type::F64));
  }
  require_fragments(d, product, warp_size);
  d.require(!is_float(out) ||
            product.a.size() * per_register(in) * warp_size <= TensorArithmetic::most_products * product.rows);
  const Handler handler = handlers_for(product).one;
  d.emit_detailed(handler, std::move(product), Effect::Steers);
}

void add_matrix_products(InstructionSet& set) {
  set["mma"] = decode_matrix_product;
  set["wgmma"] = decode_warpgroup_product;
}

}  // namespace warpsight::exec
