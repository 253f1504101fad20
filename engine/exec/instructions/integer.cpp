// Integer arithmetic. A 16-bit operation is the 32-bit one, on extended sources where the upper bits matter.

#include "engine/exec/code/lanewise.h"
#include "engine/exec/instructions/families.h"
#include "engine/exec/numeric/primitives.h"

namespace warpsight::exec {
namespace {

using namespace primitive;
using u128 = __uint128_t;
using s128 = __int128_t;

s32 clamp_to_word(s64 value) { return static_cast<s32>(std::clamp<s64>(value, INT32_MIN, INT32_MAX)); }
s32 add_saturating(s32 a, s32 b) { return clamp_to_word(s64{a} + b); }
s32 subtract_saturating(s32 a, s32 b) { return clamp_to_word(s64{a} - b); }
u64 long_magnitude(s64 a) { return a < 0 ? 0 - static_cast<u64>(a) : static_cast<u64>(a); }

template <class T>
T multiply_high_long(T a, T b) {
  return static_cast<T>(std::conditional_t<std::is_signed_v<T>, s128, u128>{a} * b >> 64);
}

template <class T>
u32 multiply_24_high(T a, T b) {
  return static_cast<u32>(Wider<T>{a} * b >> 16);
}

template <class T>
T add_distance(T a, T b, T c) {
  using Bits = std::make_unsigned_t<T>;
  return static_cast<T>(static_cast<Bits>(std::max(a, b)) - static_cast<Bits>(std::min(a, b)) + static_cast<Bits>(c));
}

u64 divide_long(u64 a, u64 b) { return b == 0 ? ~u64{0} : a / b; }
u64 divide_signed_long(s64 a, s64 b) {
  const u64 quotient = divide_long(long_magnitude(a), long_magnitude(b));
  return (a ^ b) < 0 && b != 0 ? 0 - quotient : quotient;
}
u64 remainder_of_longs(u64 a, u64 b, u64 quotient) { return b == 0 ? ~u64{0} : a - quotient * b; }

struct PackedForm {
  enum class Action : u8 { Add, Minimum, Maximum } action;
  bool with_sign, relu;
};

u32 packed_pair(PackedForm form, u32 a, u32 b) {
  const auto one = [&](unsigned shift) {
    const auto x = static_cast<s64>(extend(a >> shift, 16, form.with_sign));
    const auto y = static_cast<s64>(extend(b >> shift, 16, form.with_sign));
    const s64 result = form.action == PackedForm::Action::Add       ? x + y
                       : form.action == PackedForm::Action::Minimum ? std::min(x, y)
                                                                    : std::max(x, y);
    return static_cast<u32>(form.relu ? std::max<s64>(result, 0) : result);
  };
  return join_halves(one(0), one(16));
}

struct DotForm {
  u8 terms, first_byte;
  bool a_signed, b_signed;
};

u32 dot_product(DotForm form, u32 a, u32 b, u32 c) {
  const unsigned bits = 32 / form.terms;
  for (unsigned i = 0; i < form.terms; ++i) {
    c += static_cast<u32>(extend(a >> i * bits, bits, form.a_signed) *
                          extend(b >> (form.first_byte + i) * 8, 8, form.b_signed));
  }
  return c;
}

struct CarryForm {
  bool subtracts, reads_flag, writes_flag;
};

/// The card subtracts by adding the complement, so after a subtraction its flag means "no borrow".
template <class T>
void add_with_carry(const Op& op, Context& context, LaneMask lanes) {
  const auto form = op.options.as<CarryForm>();
  Lanes<T> result{context, op.operands[0]};
  const Lanes<T> a{context, op.operands[1]}, b{context, op.operands[2]};
  const LaneMask carries_in = form.reads_flag ? context.predicate(carry_flag) : form.subtracts ? all_lanes : 0;
  LaneMask carries_out = 0;
  for (const unsigned lane : EachBit{lanes}) {
    const u128 sum = u128{a[lane]} + (form.subtracts ? ~b[lane] : b[lane]) + (carries_in >> lane & 1);
    result.set(lane, static_cast<T>(sum));
    carries_out |= static_cast<LaneMask>(sum >> 8 * sizeof(T)) << lane;
  }
  if (form.writes_flag) context.set_predicate(carry_flag, lanes, carries_out);
}

/// One of four forms, by the type's sign and whether it takes two rows.
Lanewise by_sign_and_rows(const Decoder& d, Type type, const std::array<Lanewise, 4>& u32_s32_u64_s64) {
  const unsigned sign = is_signed(type) ? 1 : 0;
  return by_rows(d, type, u32_s32_u64_s64[sign], u32_s32_u64_s64[2 + sign]);
}

/// Takes .cc. False if the instruction has nothing to do with the carry flag.
bool uses_carry(Decoder& d, CarryForm& form) {
  form = {among(d.opcode(), {Opcode::Sub, Opcode::Subc}), among(d.opcode(), {Opcode::Addc, Opcode::Subc, Opcode::Madc}),
          d.take("cc")};
  return form.reads_flag || form.writes_flag;
}

void emit_carry(Decoder& d, Type type, CarryForm form, Ref a, Ref b) {
  d.require(bits_of(type) >= 32);
  d.emit(bits_of(type) == 64 ? add_with_carry<u64> : add_with_carry<u32>, {d.target(0, shape_of(type)), a, b},
         Effect::Pure, form);
}

void decode_add(Decoder& d, Type type) {
  const bool subtracts = among(d.opcode(), {Opcode::Sub, Opcode::Subc});
  if (CarryForm form{}; uses_carry(d, form)) {
    return emit_carry(d, type, form, d.source(1, shape_of(type)), d.source(2, shape_of(type)));
  }
  if (is_packed(type) && !subtracts) return d.apply(of<packed_pair>, PackedForm{PackedForm::Action::Add, false, false});
  if (type == Type::S32 && d.take("sat")) return d.apply(subtracts ? of<subtract_saturating> : of<add_saturating>);
  if (subtracts) return d.apply(by_rows(d, type, of<subtract<u32>>, of<subtract<u64>>));
  if (d.operand_count() == 4) return d.apply(by_rows(d, type, of<add3<u32>>, of<add3<u64>>));
  d.apply(by_rows(d, type, of<add<u32>>, of<add<u64>>));
}

void write_high_product(Decoder& d, Type type, Ref target) {
  const Ref a = extended_source(d, 1, type), b = extended_source(d, 2, type);
  if (bits_of(type) == 16)
    return d.write(target, of<extract<u32>>, {d.compute(of<multiply<u32>>, {a, b})}, field(16, 16));
  d.write(target,
          by_sign_and_rows(d, type,
                           {of<multiply_high<u32>>, of<multiply_high<s32>>, of<multiply_high_long<u64>>,
                            of<multiply_high_long<s64>>}),
          {a, b});
}

void decode_wide_product(Decoder& d, Type type, bool adds) {
  d.require(bits_of(type) <= 32);
  const Shape shape = bits_of(type) == 32 ? Shape::Pair : Shape::Word;
  const Lanewise function = shape == Shape::Word ? of<multiply_add<u32>>
                            : is_signed(type)    ? of<multiply_add_wide<s32>>
                                                 : of<multiply_add_wide<u32>>;
  d.write(d.target(0, shape), function,
          {extended_source(d, 1, type), extended_source(d, 2, type), adds ? d.source(3, shape) : d.literal(0, shape)});
}

void add_to_product(Decoder& d, Type type, Ref product) {
  const bool saturates = type == Type::S32 && d.take("sat");
  d.write(d.target(0, shape_of(type)), saturates ? of<add_saturating> : by_rows(d, type, of<add<u32>>, of<add<u64>>),
          {product, d.source(3, shape_of(type))});
}

void decode_product(Decoder& d, Type type) {
  enum : unsigned { low, high, wide };
  const bool adds = d.opcode() != Opcode::Mul;
  const unsigned part = d.take_one({"lo", "hi", "wide"});
  if (part == wide) return decode_wide_product(d, type, adds);
  const Shape shape = shape_of(type);
  const Lanewise low_product = by_rows(d, type, of<multiply<u32>>, of<multiply<u64>>);
  if (!adds) return part == low ? d.apply(low_product) : write_high_product(d, type, d.target(0, shape));

  CarryForm form{};
  const bool carries = uses_carry(d, form);
  if (part == low && !carries) return d.apply(by_rows(d, type, of<multiply_add<u32>>, of<multiply_add<u64>>));
  const Ref product = d.scratch(shape);
  if (part == low) d.write(product, low_product, {d.source(1, shape), d.source(2, shape)});
  if (part == high) write_high_product(d, type, product);
  if (carries) return emit_carry(d, type, form, product, d.source(3, shape));
  add_to_product(d, type, product);
}

void decode_product_24(Decoder& d, Type type) {
  d.require(bits_of(type) == 32);
  const auto factor = [&](std::size_t index) {
    return d.compute(is_signed(type) ? of<extract<s32>> : of<extract<u32>>, {d.source(index)}, field(0, 24));
  };
  const Lanewise high = is_signed(type) ? of<multiply_24_high<s32>> : of<multiply_24_high<u32>>;
  const bool adds = d.opcode() == Opcode::Mad24;
  const Ref product = adds ? d.scratch() : d.target(0);
  d.write(product, d.take_one({"lo", "hi"}) == 0 ? of<multiply<u32>> : high, {factor(1), factor(2)});
  if (adds) add_to_product(d, type, product);
}

void decode_division(Decoder& d, Type type) {
  const Lanewise divide =
      by_sign_and_rows(d, type, {of<divide_words>, of<divide_signed_words>, of<divide_long>, of<divide_signed_long>});
  const Ref a = extended_source(d, 1, type), b = extended_source(d, 2, type), target = d.target(0, shape_of(type));
  if (d.opcode() == Opcode::Div) return d.write(target, divide, {a, b});
  d.write(target, by_rows(d, type, of<remainder_of_words>, of<remainder_of_longs>), {a, b, d.compute(divide, {a, b})});
}

void decode_extreme(Decoder& d, Type type) {
  const bool greater = d.opcode() == Opcode::Max;
  if (is_packed(type)) {
    return d.apply(of<packed_pair>, PackedForm{greater ? PackedForm::Action::Maximum : PackedForm::Action::Minimum,
                                               is_signed(type), d.take("relu")});
  }
  const Lanewise function =
      greater ? by_sign_and_rows(d, type, {of<maximum<u32>>, of<maximum<s32>>, of<maximum<u64>>, of<maximum<s64>>})
              : by_sign_and_rows(d, type, {of<minimum<u32>>, of<minimum<s32>>, of<minimum<u64>>, of<minimum<s64>>});
  const Ref target = d.target(0, shape_of(type));
  d.write(target, function, {extended_source(d, 1, type), extended_source(d, 2, type)});
  if (type == Type::S32 && d.take("relu")) d.write(target, of<maximum<s32>>, {target, d.literal(0)});
}

void decode_magnitude(Decoder& d, Type type) {
  d.write(d.target(0, shape_of(type)), by_rows(d, type, of<magnitude>, of<long_magnitude>),
          {extended_source(d, 1, type)});
}

void decode_negation(Decoder& d, Type type) {
  const Shape shape = shape_of(type);
  d.write(d.target(0, shape), by_rows(d, type, of<subtract<u32>>, of<subtract<u64>>),
          {d.literal(0, shape), d.source(1, shape)});
}

void decode_distance(Decoder& d, Type type) {
  d.write(d.target(0, shape_of(type)),
          by_sign_and_rows(
              d, type, {of<add_distance<u32>>, of<add_distance<s32>>, of<add_distance<u64>>, of<add_distance<s64>>}),
          {extended_source(d, 1, type), extended_source(d, 2, type), d.source(3, shape_of(type))});
}

void decode_dot_product(Decoder& d) {
  DotForm form{4, 0, is_signed(d.take_type()), is_signed(d.take_type())};
  if (d.opcode() == Opcode::Dp2a) {
    form.terms = 2;
    form.first_byte = static_cast<u8>(2 * d.take_one({"lo", "hi"}));
  }
  d.apply(of<dot_product>, form);
}

template <void (*decode_integer)(Decoder&, Type)>
void by_family(Decoder& d) {
  const Type type = d.take_type();
  if (is_float(type)) return decode_float_arithmetic(d, type);
  decode_integer(d, type);
}

}  // namespace

Ref extended_source(Decoder& d, std::size_t index, Type type) {
  const Ref source = d.source(index, shape_of(type));
  if (bits_of(type) >= 32 || is_float(type)) return source;
  if (d.value(index).kind == lower::Value::Kind::Immediate) return d.literal(extend(d.immediate(index), type));
  return d.compute(is_signed(type) ? of<extract<s32>> : of<extract<u32>>, {source}, field(0, bits_of(type)));
}

void add_integer_instructions(InstructionSet& set) {
  set["add"] = set["sub"] = set["addc"] = set["subc"] = by_family<decode_add>;
  set["mul"] = set["mad"] = set["madc"] = by_family<decode_product>;
  set["mul24"] = set["mad24"] = by_family<decode_product_24>;
  set["div"] = set["rem"] = by_family<decode_division>;
  set["min"] = set["max"] = by_family<decode_extreme>;
  set["abs"] = by_family<decode_magnitude>;
  set["neg"] = by_family<decode_negation>;
  set["sad"] = by_family<decode_distance>;
  set["dp4a"] = set["dp2a"] = decode_dot_product;
}

}  // namespace warpsight::exec
