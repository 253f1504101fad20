// `wmma` leaves the layout of a fragment open. Ours is that of the `mma` instructions that do its work, side by side.
// In each register, a lane holds a few neighbouring elements: at `lane / 4` along the outer dimension, and at
// `lane % 4` times their number along the inner one, which for A and B is K.

#include <algorithm>

#include "engine/lower/front/translator.h"

namespace warpsight::lower {
namespace {

struct Tiling {
  unsigned m = 0, n = 0, k = 0;

  /// `mma` has no 8 x 32 shape, so that product is computed transposed, B being its left side.
  bool transposed() const { return n > m; }
  unsigned tile_rows() const { return std::min(std::max(m, n), 16U); }
  unsigned left_tiles() const { return std::max(m, n) / tile_rows(); }
  unsigned right_tiles() const { return std::min(m, n) / 8; }
};

/// Where the first element of lane 0 is, for one register.
struct Corner {
  unsigned outer = 0, inner = 0;
};

Tiling tiling_of(Translator& out, const Form& form) {
  using enum Modifier;
  if (!among(form.mnemonic.find(Category::Shape),
             {M16n16k16, M32n8k16, M8n32k16, M16n16k8, M8n8k4, M8n8k32, M8n8k128})) {
    out.fail(form.mnemonic.text() + " has no shape that wmma supports");
  }
  const auto [m, n, k] = form.mnemonic.shape();
  return {m, n, k};
}

std::vector<Corner> factor_corners(const Tiling& tiling, bool left, unsigned bits) {
  const unsigned step = 4 * std::max(32 / bits, 1U), rows = left ? tiling.tile_rows() : 8;
  std::vector<Corner> corners;
  for (unsigned tile = 0; tile < (left ? tiling.left_tiles() : tiling.right_tiles()); ++tile) {
    for (unsigned inner = 0; inner < tiling.k; inner += step) {
      for (unsigned outer = 0; outer < rows; outer += 8) corners.push_back({tile * rows + outer, inner});
    }
  }
  return corners;
}

/// One for each pair of elements.
std::vector<Corner> sum_corners(const Tiling& tiling) {
  std::vector<Corner> corners;
  for (unsigned left = 0; left < tiling.left_tiles(); ++left) {
    for (unsigned right = 0; right < tiling.right_tiles(); ++right) {
      for (unsigned outer = 0; outer < tiling.tile_rows(); outer += 8) {
        corners.push_back({left * tiling.tile_rows() + outer, right * 8});
      }
    }
  }
  return corners;
}

std::vector<Arg> values_in(const Node& node, unsigned operand) {
  std::vector<Arg> values;
  for (Arg arg : node.args) {
    if (arg.operand != operand) continue;
    arg.form = Operand::Form::Scalar;
    values.push_back(arg);
  }
  return values;
}

/// Moves one fragment between registers and memory.
class Transfer {
 public:
  Transfer(Translator& out, const Node& node)
      : out_(out),
        form_(*node.form),
        loads_(form_.has(Modifier::Load)),
        bits_(form_.bits),
        data_(values_in(node, loads_ ? 0 : 1)) {
    const Tiling tiling = tiling_of(out, form_);
    if (!node.address() || bits_ == 0 || bits_ > 64) out.fail(form_.mnemonic.text() + " needs a type and an address");
    const bool is_a = form_.has(Modifier::A), is_b = form_.has(Modifier::B), by_rows = form_.has(Modifier::Row);
    is_sum_ = !is_a && !is_b;
    corners_ = is_sum_ ? sum_corners(tiling) : factor_corners(tiling, is_a != tiling.transposed(), bits_);
    inner_is_dense_ = by_rows != (is_b || (is_sum_ && tiling.transposed()));
    each_ = is_sum_ && bits_ > 16 ? 2 : 1;
    if (data_.size() < corners_.size() * each_) out.fail(form_.mnemonic.text() + " has too few registers");
    const std::vector<Arg> stride = values_in(node, 2);
    const unsigned rows = is_b ? tiling.k : tiling.m, columns = is_a ? tiling.k : tiling.n;
    stride_ = stride.empty() ? immediate(by_rows ? columns : rows) : stride[0];
    base_ = *node.address();
    if (form_.space == isa::Space::Shared) access_ = access_.with(Modifier::Shared);
    if (form_.space == isa::Space::Global) access_ = access_.with(Modifier::Global);
    lane_ = out.compute("mov.u32", 32, {out.special("%laneid")});
  }

  void run() {
    if (loads_ && !is_sum_ && bits_ == 16 && form_.space == isa::Space::Shared) {
      load_matrices();
    } else {
      group_ = word("shr.u32", lane_, immediate(2));
      member_ = word("and.b32", lane_, immediate(3));
      for (std::size_t at = 0; at < corners_.size(); ++at) move(corners_[at], &data_[at * each_]);
    }
    // A fragment of f16 has eight registers whatever its shape.
    const std::size_t used = corners_.size() * each_;
    for (std::size_t at = used; loads_ && at < data_.size(); ++at) out_.copy(data_[at], data_[at % used]);
  }

