// Moves, packing, and conversions between address spaces.

#include "engine/exec/code/lanewise.h"
#include "engine/exec/instructions/families.h"
#include "engine/exec/instructions/predicates.h"
#include "engine/exec/memory/access.h"
#include "engine/exec/numeric/primitives.h"

namespace warpsight::exec {
namespace {

using namespace primitive;

u32 join_bytes(u32 low, u32 high) { return (low & 0xff) | high << 8; }

/// `count` parts of a value of `bits` bits.
struct Parts {
  unsigned bits, count;
  unsigned part_bits() const { return bits / count; }
  Shape part_shape() const { return part_bits() == 64 ? Shape::Pair : Shape::Word; }
};

Parts parts_of(const Decoder& d, Type type, std::size_t index) {
  const Parts parts{bits_of(type), static_cast<unsigned>(d.operand(index).values.size())};
  d.require((parts.count == 2 || parts.count == 4) && parts.part_bits() >= 8, "the vector does not fit the type");
  return parts;
}

void decode_pack(Decoder& d, Type type) {
  const Parts parts = parts_of(d, type, 1);
  std::vector<Ref> values = d.sources(1, parts.part_shape());
  const Ref target = d.target(0, shape_of(type));
  for (unsigned bits = parts.part_bits(); bits < 32 && values.size() > 1; bits *= 2) {
    const Lanewise function = bits == 8 ? of<join_bytes> : of<join_halves>;
    if (values.size() == 2) return d.write(target, function, {values[0], values[1]});
    values = {d.compute(function, {values[0], values[1]}), d.compute(function, {values[2], values[3]})};
  }
  if (parts.bits == 64) return d.write(target, of<join>, {values[0], values[1]});
  for (unsigned i = 0; i < parts.count; ++i) {
    d.move(next_row(target, i * rows_of(parts.part_shape())), values[i], parts.part_shape());
  }
}

void decode_unpack(Decoder& d, Type type) {
  const Parts parts = parts_of(d, type, 0);
  const std::vector<Ref> targets = d.targets(0, parts.part_shape());
  Ref source = d.source(1, shape_of(type));
  const auto overwrites_source = [&](Ref target) {
    return target % bank_count == source % bank_count && target >= source &&
           target < next_row(source, parts.bits / 32 + 1);
  };
  if (std::ranges::any_of(targets, overwrites_source)) {
    const Ref saved = d.scratch(shape_of(type));
    d.move(saved, source, shape_of(type));
    source = saved;
  }
  for (unsigned i = 0; i < parts.count; ++i) {
    if (d.value(0, i).kind == lower::Value::Kind::None) continue;
    const unsigned first = i * parts.part_bits();
    if (parts.part_bits() >= 32) {
      d.move(targets[i], next_row(source, first / 32), parts.part_shape());
    } else {
      d.write(targets[i], of<extract<u32>>, {next_row(source, first / 32)}, field(first % 32, parts.part_bits()));
    }
  }
}

void decode_vector_move(Decoder& d, Shape shape) {
  const std::vector<Ref> targets = d.targets(0, shape);
  std::vector<Ref> values = d.sources(1, shape);
  d.require(targets.size() == values.size(), "the vectors differ in length");
  for (Ref& value : values) {
    const Ref saved = d.scratch(shape);
    d.move(saved, value, shape);
    value = saved;
  }
  for (std::size_t i = 0; i < targets.size(); ++i) d.move(targets[i], values[i], shape);
}

void decode_move(Decoder& d) {
  const Type type = d.take_type();
  const Shape shape = shape_of(type);
  if (d.take_any({"v2", "v4"})) return decode_vector_move(d, shape);
  if (d.operand(1).values.size() > 1) return decode_pack(d, type);
  if (d.operand(0).values.size() > 1) return decode_unpack(d, type);
  if (d.value(1).kind == lower::Value::Kind::Special) {
    return read_special_register(d, d.value(1).name, d.target(0, shape), shape);
  }
  d.move(d.target(0, shape), d.source(1, shape), shape);
}

void decode_address_conversion(Decoder& d) {
  const bool to_generic = !d.take("to");
  const Window window = take_window(d);
  d.require(window != Window::Generic, "expected a state space");
  const Shape shape = d.take_one({"u32", "u64"}) == 0 ? Shape::Word : Shape::Pair;
  const Address base = generic_base(window);
  if (base == 0 || shape == Shape::Word) return d.move(d.target(0, shape), d.source(1, shape), shape);
  d.write(d.target(0, shape), of<join>, {d.source(1), d.literal(to_generic ? base >> 32 : 0)});
}

struct SpaceTest {
  Window window;
  bool whole_cluster;
};

void test_space(const Op& op, Context& context, LaneMask lanes) {
  const auto test = op.options.as<SpaceTest>();
  LaneMask holds = 0;
  for (const unsigned lane : EachBit{lanes}) {
    const Address address = context.pair(op.operands[1], lane);
    bool inside = window_of(address) == (test.window == Window::Constant ? Window::Global : test.window);
    if (inside && test.window == Window::Shared && !test.whole_cluster) {
      inside = rank_of(context, static_cast<u32>(address)) == context.block->rank;
    } else if (inside && test.window == Window::Constant) {
      inside = is_constant_variable(context, address);
    }
    if (inside) holds |= lane_bit(lane);
  }
  context.set_predicate(op.operands[0], lanes, holds);
}

void decode_space_test(Decoder& d) {
  const bool whole_cluster = d.take("shared::cluster");
  const SpaceTest test{whole_cluster ? Window::Shared : take_window(d), whole_cluster};
  d.emit(test_space, {d.target(0, Shape::Predicate), d.source(1, Shape::Pair)}, Effect::Pure, test);
}

u32 map_to_rank(u32 address, u32 rank) { return shared_offset(address) | (rank + 1) << rank_shift; }

void decode_mapping(Decoder& d) {
  d.note_cluster_use();
  d.ignore({"shared::cluster"});
  const bool wide = d.take_one({"u32", "u64"}) == 1;
  const Shape shape = wide ? Shape::Pair : Shape::Word;
  const Ref source = d.source(1, shape);
  const Ref low = d.compute(of<map_to_rank>, {source, d.source(2)});
  if (!wide) return d.move(d.target(0), low);
  d.write(d.target(0, shape), of<join>, {low, next_row(source)});
}

void find_rank(const Op& op, Context& context, LaneMask lanes) {
  for (const unsigned lane : EachBit{lanes}) {
    context.row(op.operands[0])[lane] = rank_of(context, context.row(op.operands[1])[lane]);
  }
}

}  // namespace

void copy_value(Decoder& d, Ref target, Ref source, Shape shape) {
  if (shape == Shape::Predicate) return write_predicate(d, Logic::And, target, source, always);
  d.write(target, rows_of(shape) == 1 ? of<copy<u32>> : of<copy<u64>>, {source});
  if (shape == Shape::Quad) d.write(next_row(target, 2), of<copy<u64>>, {next_row(source, 2)});
}

void add_moves(InstructionSet& set) {
  set["mov"] = decode_move;
  set["cvta"] = decode_address_conversion;
  set["isspacep"] = decode_space_test;
  set["mapa"] = decode_mapping;
  set["getctarank"] = [](Decoder& d) {
    d.ignore({"shared::cluster", "u32", "u64"});
    d.emit(find_rank, {d.target(0), d.source(1)});
  };
}

}  // namespace warpsight::exec
