#include "engine/lower/passes/folding.h"

#include <algorithm>

namespace warpsight::lower {
namespace {

std::uint64_t extended(const Arg& arg, unsigned bits, bool is_signed) {
  return is_signed ? static_cast<std::uint64_t>(sign_extended(arg.bits, bits)) : truncated(arg.bits, bits);
}

std::optional<std::uint64_t> compared(const Form& form, std::uint64_t a, std::uint64_t b) {
  const bool less = form.is_signed() ? static_cast<std::int64_t>(a) < static_cast<std::int64_t>(b) : a < b;
  if (form.has(Modifier::Eq) || form.has(Modifier::Ne)) return (a == b) == form.has(Modifier::Eq);
  if (form.has(Modifier::Lt) || form.has(Modifier::Ge)) return less == form.has(Modifier::Lt);
  if (form.has(Modifier::Le) || form.has(Modifier::Gt)) return (less || a == b) == form.has(Modifier::Le);
  return std::nullopt;
}

bool is_low_product(const Form& form) { return form.bare(1) && (form.has(Modifier::Lo) || form.has(Modifier::Wide)); }

/// For a node on integers whose sources are all constants.
std::optional<std::uint64_t> evaluated(const Node& node) {
  const Form& form = *node.form;
  const auto source = [&](std::size_t at) { return extended(node.args[at], form.bits, form.is_signed()); };
  if (node.is(Opcode::Cvt, 2) && form.bare(1) && is_scalar_integer(form.source_type)) {
    const Arg value = immediate(extended(node.args[1], form.source_bits, is_signed(form.source_type)), 64);
    return extended(value, form.bits, form.is_signed());
  }
  if (node.is(Opcode::Mul, 3) && is_low_product(form)) return source(1) * source(2);
  if (node.is(Opcode::Mad, 4) && is_low_product(form)) return source(1) * source(2) + node.args[3].bits;
  if (node.is(Opcode::Setp, 3) && form.bare(1)) return compared(form, source(1), source(2));
  if (!form.bare()) return std::nullopt;
  if (node.is(Opcode::Not, 2)) return ~source(1);
  if (node.is(Opcode::Neg, 2)) return -source(1);
  if (node.is(Opcode::Add, 3)) return source(1) + source(2);
  if (node.is(Opcode::Sub, 3)) return source(1) - source(2);
  if (node.is(Opcode::And, 3)) return source(1) & source(2);
  if (node.is(Opcode::Or, 3)) return source(1) | source(2);
  if (node.is(Opcode::Xor, 3)) return source(1) ^ source(2);
  if (node.args.size() != 3 || node.args[2].bits >= form.bits) return std::nullopt;
  if (node.is(Opcode::Shl, 3)) return source(1) << node.args[2].bits;
  if (!node.is(Opcode::Shr, 3)) return std::nullopt;
  return form.is_signed() ? static_cast<std::uint64_t>(static_cast<std::int64_t>(source(1)) >> node.args[2].bits)
                          : source(1) >> node.args[2].bits;
}

/// For `a OP constant`.
std::optional<Arg> identity(const Node& node) {
  const Form& form = *node.form;
  const std::uint64_t constant = truncated(node.args[2].bits, form.bits),
                      ones = truncated(~std::uint64_t{0}, form.bits);
  if (form.opcode == Opcode::Mul && form.has(Modifier::Lo) && form.bare(1) && constant <= 1)
    return node.args[constant == 1 ? 1 : 2];
  if (!form.bare()) return std::nullopt;
  if (among(form.opcode, {Opcode::Add, Opcode::Sub, Opcode::Or, Opcode::Xor, Opcode::Shl, Opcode::Shr}) &&
      node.args[2].bits == 0)
    return node.args[1];
  if (form.opcode == Opcode::And && (constant == 0 || constant == ones)) return node.args[constant == 0 ? 2 : 1];
  if (form.opcode == Opcode::Or && constant == ones) return node.args[2];
  return std::nullopt;
}

}  // namespace

std::optional<Arg> folded_value(const Node& node) {
  const Form& form = *node.form;
  if (node.args.size() < 2 || !std::ranges::all_of(node.args, &Arg::plain)) return std::nullopt;
  const unsigned width = node.args[0].width;
  std::optional<Arg> value;
  if (node.is(Opcode::Mov, 2) && (node.args[1].is_register() || node.args[1].is_immediate())) {
    value = node.args[1];
  } else if (node.is(Opcode::Selp, 4) && node.args[3].is_immediate()) {
    value = node.args[node.args[3].bits != 0 ? 1 : 2];
  } else if (!form.is_integer() && form.type != Type::Pred) {
    return std::nullopt;
  } else if (std::all_of(node.args.begin() + 1, node.args.end(), [](const Arg& arg) { return arg.is_immediate(); })) {
    if (const auto bits = evaluated(node)) value = immediate(*bits, width);
  } else if (node.is(form.opcode, 3) && node.args[2].is_immediate()) {
    value = identity(node);
  }
  if (value && value->is_immediate() && width <= 64) return immediate(value->bits, width);
  return value && value->is_register() && value->width == width ? value : std::nullopt;
}

}  // namespace warpsight::lower