 private:
  Arg word(SpelledMnemonic mnemonic, const Arg& a, const Arg& b) { return out_.compute(mnemonic, 32, {a, b}); }
  Arg scaled(const Arg& value, unsigned factor) { return word("mul.lo.s32", value, immediate(factor)); }
  Arg bytes_of(const Arg& elements) {
    return bits_ >= 8 ? scaled(elements, bits_ / 8) : word("shr.u32", elements, immediate(bits_ == 4 ? 1 : 3));
  }

  Arg advanced(const Arg& pointer, const Arg& bytes) {
    return pointer.width == 64 ? out_.compute("mad.wide.u32", 64, {bytes, immediate(1), pointer})
                               : word("add.s32", pointer, bytes);
  }

  /// The element at `line + first_line` strides and `place + first_place` elements from the base.
  Arg address(const Arg& line, const Arg& place, unsigned first_line, unsigned first_place) {
    Arg pointer = base_;
    pointer.form = Operand::Form::Scalar;
    pointer.bits = 0;
    pointer = advanced(pointer, bytes_of(out_.compute("mad.lo.s32", 32, {line, stride_, place})));
    if (first_line != 0) pointer = advanced(pointer, bytes_of(scaled(stride_, first_line)));
    return address_at(pointer, static_cast<std::int64_t>(base_.bits + first_place * bits_ / 8));
  }

  void access(Type type, const Arg& place, std::vector<Arg> values) {
    const Mnemonic mnemonic = (values.size() == 2 ? access_.with(Modifier::V2) : access_).with(type);
    values.insert(loads_ ? values.end() : values.begin(), place);
    out_.emit(mnemonic, std::move(values));
  }

  void move(const Corner& corner, const Arg* values) {
    const unsigned elements = is_sum_ ? 2 : std::max(32 / bits_, 1U);
    const Arg first = scaled(member_, elements);
    const Type type = bits_ == 64 ? Type::B64 : Type::B32;
    if (inner_is_dense_) {
      const Arg place = address(group_, first, corner.outer, corner.inner);
      if (each_ == 1) return access(type, place, {values[0]});
      return access(type, place, {in_vector(values[0]), in_vector(values[1])});
    }
    if (bits_ == 16) {
      constexpr SpelledMnemonic transpose = "movmatrix.sync.aligned.m8n8.trans.b16";
      const Arg stored = loads_ ? out_.add_register(32) : out_.compute(transpose, 32, {values[0]});
      access(type, address(group_, first, corner.inner, corner.outer), {stored});
      if (loads_) out_.emit(transpose, {values[0], stored});
      return;
    }
    if (bits_ < 8 || (bits_ == 8 && !loads_)) out_.fail(form_.mnemonic.text() + " is not a layout that wmma supports");
    Arg packed = immediate(0);
    for (unsigned element = 0; element < elements; ++element) {
      const Arg place = address(first, group_, corner.inner + element, corner.outer);
      if (bits_ >= 32) {
        access(type, place, {values[element]});
        continue;
      }
      const Arg byte = out_.add_register(32);
      access(Type::U8, place, {byte});
      packed = element == 0
                   ? byte
                   : out_.compute("bfi.b32", 32, {byte, packed, immediate(8 * std::uint64_t{element}), immediate(8)});
    }
    if (bits_ == 8) out_.copy(values[0], packed);
  }

  /// Up to four 8 x 8 matrices at once. Each eighth of the warp names the rows of one.
  void load_matrices() {
    const std::size_t count = std::min<std::size_t>(corners_.size(), 4);
    const Arg odd = word("and.b32", lane_, immediate(8));
    const Arg upper = count == 4 ? word("and.b32", word("shr.u32", lane_, immediate(1)), immediate(8)) : immediate(0);
    const bool outer_first = count > 1 && corners_[1].outer != 0;
    const Arg outer = outer_first ? odd : upper, inner = outer_first ? upper : odd;
    const Arg line = word("or.b32", inner_is_dense_ ? outer : inner, word("and.b32", lane_, immediate(7)));
    using enum Modifier;
    Mnemonic load = Mnemonic{Opcode::Ldmatrix}.with(Sync).with(Aligned).with(M8n8).with(count == 4   ? X4
                                                                                        : count == 2 ? X2
                                                                                                     : X1);
    load = (inner_is_dense_ ? load : load.with(Trans)).with(Shared).with(B16);
    for (std::size_t first = 0; first + count <= corners_.size(); first += count) {
      std::vector<Arg> args;
      for (std::size_t at = first; at < first + count; ++at) args.push_back(in_vector(data_[at]));
      const unsigned start = corners_[first].outer;
      args.push_back(inner_is_dense_ ? address(line, inner, start, 0) : address(line, outer, 0, start));
      out_.emit(load, std::move(args));
    }
  }

