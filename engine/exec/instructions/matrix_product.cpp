// `mma`. Products are added to C one by one in order of depth, in the accumulator's precision or single if that is
// more. The card's tensor cores round inexact sums in a way of their own, which the manual leaves open.

#include "engine/exec/instructions/matrix_product.h"

#include <cstdio>

#include "engine/exec/instructions/collective.h"
#include "engine/exec/instructions/families.h"
#include "engine/exec/numeric/primitives.h"

namespace warpsight::exec {
namespace {

constexpr unsigned columns = MatrixProduct::columns;
constexpr unsigned deepest_product = 256;

unsigned per_register(Type type) { return std::max(32 / bits_of(type), 1U); }

/// Element `index` of a lane's fragment.
template <class T>
T element(const Context& context, const std::vector<Ref>& fragment, Type type, unsigned lane, unsigned index) {
  if constexpr (std::is_same_v<T, double>) return std::bit_cast<double>(context.pair(fragment[index], lane));
  const unsigned first_bit = index * bits_of(type);
  const u32 bits = context.row(fragment[first_bit / 32])[lane] >> first_bit % 32;
  if constexpr (std::is_integral_v<T>) return static_cast<T>(extend(bits, type));
  switch (type) {
    case Type::F16: return static_cast<T>(primitive::from_half(bits));
    case Type::BF16: return static_cast<T>(primitive::from_bfloat(bits));
    default: return static_cast<T>(widen(type, bits));
  }
}

template <class T>
void set_element(const Context& context, const MatrixProduct& product, unsigned lane, unsigned index, T value) {
  if constexpr (std::is_same_v<T, double>) {
    const auto bits = std::bit_cast<u64>(value);
    context.row(product.d[index])[lane] = static_cast<u32>(bits);
    context.row(next_row(product.d[index]))[lane] = static_cast<u32>(bits >> 32);
  } else if constexpr (std::is_integral_v<T>) {
    context.row(product.d[index])[lane] =
        static_cast<u32>(product.saturates ? std::clamp<T>(value, INT32_MIN, INT32_MAX) : value);
  } else if (product.d_type == Type::F32) {
    context.row(product.d[index])[lane] = std::bit_cast<u32>(primitive::canonical(value));
  } else {
    u32& word = context.row(product.d[index / 2])[lane];
    word = index % 2 == 0 ? primitive::to_half(value) : word | primitive::to_half(value) << 16;
  }
}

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
template <class T>
void multiply(const Op& op, Context& context) {
  const auto& product = op.details<MatrixProduct>();
  const unsigned run = per_register(product.a_type), halves = product.rows / 8;
  const unsigned stored_depth = product.positions ? product.depth / 2 : product.depth;
  std::array<std::array<T, columns>, deepest_product> b;
  std::array<std::array<T, columns>, 16> d;
  for (unsigned k = 0; k < product.depth; ++k) {
    for (unsigned column = 0; column < columns; ++column) {
      b[k][column] =
          element<T>(context, product.b, product.b_type, 4 * column + k / run % 4, k / run / 4 * run + k % run);
    }
  }
  for (unsigned row = 0; row < product.rows; ++row) {
    const unsigned group = row % 8 * 4, half = row / 8;
    for (unsigned column = 0; column < columns; ++column) {
      d[row][column] = element<T>(context, product.c, product.c_type, group + column / 2, 2 * half + column % 2);
    }
    for (unsigned k = 0; k < stored_depth; ++k) {
      const T a = element<T>(context, product.a, product.a_type, group + k / run % 4,
                             (k / run / 4 * halves + half) * run + k % run);
      const auto& factors = b[product.positions ? sparse_position(context, product, row, k) : k];
      for (unsigned column = 0; column < columns; ++column) {
        if constexpr (std::is_same_v<T, double>) {
          d[row][column] = std::fma(a, factors[column], d[row][column]);
        } else if constexpr (std::is_integral_v<T>) {
          d[row][column] += product.exclusive_or ? a ^ factors[column] : a * factors[column];
        } else {
          d[row][column] += a * factors[column];
        }
      }
    }
  }
  for (unsigned row = 0; row < product.rows; ++row) {
    for (unsigned column = 0; column < columns; ++column) {
      set_element(context, product, row % 8 * 4 + column / 2, row / 8 * 2 + column % 2, d[row][column]);
    }
  }
}

template <class T>
void multiply_any(const Op& op, Context& context, LaneMask lanes) {
  if (whole_warp(op, context, lanes) != 0) multiply<T>(op, context);
}

/// Volta's m8n8k4: four products, each by the lanes 4N to 4N + 3 and those 16 above them.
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
      return element<float>(context, fragment, Type::F16, 4 * quad + line / 4 * 16 + (along_depth ? line % 4 : k),
                            along_depth ? k : line % 4);
    };
    float& sum = sums[quad][8 * at[0] + at[1]] = element<float>(context, product.c, product.c_type, lane, i % 8);
    for (unsigned k = 0; k < 4; ++k)
      sum += factor(product.a, a_by_rows, at[0], k) * factor(product.b, !b_by_rows, at[1], k);
  }
  for (unsigned i = 0; i < 8 * warp_size; ++i) {
    const auto at = position(product.d_type, i / 8, i % 8);
    set_element(context, product, i / 8, i % 8, sums[i / 32 % 4][8 * at[0] + at[1]]);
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
  const auto [rows, width, depth] = take_product_shape(d);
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
  if (product.d_type == Type::F64) d.ignore({"rn"});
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

}  // namespace

