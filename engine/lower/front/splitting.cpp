#include "engine/lower/front/splitting.h"

#include <algorithm>

namespace warpsight::lower {
namespace {

/// The sources of an instruction that has `count` scalar ones after its result.
std::vector<Arg> scalar_sources(const Translator& out, const Node& node, std::size_t count) {
  if (!node.is(node.form->opcode, count + 1))
    out.fail(node.form->mnemonic.text() + " takes " + std::to_string(count + 1) + " operands");
  return {node.args.begin() + 1, node.args.end()};
}

void emit_with_result(Translator& out, const Mnemonic& mnemonic, const Arg& result, std::vector<Arg> sources) {
  sources.insert(sources.begin(), result);
  out.emit(mnemonic, std::move(sources));
}

void split_wide_access(Translator& out, const Node& node) {
  const Form& form = *node.form;
  const bool loads = form.opcode == Opcode::Ld;
  const std::size_t length = form.mnemonic.vector_length(), half = length / 2, first = loads ? 0 : 1;
  const std::size_t address_place = loads ? length : 0;
  if (node.args.size() != length + (form.has(Modifier::L2CacheHint) ? 2 : 1) || !node.args[address_place].is_address())
    out.fail("the vector operand has another length");
  Arg base = node.args[address_place];
  // The first load may overwrite the register that holds the address.
  if (loads && base.is_register()) {
    const Arg kept = out.add_register(base.width);
    out.copy(kept, {.kind = Arg::Kind::Register, .width = base.width, .index = base.index});
    base.assign(kept);
  }
  const auto access = [&](const Mnemonic& mnemonic, std::size_t from, std::size_t count) {
    std::vector<Arg> args;
    for (std::size_t at = from; at < from + count; ++at) {
      args.push_back(in_vector(node.args[first + at]));
      if (count == 1) args.back().form = Operand::Form::Scalar;
    }
    args.insert(loads ? args.end() : args.begin(), address_at(base, static_cast<std::int64_t>(from * form.bits / 8)));
    if (form.has(Modifier::L2CacheHint)) args.push_back(node.args.back());
    out.emit(mnemonic, std::move(args));
  };
  // An element that is written as `_` is left alone in memory.
  const auto is_sink = [](const Arg& arg) { return arg.kind == Arg::Kind::None; };
  const Modifier whole = form.mnemonic.find(Category::Vector);
  for (const std::size_t from : {std::size_t{0}, half}) {
    if (std::ranges::none_of(std::span{node.args}.subspan(first + from, half), is_sink)) {
      access(form.mnemonic.replacing(whole, half == 4 ? Modifier::V4 : Modifier::V2), from, half);
      continue;
    }
    for (std::size_t at = from; at < from + half; ++at) {
      if (!is_sink(node.args[first + at])) access(form.mnemonic.without({whole}), at, 1);
    }
  }
}

void split_float_pair(Translator& out, const Node& node) {
  const Form& form = *node.form;
  if (!among(form.opcode, {Opcode::Add, Opcode::Sub, Opcode::Mul, Opcode::Fma}))
    out.fail("only add, sub, mul and fma take .f32x2");
  std::vector<Arg> lows, highs;
  for (const Arg& pair : scalar_sources(out, node, form.opcode == Opcode::Fma ? 3 : 2)) {
    if (pair.width != 64) out.fail("an operand of .f32x2 has 64 bits");
    lows.push_back(out.add_register(32));
    highs.push_back(out.add_register(32));
    out.emit("mov.b64", {in_vector(lows.back()), in_vector(highs.back()), pair});
  }
  const Mnemonic single = form.mnemonic.replacing(Modifier::F32x2, Modifier::F32);
  const Arg low = out.compute(single, 32, lows), high = out.compute(single, 32, highs);
  out.emit("mov.b64", {node.args[0], in_vector(low), in_vector(high)});
}

/// All sources but the last are halves.
void split_mixed_precision(Translator& out, const Node& node) {
  const Form& form = *node.form;
  std::vector<Arg> sources = scalar_sources(out, node, form.opcode == Opcode::Fma ? 3 : 2);
  const Mnemonic widening = Mnemonic{Opcode::Cvt}.with(Type::F32).with(form.source_type);
  for (Arg& source : std::span{sources}.first(sources.size() - 1)) source = out.compute(widening, 32, {source});
  emit_with_result(out, form.mnemonic.without({modifier_of(form.source_type)}), node.args[0], std::move(sources));
}

void split_extreme_of_three(Translator& out, const Node& node) {
  std::vector<Arg> sources = scalar_sources(out, node, 3);
  if (node.form->has(Modifier::Abs)) {
    for (Arg& source : sources) source = out.compute("abs.f32", 32, {source});
  }
  const Mnemonic of_two = node.form->mnemonic.without({Modifier::Abs});
  emit_with_result(out, of_two, node.args[0], {out.compute(of_two, 32, {sources[0], sources[1]}), sources[2]});
}

}  // namespace

bool split_newer_instruction(Translator& out, const Node& node) {
  const Form& form = *node.form;
  const bool is_single = form.type == Type::F32;
  if (among(form.opcode, {Opcode::Ld, Opcode::St}) && form.mnemonic.vector_length() >= 4 &&
      form.mnemonic.vector_length() * form.bits == 256) {
    split_wide_access(out, node);
  } else if (form.has(Modifier::F32x2)) {
    split_float_pair(out, node);
  } else if (is_single && among(form.opcode, {Opcode::Add, Opcode::Sub, Opcode::Fma}) &&
             among(form.source_type, {Type::F16, Type::BF16})) {
    split_mixed_precision(out, node);
  } else if (is_single && (node.is(Opcode::Min, 4) || node.is(Opcode::Max, 4))) {
    split_extreme_of_three(out, node);
  } else {
    return false;
  }
  return true;
}

}  // namespace warpsight::lower
