// Logic, shifts and bit fields.

#include "engine/exec/code/lanewise.h"
#include "engine/exec/instructions/families.h"
#include "engine/exec/instructions/predicates.h"
#include "engine/exec/numeric/primitives.h"

namespace warpsight::exec {
namespace {

using namespace primitive;

template <Logic logic>
void combine_predicates(const Op& op, Context& context, LaneMask lanes) {
  const LaneMask c = context.predicate(op.operands[4]);
  const auto with_c = [c](LaneMask a) { return logic == Logic::And ? a & c : logic == Logic::Or ? a | c : a ^ c; };
  const LaneMask first = with_c(context.predicate(op.operands[2])), second = with_c(context.predicate(op.operands[3]));
  context.set_predicate(op.operands[0], lanes, first);
  context.set_predicate(op.operands[1], lanes, second);
}

// clang-format off

template <class T> T is_zero(T a) { return a == 0 ? 1 : 0; }
// clang-format on

struct BitForm {
  bool with_sign = false;
  bool shift_amount = false;
  bool clamps = false;
};

template <class T>
u32 find_top_bit(BitForm form, T a) {
  constexpr u32 last = 8 * sizeof(T) - 1;
  if (form.with_sign && a >> last != 0) a = ~a;
  if (a == 0) return ~0U;
  const auto zeros = static_cast<u32>(std::countl_zero(a));
  return form.shift_amount ? zeros : last - zeros;
}

template <class T>
T extract_field(BitForm form, T a, u32 first, u32 length) {
  constexpr u32 width = 8 * sizeof(T);
  first &= 0xff;
  length &= 0xff;
  if (length == 0) return 0;
  if (first >= width) return form.with_sign ? 0 - (a >> (width - 1)) : 0;
  return static_cast<T>(extend(a >> first, std::min(length, width - first), form.with_sign));
}

u32 find_nth_set(u32 mask, u32 base, s32 offset) {
  if (offset == 0) return base < 32 && has_lane(mask, base) ? base : ~0U;
  u32 remaining = magnitude(offset);
  for (u32 at = base; at<32; at += offset> 0 ? 1 : ~0U) {
    if (has_lane(mask, at) && --remaining == 0) return at;
  }
  return ~0U;
}

u32 limit_count(BitForm form, u32 count) { return form.clamps ? std::min(count, 32U) : count % 32; }

u32 bit_mask(BitForm form, u32 first, u32 length) {
  return static_cast<u32>(low_bits(limit_count(form, length)) << limit_count(form, first));
}

u32 extend_from(BitForm form, u32 a, u32 length) {
  length = limit_count(form, length);
  return length == 0 ? 0 : static_cast<u32>(extend(a, length, form.with_sign));
}

/// The selectors that a mode of `prmt` stands for, by the low two bits of its operand.
struct PermuteMode {
  std::array<u16, 4> selectors;
};
u32 selectors_for(PermuteMode mode, u32 control) { return mode.selectors[control % 4]; }

void decode_logic(Decoder& d) {
  const Type type = d.take_type();
  const Logic logic = d.opcode() == Opcode::And ? Logic::And : d.opcode() == Opcode::Or ? Logic::Or : Logic::Xor;
  const Shape shape = shape_of(type);
  const Ref ones = type == Type::Pred ? always : d.opcode() == Opcode::Not ? d.literal(~u64{0}, shape) : 0;
  const Ref target = d.target(0, shape), a = d.source(1, shape),
            b = d.opcode() == Opcode::Not ? ones : d.source(2, shape);
  if (type == Type::Pred) return write_predicate(d, logic, target, a, b);
  d.write(target,
          logic == Logic::And  ? by_rows(d, type, of<bit_and<u32>>, of<bit_and<u64>>)
          : logic == Logic::Or ? by_rows(d, type, of<bit_or<u32>>, of<bit_or<u64>>)
                               : by_rows(d, type, of<bit_xor<u32>>, of<bit_xor<u64>>),
          {a, b});
}

void decode_logical_not(Decoder& d) {
  const Type type = d.take_type();
  d.write(d.target(0, shape_of(type)), by_rows(d, type, of<is_zero<u32>>, of<is_zero<u64>>),
          {extended_source(d, 1, type)});
}

void decode_table(Decoder& d) {
  d.require(d.take("b32"));
  const Ref target = d.target(0);
  d.write(target, of<look_up>, {d.source(1), d.source(2), d.source(3)}, TruthTable{static_cast<u32>(d.immediate(4))});
  if (const auto logic = d.take_any({"and", "or"})) {
    const Ref zero = d.compute(of<equal<u32>>, {target, d.literal(0)});
    write_predicate(d, static_cast<Logic>(*logic), d.second_target(), negation(zero), d.source(5, Shape::Predicate));
  }
}

void decode_shift_right(Decoder& d) {
  const Type type = d.take_type();
  d.write(d.target(0, shape_of(type)),
          is_signed(type) ? by_rows(d, type, of<shift_right<s32>>, of<shift_right<s64>>)
                          : by_rows(d, type, of<shift_right<u32>>, of<shift_right<u64>>),
          {extended_source(d, 1, type), d.source(2)});
}

void decode_funnel_shift(Decoder& d) {
  d.require(d.take("b32"));
  const BitForm form{.clamps = d.take_one({"wrap", "clamp"}) == 1};
  const Ref count = d.value(3).kind == lower::Value::Kind::Immediate
                        ? d.literal(limit_count(form, static_cast<u32>(d.immediate(3))))
                    : form.clamps ? d.compute(of<minimum<u32>>, {d.source(3), d.literal(32)})
                                  : d.compute(of<bit_and<u32>>, {d.source(3), d.literal(31)});
  d.write(d.target(0), d.take_one({"l", "r"}) == 0 ? of<funnel_left> : of<funnel_right>,
          {d.source(1), d.source(2), count});
}

void decode_field_extraction(Decoder& d) {
  const Type type = d.take_type();
  const auto constant = [&](std::size_t index) {
    return d.value(index).kind == lower::Value::Kind::Immediate ? static_cast<u32>(d.immediate(index) & 0xff) : 256;
  };
  if (bits_of(type) == 32 && constant(3) != 0 && constant(2) + constant(3) <= 32) {
    return d.write(d.target(0), is_signed(type) ? of<extract<s32>> : of<extract<u32>>, {d.source(1)},
                   field(constant(2), constant(3)));
  }
  d.apply(by_rows(d, type, of<extract_field<u32>>, of<extract_field<u64>>), BitForm{is_signed(type)});
}

void decode_permutation(Decoder& d) {
  constexpr std::array<PermuteMode, 6> modes{{{0x3210, 0x4321, 0x5432, 0x6543},
                                              {0x5670, 0x6701, 0x7012, 0x0123},
                                              {0x0000, 0x1111, 0x2222, 0x3333},
                                              {0x3210, 0x3211, 0x3222, 0x3333},
                                              {0x0000, 0x1110, 0x2210, 0x3210},
                                              {0x1010, 0x3232, 0x1010, 0x3232}}};
  d.require(d.take("b32"));
  const auto mode = d.take_any({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"});
  const Ref selectors = mode ? d.compute(of<selectors_for>, {d.source(3)}, modes[*mode]) : d.source(3);
  d.write(d.target(0), of<permute_bytes>, {d.source(1), d.source(2), selectors});
}

BitForm take_field_form(Decoder& d) {
  const Type type = d.take_type();
  d.require(bits_of(type) == 32);
  return {.with_sign = is_signed(type), .clamps = d.take_one({"wrap", "clamp"}) == 1};
}

template <auto for_words, auto for_pairs>
void decode_by_rows(Decoder& d) {
  d.apply(by_rows(d, d.take_type(), of<for_words>, of<for_pairs>));
}

}  // namespace

void write_predicates(Decoder& d, Logic logic, std::array<Ref, 2> targets, std::array<Ref, 2> a_and_b, Ref c) {
  constexpr std::array<Handler, 3> handlers{combine_predicates<Logic::And>, combine_predicates<Logic::Or>,
                                            combine_predicates<Logic::Xor>};
  d.emit(handlers[static_cast<unsigned>(logic)], {targets[0], targets[1], a_and_b[0], a_and_b[1], c});
}

void add_bit_instructions(InstructionSet& set) {
  set["and"] = set["or"] = set["xor"] = set["not"] = decode_logic;
  set["cnot"] = decode_logical_not;
  set["lop3"] = decode_table;
  set["shl"] = decode_by_rows<shift_left<u32>, shift_left<u64>>;
  set["shr"] = decode_shift_right;
  set["shf"] = decode_funnel_shift;
  set["popc"] = decode_by_rows<count_ones<u32>, count_ones<u64>>;
  set["clz"] = decode_by_rows<count_leading_zeros<u32>, count_leading_zeros<u64>>;
  set["brev"] = decode_by_rows<reverse_bits<u32>, reverse_bits<u64>>;
  set["bfi"] = decode_by_rows<insert_field<u32>, insert_field<u64>>;
  set["bfe"] = decode_field_extraction;
  set["prmt"] = decode_permutation;
  set["bfind"] = [](Decoder& d) {
    const Type type = d.take_type();
    d.apply(by_rows(d, type, of<find_top_bit<u32>>, of<find_top_bit<u64>>),
            BitForm{is_signed(type), d.take("shiftamt")});
  };
  set["fns"] = [](Decoder& d) {
    d.require(d.take("b32"));
    d.apply(of<find_nth_set>);
  };
  set["bmsk"] = [](Decoder& d) { d.apply(of<bit_mask>, take_field_form(d)); };
  set["szext"] = [](Decoder& d) { d.apply(of<extend_from>, take_field_form(d)); };
}

}  // namespace warpsight::exec
