// f16 and bf16, alone or in pairs. Both halves of a row are always computed: the upper one of a scalar is undefined.

#include "engine/exec/code/lanewise.h"
#include "engine/exec/instructions/families.h"
#include "engine/exec/numeric/primitives.h"

namespace warpsight::exec {
namespace {

using namespace primitive;

struct HalfForm {
  enum class Action : u8 { Fma, Minimum, Maximum, Power, Tangent };
  Action action = Action::Fma;
  Type type = Type::F16;
  bool flushes = false, saturates = false, relu = false, keeps_nan = false, magnitudes = false;
  bool clears_filler = false;  ///< A factor that a tensor copy filled in from outside its tensor gives 0.
};

double half_extreme(HalfForm form, double a, double b) {
  if (form.keeps_nan && std::isunordered(a, b)) return NAN;
  const auto function =
      form.action == HalfForm::Action::Maximum ? float_extreme<double, true> : float_extreme<double, false>;
  if (!form.magnitudes) return function(a, b);
  const double result = function(std::abs(a), std::abs(b));
  return std::signbit(a) != std::signbit(b) ? -result : result;
}

u32 one_half(HalfForm form, u32 a, u32 b, u32 c) {
  const auto value = [&](u32 bits) { return widen(form.type, form.flushes ? flush_denormal(form.type, bits) : bits); };
  const auto is_filler = [](u32 bits) { return (bits & 0x7fff) == 0x7ff7; };
  if (form.clears_filler && (is_filler(a) || is_filler(b))) return 0;
  double exact = 0;
  switch (form.action) {
    case HalfForm::Action::Fma: exact = add_rounding_to_odd(value(a) * value(b), value(c)); break;
    case HalfForm::Action::Power: exact = power_of_two(static_cast<float>(value(a))); break;
    case HalfForm::Action::Tangent: exact = std::tanh(value(a)); break;
    default: exact = half_extreme(form, value(a), value(b));
  }
  if (form.saturates) exact = saturate(exact);
  if (form.relu && exact <= 0) exact = 0;
  return static_cast<u32>(form.flushes ? narrow_flushing(form.type, exact) : narrow(form.type, exact));
}

u32 both_halves(HalfForm form, u32 a, u32 b, u32 c) {
  return join_halves(one_half(form, a & 0xffff, b & 0xffff, c & 0xffff), one_half(form, a >> 16, b >> 16, c >> 16));
}

u32 flush_halves(HalfForm form, u32 a) {
  return static_cast<u32>(flush_denormal(form.type, a & 0xffff) | flush_denormal(form.type, a >> 16) << 16);
}

constexpr u32 half_signs = 0x80008000;

/// Sums and products are all one `fma`.
void decode_half_fma(Decoder& d, HalfForm form, bool packed) {
  d.ignore({"rn"});
  form.saturates = d.take("sat");
  form.relu = d.take("relu");
  form.clears_filler = d.opcode() == Opcode::Fma && d.take("oob");
  const u32 one = form.type == Type::F16 ? 0x3c003c00 : 0x3f803f80;
  std::array<Ref, 3> sources{d.source(1), d.source(2), d.opcode() == Opcode::Fma ? d.source(3) : d.literal(half_signs)};
  if (d.opcode() == Opcode::Add) sources = {sources[1], d.literal(one), sources[0]};
  if (d.opcode() == Opcode::Sub) sources = {sources[1], d.literal(one | half_signs), sources[0]};
  const bool plain = !form.flushes && !form.saturates && !form.relu && !form.clears_filler;
  const Lanewise general = packed ? of<both_halves> : of<one_half>;
  d.write(d.target(0),
          !plain                   ? general
          : form.type == Type::F16 ? of<half_fma>
                                   : of<bfloat_fma>,
          {sources[0], sources[1], sources[2]}, form);
}

}  // namespace

void decode_half_arithmetic(Decoder& d, Type type) {
  HalfForm form{.type = element_of(type), .flushes = d.take("ftz")};
  const Opcode opcode = d.opcode();
  if (among(opcode, {Opcode::Add, Opcode::Sub, Opcode::Mul, Opcode::Fma}))
    return decode_half_fma(d, form, is_packed(type));
  const Ref a = d.source(1);
  if (opcode == Opcode::Abs || opcode == Opcode::Neg) {
    return d.write(d.target(0), of<change_sign>, {form.flushes ? d.compute(of<flush_halves>, {a}, form) : a},
                   opcode == Opcode::Abs ? SignChange{~half_signs, 0} : SignChange{~0U, half_signs});
  }
  Ref b = a;
  if (opcode == Opcode::Min || opcode == Opcode::Max) {
    form.action = opcode == Opcode::Min ? HalfForm::Action::Minimum : HalfForm::Action::Maximum;
    form.keeps_nan = d.take("NaN");
    form.magnitudes = d.take("xorsign") && d.take("abs");
    b = d.source(2);
  } else {
    d.require((opcode == Opcode::Ex2 || opcode == Opcode::Tanh) && d.take("approx"));
    form.action = opcode == Opcode::Ex2 ? HalfForm::Action::Power : HalfForm::Action::Tangent;
  }
  d.write(d.target(0), is_packed(type) ? of<both_halves> : of<one_half>, {a, b, b}, form);
}

}  // namespace warpsight::exec
