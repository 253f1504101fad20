#include "engine/lower/passes/folding.h"

#include <algorithm>

#include "engine/lower/ir/words.h"

namespace warpsight::lower {
namespace {

std::uint64_t extended(const Arg& arg, unsigned bits, bool is_signed) {
  return is_signed ? static_cast<std::uint64_t>(sign_extended(arg.bits, bits)) : truncated(arg.bits, bits);
}

std::optional<std::uint64_t> compared(const Form& form, std::uint64_t a, std::uint64_t b) {
  const bool less = form.is_signed() ? static_cast<std::int64_t>(a) < static_cast<std::int64_t>(b) : a < b;
  if (form.has("eq") || form.has("ne")) return (a == b) == form.has("eq");
  if (form.has("lt") || form.has("ge")) return less == form.has("lt");
  if (form.has("le") || form.has("gt")) return (less || a == b) == form.has("le");
  return std::nullopt;
}

bool is_low_product(const Form& form) { return form.bare(1) && (form.has("lo") || form.has("wide")); }

/// For a node on integers whose sources are all constants.
std::optional<std::uint64_t> evaluated(const Node& node) {
  const Form& form = *node.form;
  const auto source = [&](std::size_t at) { return extended(node.args[at], form.bits, form.is_signed()); };
  if (node.is("cvt", 2) && form.bare(1) && form.source_type.size() <= 3 && form.source_type[0] != 'f') {
    const Arg value = immediate(extended(node.args[1], form.source_bits, form.source_type[0] == 's'), 64);
    return extended(value, form.bits, form.is_signed());
  }
  if (node.is("mul", 3) && is_low_product(form)) return source(1) * source(2);
  if (node.is("mad", 4) && is_low_product(form)) return source(1) * source(2) + node.args[3].bits;
  if (node.is("setp", 3) && form.bare(1)) return compared(form, source(1), source(2));
  if (!form.bare()) return std::nullopt;
  if (node.is("not", 2)) return ~source(1);
  if (node.is("neg", 2)) return -source(1);
  if (node.is("add", 3)) return source(1) + source(2);
  if (node.is("sub", 3)) return source(1) - source(2);
  if (node.is("and", 3)) return source(1) & source(2);
  if (node.is("or", 3)) return source(1) | source(2);
  if (node.is("xor", 3)) return source(1) ^ source(2);
  if (node.args.size() != 3 || node.args[2].bits >= form.bits) return std::nullopt;
  if (node.is("shl", 3)) return source(1) << node.args[2].bits;
  if (!node.is("shr", 3)) return std::nullopt;
  return form.is_signed() ? static_cast<std::uint64_t>(static_cast<std::int64_t>(source(1)) >> node.args[2].bits)
                          : source(1) >> node.args[2].bits;
}

/// For `a OP constant`.
std::optional<Arg> identity(const Node& node) {
  const Form& form = *node.form;
  const std::uint64_t constant = truncated(node.args[2].bits, form.bits),
                      ones = truncated(~std::uint64_t{0}, form.bits);
  if (form.name == "mul" && form.has("lo") && form.bare(1) && constant <= 1) return node.args[constant == 1 ? 1 : 2];
  if (!form.bare()) return std::nullopt;
  if (among(form.name, "add sub or xor shl shr") && node.args[2].bits == 0) return node.args[1];
  if (form.name == "and" && (constant == 0 || constant == ones)) return node.args[constant == 0 ? 2 : 1];
  if (form.name == "or" && constant == ones) return node.args[2];
  return std::nullopt;
}

}  // namespace

std::optional<Arg> folded_value(const Node& node) {
  const Form& form = *node.form;
  if (node.args.size() < 2 || !std::ranges::all_of(node.args, &Arg::plain)) return std::nullopt;
  const unsigned width = node.args[0].width;
  std::optional<Arg> value;
  if (node.is("mov", 2) && (node.args[1].is_register() || node.args[1].is_immediate())) {
    value = node.args[1];
  } else if (node.is("selp", 4) && node.args[3].is_immediate()) {
    value = node.args[node.args[3].bits != 0 ? 1 : 2];
  } else if (!form.is_integer() && form.type != "pred") {
    return std::nullopt;
  } else if (std::all_of(node.args.begin() + 1, node.args.end(), [](const Arg& arg) { return arg.is_immediate(); })) {
    if (const auto bits = evaluated(node)) value = immediate(*bits, width);
  } else if (node.is(form.name, 3) && node.args[2].is_immediate()) {
    value = identity(node);
  }
  if (value && value->is_immediate() && width <= 64) return immediate(value->bits, width);
  return value && value->is_register() && value->width == width ? value : std::nullopt;
}

}  // namespace warpsight::lower
