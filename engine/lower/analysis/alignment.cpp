#include "engine/lower/analysis/alignment.h"

#include <algorithm>
#include <bit>

namespace warpsight::lower {
namespace {

constexpr unsigned tracked_bits = 4;

unsigned low_zeros(std::uint64_t value) {
  return std::min(static_cast<unsigned>(std::countr_zero(value)), tracked_bits);
}

}  // namespace

Alignment::Alignment(const Routine& routine, const Graph& graph)
    : tables_(*routine.tables), zeros_(routine.registers.size(), tracked_bits) {
  for (bool changed = true; changed;) {
    changed = false;
    for (const BlockId id : graph.order) {
      for (const Node& node : routine.blocks[id].nodes) {
        for (const Arg& arg : node.args) {
          if (!arg.is_written()) continue;
          const unsigned found = zeros_of_result(node);
          changed |= found < zeros_[arg.index];
          zeros_[arg.index] = std::min(zeros_[arg.index], found);
        }
      }
    }
  }
}

bool Alignment::is_multiple(const Arg& address, unsigned bytes) const { return 1U << zeros_of(address) >= bytes; }

unsigned Alignment::zeros_of(const Arg& arg) const {
  if (!arg.plain()) return 0;
  if (arg.is_immediate() || arg.kind == Arg::Kind::Frame || arg.kind == Arg::Kind::Symbol) return low_zeros(arg.bits);
  if (arg.kind == Arg::Kind::Shared) return low_zeros(tables_.shared[arg.index].offset + arg.bits);
  return arg.is_register() ? std::min(zeros_[arg.index], low_zeros(arg.bits)) : 0;
}

unsigned Alignment::zeros_of_result(const Node& node) const {
  const Form& form = *node.form;
  if (form.effect != Effect::None || !form.is_integer() || form.has(Modifier::Sat) || form.has(Modifier::Hi)) return 0;
  if (node.is(Opcode::Mov, 2) || (node.is(Opcode::Cvt, 2) && form.bare(1) && is_scalar_integer(form.source_type))) {
    return zeros_of(node.args[1]);
  }
  if (node.args.size() < 3) return 0;
  const unsigned a = zeros_of(node.args[1]), b = zeros_of(node.args[2]), product = std::min(a + b, tracked_bits);
  if (node.is(Opcode::Mul, 3)) return product;
  if (node.is(Opcode::Mad, 4)) return std::min(product, zeros_of(node.args[3]));
  if (node.is(Opcode::Shl, 3) && node.args[2].is_immediate())
    return static_cast<unsigned>(std::min<std::uint64_t>(a + truncated(node.args[2].bits, 32), tracked_bits));
  if (node.is(Opcode::And, 3)) return std::max(a, b);
  const bool combines = among(form.opcode, {Opcode::Add, Opcode::Sub, Opcode::Or, Opcode::Xor});
  return combines && node.is(form.opcode, 3) ? std::min(a, b) : 0;
}

}  // namespace warpsight::lower