template <Type type>
void multiply_dense(const Op& op, Context& context, LaneMask lanes) {
  multiply_any<float>(op, context, lanes);
}
template void multiply_dense<Type::F16>(const Op&, Context&, LaneMask);
template void multiply_dense<Type::BF16>(const Op&, Context&, LaneMask);
template void multiply_dense<Type::TF32>(const Op&, Context&, LaneMask);

std::array<unsigned, 3> take_product_shape(Decoder& d) {
  const std::string text{d.take_starting("m").value_or("")};
  unsigned m = 0, n = 0, k = 0;
  d.require(std::sscanf(text.c_str(), "m%3un%3uk%3u", &m, &n, &k) == 3, "expected a shape such as .m16n8k16");
  return {m, n, k};
}

void emit_matrix_product(Decoder& d, MatrixProduct product) {
  const Type in = product.a_type, out = product.d_type;
  d.require((product.rows == 8 || product.rows == 16) && product.depth <= deepest_product &&
            product.depth % (4 * per_register(in)) == 0 && bits_of(in) == bits_of(product.b_type));
  d.require(out == Type::S32 || out == Type::F16 || out == Type::F32 || out == Type::F64);
  for (const Type type : {in, product.b_type, product.c_type}) {
    d.require(is_float(type) == is_float(out) && !is_packed(type) && (bits_of(type) >= 64) == (out == Type::F64));
  }
  require_fragments(d, product, warp_size);
  Handler handler = out == Type::F64   ? multiply_any<double>
                    : out == Type::S32 ? multiply_any<s64>
                                       : multiply_any<float>;
  if ((is_half(in) || in == Type::TF32) && in == product.b_type && product.rows == 16 && product.b.size() <= 2 &&
      !product.positions && out == product.c_type) {
    handler = in == Type::F16    ? multiply_dense<Type::F16>
              : in == Type::BF16 ? multiply_dense<Type::BF16>
                                 : multiply_dense<Type::TF32>;
  }
  d.emit_detailed(handler, std::move(product), Effect::Steers);
}

void add_matrix_products(InstructionSet& set) {
  set["mma"] = decode_matrix_product;
  set["wgmma"] = decode_warpgroup_product;
}

}  // namespace warpsight::exec
