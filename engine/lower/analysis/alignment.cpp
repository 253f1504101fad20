#include "engine/lower/analysis/alignment.h"

#include <algorithm>
#include <bit>

namespace warpsight::lower {
namespace {

constexpr unsigned tracked_bits = 4;

}  // namespace

Alignment::Alignment(const Routine& routine, const Graph& graph)
    : tables_(*routine.tables), registers_(routine.registers.size(), {.reached = false}) {
  for (bool changed = true; changed;) {
    changed = false;
    for (const BlockId id : graph.order) {
      for (const Node& node : routine.blocks[id].nodes) {
        for (const Arg& arg : node.args) {
          if (!arg.is_written()) continue;
          LowBits found = result_of(node);
          LowBits& kept = registers_[arg.index];
          if (!found.reached) continue;
          if (kept.reached) {
            found.known =
                std::min({found.known, kept.known, static_cast<unsigned>(std::countr_zero(found.value ^ kept.value))});
          }
          found.value &= (1U << found.known) - 1;
          changed |= found != kept;
          kept = found;
        }
      }
    }
  }
}

bool Alignment::is_multiple(const Arg& address, unsigned bytes) const {
  const LowBits low = of(address);
  return low.reached && 1U << low.known >= bytes && low.value % bytes == 0;
}

Alignment::LowBits Alignment::of(const Arg& arg) const {
  const auto offset = static_cast<unsigned>(arg.bits);
  if (!arg.plain()) return {};
  if (arg.is_immediate()) return {tracked_bits, offset};
  if (arg.kind == Arg::Kind::Shared) return {tracked_bits, tables_.shared[arg.index].offset + offset};
  if (!arg.is_register()) return {};
  LowBits low = registers_[arg.index];
  low.value += offset;
  return low;
}

Alignment::LowBits Alignment::result_of(const Node& node) const {
  const Form& form = *node.form;
  if (form.effect != Effect::None || !form.is_integer() || form.has(Modifier::Sat) || form.has(Modifier::Hi)) return {};
  if (std::any_of(node.args.begin() + 1, node.args.end(), [&](const Arg& arg) { return !of(arg).reached; })) {
    return {.reached = false};
  }
  if (node.is(Opcode::Mov, 2) || (node.is(Opcode::Cvt, 2) && form.bare(1) && is_scalar_integer(form.source_type))) {
    return of(node.args[1]);
  }
  if (node.args.size() < 3) return {};
  const auto zeros = [](const LowBits& low) {
    return std::min(low.known, static_cast<unsigned>(std::countr_zero(low.value)));
  };
  const auto sum = [](const LowBits& x, const LowBits& y) {
    return LowBits{std::min(x.known, y.known), x.value + y.value};
  };
  const auto product = [&](const LowBits& x, const LowBits& y) {
    return LowBits{std::min({x.known + zeros(y), y.known + zeros(x), tracked_bits}), x.value * y.value};
  };
  const LowBits a = of(node.args[1]), b = of(node.args[2]);
  const unsigned both = std::min(a.known, b.known);
  if (node.is(Opcode::Add, 3)) return sum(a, b);
  if (node.is(Opcode::Sub, 3)) return sum(a, {b.known, -b.value});
  if (node.is(Opcode::Mul, 3)) return product(a, b);
  if (node.is(Opcode::Mad, 4)) return sum(product(a, b), of(node.args[3]));
  if (node.is(Opcode::Shl, 3) && node.args[2].is_immediate()) {
    return product(a, {tracked_bits, 1U << std::min<std::uint64_t>(node.args[2].bits, tracked_bits)});
  }
  if (node.is(Opcode::And, 3)) return {std::max({zeros(a), zeros(b), both}), a.value & b.value};
  if (node.is(Opcode::Or, 3)) return {both, a.value | b.value};
  if (node.is(Opcode::Xor, 3)) return {both, a.value ^ b.value};
  return {};
}

}  // namespace warpsight::lower
