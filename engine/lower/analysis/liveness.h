#pragma once

#include <algorithm>
#include <vector>

#include "engine/lower/analysis/graph.h"

namespace warpsight::lower {

/// The registers whose value may still be read, at each block's start and end. The lists are sorted.
struct Liveness {
  Liveness(const Routine& routine, const Graph& graph);

  bool live_in(BlockId block, Reg reg) const { return std::ranges::binary_search(in[block], reg); }
  bool live_out(BlockId block, Reg reg) const { return std::ranges::binary_search(out[block], reg); }

  std::vector<std::vector<Reg>> in, out;
};

/// The live registers while walking a block backwards.
class LiveSet {
 public:
  explicit LiveSet(const Routine& routine) : routine_(routine), places_(routine.registers.size(), absent) {}

  void reset(const std::vector<Reg>& live);
  /// From after `node` to before it.
  void step_back(const Node& node);
  bool contains(Reg reg) const { return reg < places_.size() && places_[reg] != absent; }
  const std::vector<Reg>& members() const { return members_; }
  /// How many of the machine's general registers they take.
  unsigned pressure() const { return pressure_; }

 private:
  void insert(Reg reg);
  void erase(Reg reg);

  const Routine& routine_;
  std::vector<std::uint32_t> places_;
  std::vector<Reg> members_;
  unsigned pressure_ = 0;
};

/// How many of the machine's general registers `info` takes.
inline unsigned general_registers(const RegisterInfo& info) {
  return info.width == 1 || info.uniform || info.recomputed || info.low_half_of != absent ? 0 : info.rows();
}

/// The most general registers that are live at once.
unsigned peak_pressure(const Routine& routine, const Liveness& liveness);

/// The stack pointer, and what the real assembler keeps back.
inline constexpr unsigned reserved_registers = 3;

/// By block, the registers that a `setmaxnreg` has given it, or else `otherwise`.
std::vector<unsigned> granted_registers(const Routine& routine, const Graph& graph, unsigned otherwise);

/// By block, the general registers that the assembler is willing to spend on values.
std::vector<unsigned> register_budgets(const Routine& routine, const Graph& graph, const Liveness& liveness,
                                       unsigned register_limit);

}  // namespace warpsight::lower
