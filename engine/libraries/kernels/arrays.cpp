#include "engine/libraries/kernels/arrays.h"

#include <algorithm>

namespace warpsight::libraries::ptx {
namespace {

/// The end of an `ld` or `st` for these words.
std::string access_suffix(const Packed& elements) {
  const int bytes = elements.count * bytes_of(elements.type);
  if (bytes < 4) return ".u" + std::to_string(8 * bytes);
  return (elements.words.size() > 1 ? ".v" + std::to_string(elements.words.size()) : "") + ".b" +
         std::to_string(elements.words.front().bits);
}

Value access_operand(const Values& words) { return words.size() == 1 ? words.front() : braced(words); }

Values halves_of(const Value& word) {
  Values halves{fresh(16), fresh(16)};
  emit("mov.b32", {braced(halves), word});
  return halves;
}

/// The first `count` elements of a word, as f32 or, if they are whole numbers, as s32.
Values unpacked(const Value& word, Element type, int count) {
  Values values;
  if (type == Element::BF16) {
    values.push_back(compute("shl.b32", {word, 16}));
    if (count > 1) values.push_back(compute("and.b32", {word, Value{"0xffff0000"}}));
  } else if (type == Element::S8) {
    for (int index = 0; index < count; ++index) values.push_back(compute("bfe.s32", {word, 8 * index, 8}));
  } else if (type == Element::F16) {
    const Values halves = halves_of(word);
    for (int index = 0; index < count; ++index) values.push_back(compute("cvt.f32.f16", {halves[index]}));
  } else if (is_fp8(type)) {
    const Values pairs = halves_of(word);
    for (int index = 0; index < count; index += 2) {
      const Value pair = compute("cvt.rn.f16x2." + name_of(type) + "x2", {pairs[index / 2]});
      for (const Value& value : unpacked(pair, Element::F16, std::min(count, 2))) values.push_back(value);
    }
  } else {
    values.push_back(word);
  }
  return values;
}

struct Division {
  Value quotient, remainder;
};

Division divided(const Value& number, std::size_t divider) {
  const auto field = [&](std::size_t offset) { return argument_at(divider + offset, 4); };
  const Value high = compute("mul.hi.u32", {number, field(offsetof(Divider, multiplier))});
  const Value quotient = compute("shr.u32", {high + number, field(offsetof(Divider, shift))});
  return {quotient, number - quotient * field(offsetof(Divider, divisor))};
}

}  // namespace

Value argument_at(std::size_t offset, std::size_t bytes) {
  const int bits = 8 * static_cast<int>(bytes);
  return compute("ld.param.b" + std::to_string(bits), {at(Value{"arguments"}, static_cast<int>(offset))}, bits);
}

Value shared_start() { return special("shared_memory"); }

Values Arithmetic::zeros(int count) const {
  Values values;
  while (count-- > 0) values.push_back(variable(zero(bits())));
  return values;
}

Value Arithmetic::add(const Value& a, const Value& b) const { return compute("add." + name_of(type), {a, b}, bits()); }

Value Arithmetic::multiply(const Value& a, const Value& b) const {
  return compute((type == Element::S32 ? "mul.lo." : "mul.") + name_of(type), {a, b}, bits());
}

void Arithmetic::accumulate(const Value& sum, const Value& a, const Value& b) const {
  emit((type == Element::S32 ? "mad.lo." : "fma.rn.") + name_of(type), {sum, a, b, sum});
}

Value Arithmetic::is_zero(const Value& a) const {
  const Value nothing = type == Element::S32 ? Value{0} : type == Element::F64 ? real(0.0) : real(0.0F);
  return compute("setp.eq." + name_of(type), {a, nothing}, 1);
}

Values Packed::as(Element sum) const {
  Values values;
  const int in_word = std::min(count, std::max(1, 4 / bytes_of(type)));
  for (const Value& word : words) {
    for (Value value : unpacked(word, type, in_word)) {
      if (type == Element::S8 && sum == Element::F32) value = compute("cvt.rn.f32.s32", {value});
      if (type != Element::F64 && sum == Element::F64) value = compute("cvt.f64.f32", {value}, 64);
      values.push_back(value);
    }
  }
  return values;
}

Packed load(const std::string& space, const Value& place, Element type, int count, const Value& guard) {
  Packed elements{type, count};
  const int word_bits = type == Element::F64 ? 64 : 32;
  for (int bits = 0; bits < 8 * count * bytes_of(type); bits += word_bits)
    elements.words.push_back(guard.empty() ? fresh(word_bits) : variable(zero(word_bits)));
  emit_if(guard, "ld." + space + access_suffix(elements), {access_operand(elements.words), place});
  return elements;
}

void store(const std::string& space, const Value& place, const Packed& elements, const Value& guard) {
  emit_if(guard, "st." + space + access_suffix(elements), {place, access_operand(elements.words)});
}

Packed packed(const Values& sums, Element type, unsigned architecture) {
  Packed elements{type, static_cast<int>(sums.size())};
  const auto sum = [&](std::size_t index) { return sums[std::min(index, sums.size() - 1)]; };
  for (std::size_t first = 0; first < sums.size(); first += std::max(1, 4 / bytes_of(type))) {
    if (bytes_of(type) >= 4) {
      elements.words.push_back(sums[first]);
    } else if (bytes_of(type) == 2 && architecture >= 80) {
      elements.words.push_back(compute("cvt.rn." + name_of(type) + "x2.f32", {sum(first + 1), sum(first)}));
    } else {
      const auto half = [&](std::size_t which) {
        if (type == Element::F16) return compute("cvt.rn.f16.f32", {sum(first + which)}, 16);
        const std::size_t low = first + 2 * which;
        return compute("cvt.rn.satfinite." + name_of(type) + "x2.f32", {sum(low + 1), sum(low)}, 16);
      };
      elements.words.push_back(compute("mov.b32", {braced({half(0), half(1)})}));
    }
  }
  return elements;
}

Values Fetched::as(Element sum) const {
  Values values;
  for (const Packed& piece : pieces) {
    for (const Value& value : piece.as(sum)) values.push_back(value);
  }
  values.resize(count, Value{values.front()});
  return values;
}

GlobalArray::GlobalArray(const Form& form, Role role, const Value& batch)
    : layout(form.layouts[role]),
      // C may be D, and so may the A of an operation on vectors.
      space_(role == C || form.method == Method::Combine ? "global" : "global.nc"),
      architecture_(form.architecture) {
  using Array = Arguments::Array;
  const std::size_t fields = offsetof(Arguments, arrays) + role * sizeof(Array);
  const auto stride = [&](Stride kind, std::size_t field) {
    return kind == Stride::Any ? argument_at(fields + field, 4) : kind == Stride::One ? bytes_of(layout.type) : 0;
  };
  row_stride = stride(layout.row, offsetof(Array, row));
  column_stride = stride(layout.column, offsetof(Array, column));
  start = argument_at(fields + offsetof(Array, address), 8);
  if (layout.indirect) {
    start = compute("ld.global.nc.b64", {at(advanced(start, batch, 8))}, 64);
  } else if (batch.text != "0") {
    const Value wide = compute("cvt.u64.u32", {batch}, 64);
    start = compute("mad.lo.s64", {wide, argument_at(fields + offsetof(Array, batch), 8), start}, 64);
  }
}

Value GlobalArray::address(const Value& row, const Value& column) const {
  return advanced(advanced(start, row, row_stride), column, column_stride);
}

int GlobalArray::piece_of(int count) const { return layout.column == Stride::One ? std::min(count, layout.width) : 1; }

Fetched GlobalArray::fetch(const Value& row, const Value& column, int count, const Value& guard) const {
  Fetched fetched{{}, count};
  const Value first = address(row, column);
  const int piece = piece_of(count), distinct = layout.column == Stride::Zero ? 1 : count;
  for (int index = 0; index < distinct; index += piece) {
    const Value place = layout.column == Stride::One ? at(first, index * bytes_of(layout.type))
                                                     : at(advanced(first, index, column_stride));
    fetched.pieces.push_back(load(space_, place, layout.type, piece, guard));
  }
  return fetched;
}

void GlobalArray::put(const Value& row, const Value& column, const Values& sums, const Value& guard) const {
  const Value first = address(row, column);
  const int count = static_cast<int>(sums.size()), piece = piece_of(count);
  for (int index = 0; index < count; index += piece) {
    const Packed elements = packed({sums.begin() + index, sums.begin() + index + piece}, layout.type, architecture_);
    store("global", at(advanced(first, index, column_stride)), elements, guard);
  }
}

Work::Work(const Form& form, const Value& index) : end_k(KERNEL_ARGUMENT(depth)) {
  Value tile = index;
  if (form.batched || form.splits) {
    const Division slice = divided(index, offsetof(Arguments, tiles));
    tile = slice.remainder;
    batch = output_batch = slice.quotient;
  }
  if (form.splits) {
    const Division split = divided(output_batch, offsetof(Arguments, splits));
    const Value split_depth = KERNEL_ARGUMENT(split_depth);
    batch = form.batched ? split.quotient : 0;
    first_k = split.remainder * split_depth;
    end_k = minimum(first_k + split_depth, end_k);
  }
  const Division place = divided(tile, offsetof(Arguments, line));
  const Value across = equal(KERNEL_ARGUMENT(rows_first), 0);
  row = select(across, place.quotient, place.remainder) * form.tile.rows;
  column = select(across, place.remainder, place.quotient) * form.tile.columns;
}

}  // namespace warpsight::libraries::ptx
