// Comparisons and selections. Each comparison is one of a few primitives, with its sources exchanged or its result
// negated.

#include "engine/exec/code/lanewise.h"
#include "engine/exec/instructions/families.h"
#include "engine/exec/instructions/predicates.h"
#include "engine/exec/numeric/primitives.h"

namespace warpsight::exec {
namespace {

using namespace primitive;

// clang-format off
template <class T> bool differ(T a, T b) { return a < b || a > b; }
template <class T> bool unordered(T a, T b) { return std::isunordered(a, b); }
// clang-format on
u32 flush_half(u32 a) { return static_cast<u32>(flush_denormal(Type::F16, a & 0xffff)); }

struct Comparison {
  enum Test : u8 { Equal, Less, LessOrEqual, Differ, Unordered } test = Equal;
  bool exchanged = false, negated = false;
};

Comparison take_comparison(Decoder& d, Type type) {
  using C = Comparison;
  if (!is_float(type)) {
    constexpr std::array<C, 6> table{{{C::Equal},
                                      {C::Equal, false, true},
                                      {C::Less},
                                      {C::Less, true, true},
                                      {C::Less, true},
                                      {C::Less, false, true}}};
    const unsigned index = d.take_one({"eq", "ne", "lt", "le", "gt", "ge", "lo", "ls", "hi", "hs"});
    return table[index < table.size() ? index : index - 4];
  }
  // The second seven are the opposites of the first.
  constexpr std::array<C, 7> table{
      {{C::Equal}, {C::Differ}, {C::Less}, {C::LessOrEqual}, {C::Less, true}, {C::LessOrEqual, true}, {C::Unordered}}};
  const unsigned index =
      d.take_one({"eq", "ne", "lt", "le", "gt", "ge", "nan", "neu", "equ", "geu", "gtu", "leu", "ltu", "num"});
  C comparison = table[index % table.size()];
  comparison.negated = index >= table.size();
  return comparison;
}

template <class T>
Lanewise float_test(Comparison::Test test) {
  return std::array{of<equal<T>>, of<less<T>>, of<less_or_equal<T>>, of<differ<T>>, of<unordered<T>>}[test];
}

Lanewise test_for(const Decoder& d, Comparison::Test test, Type type) {
  if (is_float(type)) return type == Type::F64 ? float_test<double>(test) : float_test<float>(test);
  if (test == Comparison::Equal) return by_rows(d, type, of<equal<u32>>, of<equal<u64>>);
  return is_signed(type) ? by_rows(d, type, of<less<s32>>, of<less<s64>>)
                         : by_rows(d, type, of<less<u32>>, of<less<u64>>);
}

struct Compared {
  Decoder& d;
  Type type;
  Comparison comparison = take_comparison(d, type);
  bool flushes = is_float(type) && d.take(isa::Modifier::Ftz);

  Ref source(std::size_t index, bool upper) const {
    Ref value = extended_source(d, index, type);
    if (!is_half(type)) return flushes && type == Type::F32 ? d.compute(of<flush>, {value}) : value;
    if (upper) value = d.compute(of<extract<u32>>, {value}, field(16, 16));
    if (element_of(type) == Type::BF16) return d.compute(of<from_bfloat>, {value});
    return d.compute(of<from_half>, {flushes ? d.compute(of<flush_half>, {value}) : value});
  }

  void write(Ref target, bool upper = false) const {
    const Ref a = source(comparison.exchanged ? 2 : 1, upper), b = source(comparison.exchanged ? 1 : 2, upper);
    d.write(comparison.negated ? negation(target) : target, test_for(d, comparison.test, type), {a, b});
  }

  Ref result(bool upper = false) const {
    const Ref scratch = d.scratch(Shape::Predicate);
    write(scratch, upper);
    return scratch;
  }

  /// Both results, combined with the last operand if the instruction says how.
  void write_both(std::array<Ref, 2> targets) const {
    const auto logic = d.take_any({"and", "or", "xor"});
    if (!logic && targets[1] == discarded_predicate) return write(targets[0]);
    const Ref first = result();
    write_predicates(d, static_cast<Logic>(logic.value_or(0)), targets,
                     {first, is_packed(type) ? result(true) : negation(first)},
                     logic ? d.source(3, Shape::Predicate) : always);
  }
};

void decode_set_predicate(Decoder& d) {
  Compared{d, d.take_type()}.write_both({d.target(0, Shape::Predicate), d.second_target()});
}

void decode_set(Decoder& d) {
  const Type to = element_of(d.take_type()), from = d.take_type();
  const std::array<Ref, 2> holds{d.scratch(Shape::Predicate),
                                 is_packed(from) ? d.scratch(Shape::Predicate) : discarded_predicate};
  Compared{d, from}.write_both(holds);
  const Ref yes = d.literal(is_float(to) ? narrow(to, 1) : ~0U), no = d.literal(0);
  if (!is_packed(from)) return d.write(d.target(0), of<select<u32>>, {yes, no, holds[0]});
  d.write(d.target(0), of<join_halves>,
          {d.compute(of<select<u32>>, {yes, no, holds[0]}), d.compute(of<select<u32>>, {yes, no, holds[1]})});
}

void write_selection(Decoder& d, Type type, Ref first) {
  const Shape shape = shape_of(type);
  d.require(shape != Shape::Predicate && shape != Shape::Quad);
  d.write(d.target(0, shape), rows_of(shape) == 2 ? of<select<u64>> : of<select<u32>>,
          {d.source(1, shape), d.source(2, shape), first});
}

void decode_select_by_sign(Decoder& d) {
  const Type type = d.take_type();
  const Ref selector = d.source(3), zero = d.literal(0);
  if (d.take_one({"s32", "f32"}) == 0)
    return write_selection(d, type, negation(d.compute(of<less<s32>>, {selector, zero})));
  const Ref value = d.take("ftz") ? d.compute(of<flush>, {selector}) : selector;
  write_selection(d, type, d.compute(of<less_or_equal<float>>, {zero, value}));
}

}  // namespace

void add_comparisons(InstructionSet& set) {
  set["setp"] = decode_set_predicate;
  set["set"] = decode_set;
  set["selp"] = [](Decoder& d) { write_selection(d, d.take_type(), d.source(3, Shape::Predicate)); };
  set["slct"] = decode_select_by_sign;
}

}  // namespace warpsight::exec