  Translator& out_;
  const Form& form_;
  bool loads_, is_sum_ = false, inner_is_dense_ = false;
  unsigned bits_, each_ = 1;  ///< `each_` is the number of registers at a corner.
  std::vector<Arg> data_;
  std::vector<Corner> corners_;
  Mnemonic access_{loads_ ? Opcode::Ld : Opcode::St};  ///< With its space, but no type yet.
  Arg base_, stride_, lane_, group_, member_;
};

std::vector<Arg> halves_to_floats(Translator& out, const std::vector<Arg>& pairs) {
  std::vector<Arg> floats;
  for (const Arg& pair : pairs) {
    const Arg low = out.add_register(16), high = out.add_register(16);
    out.emit("mov.b32", {in_vector(low), in_vector(high), pair});
    floats.push_back(out.compute("cvt.f32.f16", 32, {low}));
    floats.push_back(out.compute("cvt.f32.f16", 32, {high}));
  }
  return floats;
}

/// The `mma` for one tile of the `wmma.mma` in `form`. `types` are those of D, A, B and C.
Mnemonic tile_product(const Form& form, const Tiling& tiling, std::initializer_list<Type> types) {
  using enum Modifier;
  Mnemonic product = Mnemonic{Opcode::Mma}
                         .with(Sync)
                         .with(Aligned)
                         .with(isa::MatrixShape{tiling.tile_rows(), 8, tiling.k})
                         .with(Row)
                         .with(Col);
  if (form.has(Satfinite) && form.is_signed()) product = product.with(Satfinite);
  for (const Type type : types) product = product.with(type);
  for (const Modifier modifier : form.mnemonic.modifiers()) {
    if (among(modifier, {Xor, And, Popc, Rn, Rz, Rm, Rp})) product = product.with(modifier);
  }
  return product;
}

void multiply(Translator& out, const Node& node) {
  const Form& form = *node.form;
  const Tiling tiling = tiling_of(out, form);
  std::vector<Type> types;
  for (const Modifier modifier : form.mnemonic.modifiers()) {
    if (category_of(modifier) == Category::Type) types.push_back(type_of(modifier));
  }
  if (types.size() == 2) types.insert(types.begin() + 1, 2, Type::F16);
  if (types.size() != 4 || bits_of(types[1]) > 64) out.fail(form.mnemonic.text() + " needs two or four types");

  std::vector<Arg> left = values_in(node, 1), right = values_in(node, 2), addend = values_in(node, 3);
  const std::vector<Arg> result = values_in(node, 0);
  if (tiling.transposed()) {
    std::swap(left, right);
    std::swap(types[1], types[2]);
  }
  const Type sum_type = types[0] == types[3] ? types[0] : Type::F32;
  if (types[3] != sum_type) addend = halves_to_floats(out, addend);
  const unsigned bits = bits_of(types[1]);
  const std::size_t left_each = factor_corners(tiling, true, bits).size() / tiling.left_tiles();
  const std::size_t right_each = factor_corners(tiling, false, bits).size() / tiling.right_tiles();
  const std::size_t sum_each = tiling.tile_rows() / (sum_type == Type::F16 ? 8 : 4);
  const std::size_t tiles = std::size_t{tiling.left_tiles()} * tiling.right_tiles();
  if (left.size() < left_each * tiling.left_tiles() || right.size() < right_each * tiling.right_tiles() ||
      addend.size() != sum_each * tiles || result.size() * (types[0] == sum_type ? 1 : 2) != addend.size()) {
    out.fail(form.mnemonic.text() + " has the wrong number of registers");
  }

  const Mnemonic product = tile_product(form, tiling, {sum_type, types[1], types[2], sum_type});
  std::vector<Arg> sums;
  for (std::size_t tile = 0; tile < tiles; ++tile) {
    for (std::size_t at = 0; at < sum_each; ++at) sums.push_back(out.add_register(sum_type == Type::F64 ? 64 : 32));
    std::vector<Arg> args;
    const auto add = [&](const std::vector<Arg>& from, std::size_t which, std::size_t each, unsigned operand) {
      for (std::size_t at = 0; at < each; ++at) args.push_back(in_vector(from[which * each + at], operand));
    };
    add(sums, tile, sum_each, 0);
    add(left, tile / tiling.right_tiles(), left_each, 1);
    add(right, tile % tiling.right_tiles(), right_each, 2);
    add(addend, tile, sum_each, 3);
    out.emit(product, std::move(args));
  }
  for (std::size_t at = 0; at < result.size(); ++at) {
    if (types[0] == sum_type) {
      out.copy(result[at], sums[at]);
    } else {
      out.emit("cvt.rn.f16x2.f32", {result[at], sums[2 * at + 1], sums[2 * at]});
    }
  }
}

}  // namespace

void expand_wmma(Translator& out, const Node& node) {
  if (node.form->has(Modifier::Mma)) return multiply(out, node);
  Transfer{out, node}.run();
}

}  // namespace warpsight::lower
