// Single and double precision. The host's arithmetic is IEEE's too, so an instruction is the host's operation, between
// Ops that change the host's mode if it flushes or rounds in a direction.

#include "engine/exec/code/lanewise.h"
#include "engine/exec/instructions/families.h"
#include "engine/exec/numeric/host_mode.h"
#include "engine/exec/numeric/primitives.h"

namespace warpsight::exec {
namespace {

using namespace primitive;

void change_host_mode(const Op& op, Context& /*context*/, LaneMask /*lanes*/) { set_host_mode(op.operands[0]); }

float hyperbolic_tangent(float a) { return canonical(static_cast<float>(std::tanh(double{a}))); }
double flush_double(double a) { return std::bit_cast<double>(flush_denormal(Type::F64, std::bit_cast<u64>(a))); }
float with_nan_of_either(float result, float a, float b) { return std::isunordered(a, b) ? canonical_nan : result; }

float with_product_sign(float result, u32 a, u32 b) {
  return canonical(std::bit_cast<float>(std::bit_cast<u32>(result) | ((a ^ b) & sign_bit)));
}

template <class T>
T copy_sign(T sign, T value) {
  return std::copysign(value, sign);
}

struct Classes {
  bool nan, infinite, normal, denormal;
};

template <class T>
bool is_in(Classes classes, T a) {
  switch (std::fpclassify(a)) {
    case FP_NAN: return classes.nan;
    case FP_INFINITE: return classes.infinite;
    case FP_SUBNORMAL: return classes.denormal;
    default: return classes.normal;
  }
}

struct FloatFunction {
  Opcode opcode;
  Lanewise for_float, for_double;
  bool rounds = true;
};

const std::array<FloatFunction, 14> float_functions{{
    {Opcode::Add, of<float_add<float>>, of<float_add<double>>},
    {Opcode::Sub, of<float_subtract<float>>, of<float_subtract<double>>},
    {Opcode::Mul, of<float_multiply<float>>, of<float_multiply<double>>},
    {Opcode::Fma, of<float_fma<float>>, of<float_fma<double>>},
    {Opcode::Mad, of<float_fma<float>>, of<float_fma<double>>},
    {Opcode::Div, of<float_divide<float>>, of<float_divide<double>>},
    {Opcode::Rcp, of<float_reciprocal<float>>, of<float_reciprocal<double>>},
    {Opcode::Sqrt, of<float_sqrt<float>>, of<float_sqrt<double>>},
    {Opcode::Rsqrt, of<float_rsqrt<float>>, of<float_rsqrt<double>>, false},
    {Opcode::Ex2, of<power_of_two>, {}, false},
    {Opcode::Lg2, of<binary_logarithm>, {}, false},
    {Opcode::Sin, of<sine>, {}, false},
    {Opcode::Cos, of<cosine>, {}, false},
    {Opcode::Tanh, of<hyperbolic_tangent>, {}, false},
}};

Lanewise flush_for(Type type) { return type == Type::F32 ? of<flush> : of<flush_double>; }

Ref float_source(Decoder& d, std::size_t index, Type type, bool flushes) {
  const Ref source = d.source(index, shape_of(type));
  return flushes ? d.compute(flush_for(type), {source}) : source;
}

void write_sign_change(Decoder& d, Ref target, Ref source, Shape shape, bool absolute, bool negated) {
  const SignChange change{absolute ? ~sign_bit : ~0U, negated ? sign_bit : 0};
  if (shape == Shape::Float) return d.write(target, of<change_sign>, {source}, change);
  d.move(target, source);
  d.write(next_row(target), of<change_sign>, {next_row(source)}, change);
}

void decode_float_extreme(Decoder& d, Type type, bool flushes) {
  const bool greater = d.opcode() == Opcode::Max;
  const Lanewise function = type == Type::F32
                                ? (greater ? of<float_extreme<float, true>> : of<float_extreme<float, false>>)
                            : greater ? of<float_extreme<double, true>>
                                      : of<float_extreme<double, false>>;
  d.require(d.operand_count() == 3, "expected 3 operands");
  const Ref a = float_source(d, 1, type, flushes), b = float_source(d, 2, type, flushes);
  const Ref target = d.target(0, shape_of(type));
  const bool keeps_nan = type == Type::F32 && d.take("NaN");
  const bool magnitudes = type == Type::F32 && d.take("xorsign") && d.take("abs");
  if (!keeps_nan && !magnitudes) return d.write(target, function, {a, b});
  const auto compared = [&](Ref source) {
    return magnitudes ? with_sign_changed(d, source, Shape::Float, true, false) : source;
  };
  Ref result = d.compute(function, {compared(a), compared(b)});
  if (magnitudes) result = d.compute(of<with_product_sign>, {result, a, b});
  if (keeps_nan) result = d.compute(of<with_nan_of_either>, {result, a, b});
  d.move(target, result);
}

void decode_float_function(Decoder& d, Type type, bool flushes) {
  const auto* found = std::ranges::find(float_functions, d.opcode(), &FloatFunction::opcode);
  d.require(found != float_functions.end());
  const Lanewise& function = type == Type::F32 ? found->for_float : found->for_double;
  d.require(function.handler != nullptr && d.operand_count() == function.arity + 1U);
  d.ignore({"approx", "full"});
  const unsigned rounding = found->rounds ? d.take_any({"rn", "rz", "rm", "rp"}).value_or(0) : 0;
  const u32 mode = host_mode(static_cast<Rounding>(rounding), flushes);

  std::array<Ref, 3> sources{};
  for (unsigned i = 0; i < function.arity; ++i) sources[i] = d.source(i + 1, shape_of(type));
  const Ref target = d.target(0, shape_of(type));
  if (mode != ordinary_host_mode) d.emit(change_host_mode, {mode});
  d.write(target, function, {sources[0], sources[1], sources[2]});
  if (mode != ordinary_host_mode) d.emit(change_host_mode, {ordinary_host_mode});
  if (type == Type::F32 && d.take("sat")) d.write(target, of<float_saturate<float>>, {target});
}

void decode_float_test(Decoder& d) {
  // Zero counts as normal.
  constexpr std::array<Classes, 6> tests{{{false, false, true, true},
                                          {false, true, false, false},
                                          {false, true, true, true},
                                          {true, false, false, false},
                                          {false, false, true, false},
                                          {false, false, false, true}}};
  const Classes classes = tests[d.take_one({"finite", "infinite", "number", "notanumber", "normal", "subnormal"})];
  d.apply(d.take_one({"f32", "f64"}) == 0 ? of<is_in<float>> : of<is_in<double>>, classes);
}

}  // namespace

Ref with_sign_changed(Decoder& d, Ref source, Shape shape, bool absolute, bool negated) {
  const Ref result = d.scratch(shape);
  write_sign_change(d, result, source, shape, absolute, negated);
  return result;
}

void decode_float_arithmetic(Decoder& d, Type type) {
  if (is_half(type)) return decode_half_arithmetic(d, type);
  d.require(type == Type::F32 || type == Type::F64);
  const bool flushes = d.take("ftz");
  if (d.opcode() == Opcode::Min || d.opcode() == Opcode::Max) return decode_float_extreme(d, type, flushes);
  if (d.opcode() != Opcode::Abs && d.opcode() != Opcode::Neg) return decode_float_function(d, type, flushes);
  write_sign_change(d, d.target(0, shape_of(type)), float_source(d, 1, type, flushes), shape_of(type),
                    d.opcode() == Opcode::Abs, d.opcode() == Opcode::Neg);
}

void add_float_instructions(InstructionSet& set) {
  set["fma"] = set["rcp"] = set["sqrt"] = set["rsqrt"] = set["ex2"] = set["lg2"] = set["sin"] = set["cos"] =
      set["tanh"] = [](Decoder& d) { decode_float_arithmetic(d, d.take_type()); };
  set["copysign"] = [](Decoder& d) {
    d.apply(d.take_one({"f32", "f64"}) == 0 ? of<copy_sign<float>> : of<copy_sign<double>>);
  };
  set["testp"] = decode_float_test;
}

}  // namespace warpsight::exec
