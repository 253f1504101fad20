// Interference is by value (Boissinot et al., "Revisiting Out-of-SSA Translation"): two registers that are live at once
// may still be one, as long as one is a copy of the other there.

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "engine/lower/analysis/liveness.h"
#include "engine/lower/passes/passes.h"

namespace warpsight::lower {
namespace {

/// A register holds `value` from just after the node `from` until the node `to` has read it.
struct Stretch {
  std::uint32_t from = 0, to = 0, value = 0;
};

/// Disjoint stretches, by their start.
using Stretches = std::map<std::uint32_t, Stretch>;

/// The barrier after which a block only computes, if it has one.
const Node* closing_barrier(const std::vector<Node>& nodes) {
  const auto last = std::find_if(nodes.rbegin(), nodes.rend(), [](const Node& node) {
    return !node.is_pure() && node.form->effect != Effect::Control;
  });
  return last != nodes.rend() && last->form->is_barrier() ? &*last : nullptr;
}

/// Moves each value that is carried to the next block down to its first reader. What it replaces is then more often
/// dead, as with a pointer that is stepped before its last use.
void delay_carried_values(Routine& routine) {
  std::vector<std::uint32_t> carried_from(routine.registers.size(), absent), held_at(routine.registers.size(), absent);
  for (BlockId id = 0; id < routine.blocks.size(); ++id) {
    std::vector<Node> old = std::move(routine.blocks[id].nodes), nodes;
    for (const Node& node : old) {
      if (node.is_copy() && !routine.is_stable(node.args[0])) carried_from[node.args[1].index] = id;
    }
    std::vector<Reg> held;
    const auto release = [&](Reg reg) {
      if (held_at[reg] != absent) nodes.push_back(std::move(old[std::exchange(held_at[reg], absent)]));
    };
    const Node* const barrier = closing_barrier(old);
    for (std::uint32_t at = 0; at < old.size(); ++at) {
      Node& node = old[at];
      // All of them come before the first value is handed on, and before a barrier that the assembler would leave last.
      if (&node == barrier || (node.is_copy() && held_at[node.args[1].index] != absent)) {
        for (const Reg reg : std::exchange(held, {})) release(reg);
      }
      bool may_wait = node.is_pure() && std::ranges::count_if(node.args, &Arg::is_written) == 1 &&
                      node.args[0].is_written() && carried_from[node.args[0].index] == id;
      node.each_arg([&](const Arg& arg) {
        may_wait &= routine.is_stable(arg);
        if (arg.is_read()) release(arg.index);
      });
      if (may_wait) {
        held_at[held.emplace_back(node.args[0].index)] = at;
      } else {
        nodes.push_back(std::move(node));
      }
    }
    routine.blocks[id].nodes = std::move(nodes);
  }
}

class Coalescer {
 public:
  explicit Coalescer(Routine& routine)
      : routine_(routine),
        graph_(routine),
        stretches_(routine.registers.size()),
        open_(routine.registers.size()),
        leaders_(routine.registers.size()) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
    is_copied_.resize(routine.registers.size());
    for (BlockId id = 0; id < routine.blocks.size(); ++id) {
      for (const Node& node : routine.blocks[id].nodes) {
        if (!node.is_copy()) continue;
        copies_.push_back({node.args[0].index, node.args[1].index, graph_.depth[id]});
        is_copied_[node.args[0].index] = is_copied_[node.args[1].index] = true;
      }
    }
    const Liveness liveness{routine, graph_};
    for (const BlockId id : graph_.order) measure(id, liveness);
  }

  void run() {
    std::ranges::stable_sort(copies_, std::greater{}, &Copy::depth);
    for (const Copy& copy : copies_) join(leader(copy.to), leader(copy.from));
    for (Block& block : routine_.blocks) {
      std::map<Reg, std::uint64_t> constants;
      for (Node& node : block.nodes) {
        node.each_arg([&](Arg& arg) {
          if (arg.is_register()) arg.index = leader(arg.index);
        });
        if ((node.is_copy() && node.args[0].index == node.args[1].index) || repeats_constant(node, constants))
          node.remove();
      }
    }
    for (RegisterInfo& info : routine_.registers) info.stable = false;
    routine_.sweep();
  }

