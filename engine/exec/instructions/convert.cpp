// `cvt`: one general function for every pair of types, and primitives for the common pairs.

#include "engine/exec/code/lanewise.h"
#include "engine/exec/instructions/families.h"
#include "engine/exec/numeric/primitives.h"

namespace warpsight::exec {
namespace {

using namespace primitive;

struct Conversion {
  Type to = Type::U32, from = Type::U32;  ///< Scalar.
  Rounding rounding = Rounding::NearestEven;
  bool to_whole = false, flushes = false, saturates = false, relu = false, finite = false;
};

/// The result is extended to 64 bits.
u64 clamp_integer(Type to, bool negative, u64 size) {
  if (!negative) return std::min(size, low_bits(bits_of(to) - (is_signed(to) ? 1 : 0)));
  return is_signed(to) ? 0 - std::min(size, u64{1} << (bits_of(to) - 1)) : 0;
}

u64 convert_integer(Conversion form, u64 bits) {
  bits = extend(bits, form.from);
  const bool negative = is_signed(form.from) && static_cast<s64>(bits) < 0;
  const u64 size = negative ? 0 - bits : bits;
  if (!is_float(form.to)) return form.saturates ? clamp_integer(form.to, negative, size) : extend(bits, form.to);
  if (form.saturates) return narrow(form.to, negative || size == 0 ? 0 : 1);
  return narrow_integer(form.to, negative, size, form.rounding);
}

u64 convert_float(Conversion form, u64 bits) {
  if (form.flushes && form.from == Type::F32) bits = flush_denormal(Type::F32, bits);
  double value = widen(form.from, bits);
  if (form.to_whole) value = round_to_whole(value, form.rounding);
  if (!is_float(form.to)) {
    // The card gives the top bit alone for a NaN where either side is 64 bits wide.
    const bool wide = form.from == Type::F64 || bits_of(form.to) == 64;
    if (std::isnan(value)) return wide ? extend(u64{1} << (bits_of(form.to) - 1), form.to) : 0;
    return clamp_integer(form.to, value < 0, std::abs(value) < 0x1p64 ? static_cast<u64>(std::abs(value)) : ~u64{0});
  }
  if (form.saturates) value = saturate(value);
  if (form.relu && value <= 0) value = 0;
  if (form.flushes && form.to == Type::F32) return narrow_flushing(form.to, value, form.rounding);
  return narrow(form.to, value, form.rounding, form.finite);
}

template <class To, class From>
To convert(Conversion form, From bits) {
  return static_cast<To>(is_float(form.from) ? convert_float(form, bits) : convert_integer(form, bits));
}

/// The first source goes to the upper half.
u32 convert_two(Conversion form, u32 upper, u32 lower) {
  return static_cast<u32>(convert_float(form, upper) << bits_of(form.to) | convert_float(form, lower));
}

u32 convert_packed(Conversion form, u32 both) { return convert_two(form, both >> bits_of(form.from), both); }

u32 pack_saturating(Conversion form, u32 upper, u32 lower, u32 rest) {
  const unsigned bits = bits_of(form.to);
  const auto one = [&](u32 value) { return convert_integer(form, value) & low_bits(bits); };
  return static_cast<u32>((u64{rest} << bits | one(upper)) << bits | one(lower));
}

void decode_packing(Decoder& d) {
  const Conversion form{.to = d.take_type(), .from = d.take_type(), .saturates = d.take("sat")};
  d.require(form.saturates && form.from == Type::S32 && bits_of(form.to) <= 16 && !is_float(form.to));
  d.write(d.target(0), of<pack_saturating>, {d.source(1), d.source(2), d.take("b32") ? d.source(3) : d.literal(0)},
          form);
}

bool decode_integer_resize(Decoder& d, Conversion form, Ref target, Shape shape) {
  if (is_float(form.to) || is_float(form.from) || form.saturates) return false;
  const Ref source = d.source(1, shape_of(form.from));
  if (shape == Shape::Pair) {
    if (bits_of(form.to) != 64) return false;
    if (bits_of(form.from) == 64) {
      d.move(target, source, shape);
    } else {
      d.write(target, is_signed(form.from) ? of<cast<u64, s32>> : of<cast<u64, u32>>,
              {extended_source(d, 1, form.from)});
    }
    return true;
  }
  const Type narrower = bits_of(form.from) < bits_of(form.to) ? form.from : form.to;
  if (bits_of(form.to) < d.value(0).width && is_signed(narrower) != is_signed(form.to)) return false;
  d.write(target, is_signed(narrower) ? of<extract<s32>> : of<extract<u32>>, {source}, field(0, bits_of(narrower)));
  return true;
}

template <class T>
Lanewise whole_by(Rounding rounding) {
  return std::array{of<round_nearest<T>>, of<round_toward_zero<T>>, of<round_downward<T>>,
                    of<round_upward<T>>}[static_cast<unsigned>(rounding)];
}

/// The primitive that is this conversion with rounding to nearest and no other modifier, if there is one.
Lanewise plain_conversion(Type to, Type from) {
  if (to == Type::F32) {
    if (from == Type::S32) return of<cast<float, s32>>;
    if (from == Type::U32) return of<cast<float, u32>>;
    if (from == Type::F64) return of<cast<float, double>>;
    if (from == Type::F16) return of<from_half>;
    if (from == Type::BF16) return of<from_bfloat>;
  } else if (from == Type::F32) {
    if (to == Type::F64) return of<cast<double, float>>;
    if (to == Type::F16) return of<to_half>;
    if (to == Type::BF16) return of<to_bfloat>;
  }
  return to == Type::F64 && from == Type::S32 ? of<cast<double, s32>> : Lanewise{};
}

bool decode_common_float(Decoder& d, Conversion form, Ref target, Shape shape) {
  if (form.relu || form.finite || rows_of(shape) != rows_of(shape_of(form.to))) return false;
  const auto source = [&] {
    const Ref plain = extended_source(d, 1, form.from);
    return form.flushes && form.from == Type::F32 ? d.compute(of<flush>, {plain}) : plain;
  };
  if (form.from == Type::F32 && (form.to == Type::S32 || form.to == Type::U32)) {
    const bool truncates = form.rounding == Rounding::TowardZero;
    d.write(target, form.to == Type::S32 ? of<float_to_signed> : of<float_to_unsigned>,
            {truncates ? source() : d.compute(whole_by<float>(form.rounding), {source()})});
    return true;
  }
  Lanewise function;
  if (form.to == form.from && among(form.to, {Type::F32, Type::F64}) && form.to_whole != form.saturates) {
    function = form.to == Type::F32 ? (form.saturates ? of<float_saturate<float>> : whole_by<float>(form.rounding))
               : form.saturates     ? of<float_saturate<double>>
                                    : whole_by<double>(form.rounding);
  } else if (form.rounding == Rounding::NearestEven && !form.saturates && !(form.flushes && form.to == Type::F32)) {
    function = plain_conversion(form.to, !is_float(form.from) && bits_of(form.from) < 32 ? Type::S32 : form.from);
  }
  if (function.handler) d.write(target, function, {source()});
  return function.handler != nullptr;
}

void decode_pair_conversion(Decoder& d, Conversion form, bool packed_source) {
  if (packed_source) return d.apply(of<convert_packed>, form);
  const Lanewise plain = plain_conversion(form.to, form.from);
  if (!plain.handler || form.rounding != Rounding::NearestEven || form.relu || form.finite) {
    return d.apply(of<convert_two>, form);
  }
  d.write(d.target(0), of<join_halves>, {d.compute(plain, {d.source(2)}), d.compute(plain, {d.source(1)})});
}

void decode_conversion(Decoder& d) {
  if (d.take("pack")) return decode_packing(d);
  const Type to = d.take_type(), from = d.take_type();
  d.require(bits_of(to) >= 8 && bits_of(to) <= 64 && bits_of(from) >= 8 && bits_of(from) <= 64);
  Conversion form{element_of(to), element_of(from)};
  const auto whole = d.take_any({"rni", "rzi", "rmi", "rpi"});
  form.rounding = static_cast<Rounding>(whole ? *whole : d.take_any({"rn", "rz", "rm", "rp", "rna"}).value_or(0));
  form.to_whole = whole.has_value();
  form.flushes = d.take("ftz");
  form.saturates = d.take("sat");
  form.relu = d.take("relu");
  form.finite = d.take("satfinite");
  d.require(!is_float(from) || is_float(to) || whole, "expected a rounding such as .rzi");
  if (is_packed(to)) {
    d.require(is_float(to) && is_float(from));
    return decode_pair_conversion(d, form, is_packed(from));
  }

  // A register that is wider than the type gets the result extended.
  const Shape shape = bits_of(to) == 64 || d.value(0).width == 64 ? Shape::Pair : Shape::Word;
  const Ref target = d.target(0, shape);
  if (decode_integer_resize(d, form, target, shape) || decode_common_float(d, form, target, shape)) return;
  const Lanewise general = bits_of(from) == 64 ? (shape == Shape::Pair ? of<convert<u64, u64>> : of<convert<u32, u64>>)
                           : shape == Shape::Pair ? of<convert<u64, u32>>
                                                  : of<convert<u32, u32>>;
  d.write(target, general, {d.source(1, shape_of(from))}, form);
}

}  // namespace

void add_conversions(InstructionSet& set) { set["cvt"] = decode_conversion; }

}  // namespace warpsight::exec