 private:
  struct Copy {
    Reg to, from;
    std::uint32_t depth;
  };

  static bool sets_constant(const Node& node) {
    return node.is(Opcode::Mov, 2) && !node.guarded() && node.args[0].is_register() && node.args[1].is_immediate() &&
           node.args[1].plain();
  }

  static bool repeats_constant(const Node& node, std::map<Reg, std::uint64_t>& constants) {
    if (sets_constant(node)) {
      const auto [entry, is_new] = constants.try_emplace(node.args[0].index);
      return std::exchange(entry->second, node.args[1].bits) == node.args[1].bits && !is_new;
    }
    for (const Arg& arg : node.args) {
      if (arg.is_written()) constants.erase(arg.index);
    }
    return false;
  }

  void close(Reg reg) {
    Stretch& stretch = open_[reg];
    if (stretch.to > stretch.from && is_copied_[reg]) stretches_[reg][stretch.from] = stretch;
    stretch.from = stretch.to;
  }

  void measure(BlockId id, const Liveness& liveness) {
    std::vector<Reg> touched = liveness.in[id];
    ++clock_;
    for (const Reg reg : touched) {
      open_[reg] = {clock_, clock_, routine_.registers[reg].stable ? open_[reg].value : ++values_};
    }
    for (const Node& node : routine_.blocks[id].nodes) {
      ++clock_;
      node.each_arg([&](const Arg& arg) {
        if (arg.is_read() || (arg.is_written() && !node.overwrites(arg))) open_[arg.index].to = clock_;
      });
      for (const Arg& arg : node.args) {
        if (!arg.is_written()) continue;
        const std::uint32_t value = value_of(node);
        close(arg.index);
        open_[arg.index] = {clock_, clock_ + 1, value};
        touched.push_back(arg.index);
      }
    }
    ++clock_;
    for (const Reg reg : liveness.out[id]) open_[reg].to = clock_;
    for (const Reg reg : touched) close(reg);
  }

  std::uint32_t value_of(const Node& node) {
    if (node.is_copy()) return open_[node.args[1].index].value;
    if (!sets_constant(node)) return ++values_;
    return constants_.try_emplace(node.args[1].bits, ++values_).first->second;
  }

  /// The first of `stretches` that ends after `time`.
  static Stretches::iterator first_after(Stretches& stretches, std::uint32_t time) {
    const auto found = stretches.upper_bound(time);
    return found != stretches.begin() && std::prev(found)->second.to > time ? std::prev(found) : found;
  }

  void join(Reg small, Reg large) {
    if (small == large) return;
    if (stretches_[small].size() > stretches_[large].size()) std::swap(small, large);
    Stretches& all = stretches_[large];
    for (const auto& [from, stretch] : stretches_[small]) {
      for (auto other = first_after(all, from); other != all.end() && other->first < stretch.to; ++other) {
        if (other->second.value != stretch.value) return;
      }
    }
    for (auto [from, stretch] : stretches_[small]) {
      for (auto other = first_after(all, from); other != all.end() && other->first < stretch.to;
           other = all.erase(other)) {
        stretch = {std::min(stretch.from, other->first), std::max(stretch.to, other->second.to), stretch.value};
      }
      all[stretch.from] = stretch;
    }
    stretches_[small].clear();
    leaders_[small] = large;
  }

  Reg leader(Reg reg) {
    while (leaders_[reg] != reg) reg = leaders_[reg] = leaders_[leaders_[reg]];
    return reg;
  }

  Routine& routine_;
  const Graph graph_;
  std::vector<Copy> copies_;
  std::vector<bool> is_copied_;
  std::vector<Stretches> stretches_;
  std::vector<Stretch> open_;
  std::vector<Reg> leaders_;
  std::map<std::uint64_t, std::uint32_t> constants_;
  std::uint32_t clock_ = 0, values_ = 0;
};

}  // namespace

void coalesce_copies(Routine& routine) {
  if (routine.tables->options.optimize) delay_carried_values(routine);
  Coalescer{routine}.run();
}

}  // namespace warpsight::lower
