// Static single assignment (Cytron et al.), with each phi written out as copies through a register of its own.

#include "engine/lower/analysis/liveness.h"
#include "engine/lower/passes/passes.h"

namespace warpsight::lower {
namespace {

class Renamer {
 public:
  explicit Renamer(Routine& routine)
      : routine_(routine), graph_(routine), merges_(routine.blocks.size()), current_(routine.registers.size(), absent) {
    place_merges();
    old_ = std::move(routine.registers);
    routine.registers.clear();
    for (std::vector<Merge>& merges : merges_) {
      for (Merge& merge : merges) merge.carrier = routine.add_register(old_[merge.old].width, false);
    }
  }

  void run() {
    struct Visit {
      BlockId block;
      std::size_t undo_to = absent;
    };
    for (std::vector<Visit> stack{{0}}; !stack.empty();) {
      const Visit visit = stack.back();
      if (visit.undo_to != absent) {
        for (; undo_.size() > visit.undo_to; undo_.pop_back()) current_[undo_.back().first] = undo_.back().second;
        stack.pop_back();
        continue;
      }
      stack.back().undo_to = undo_.size();
      rename(visit.block);
      for (const BlockId child : graph_.dominated[visit.block]) stack.push_back({child});
    }
  }

 private:
  struct Merge {
    Reg old = absent;
    Arg carrier;
  };

  Edges dominance_frontiers() const {
    Edges frontiers(routine_.blocks.size());
    for (BlockId id = 0; id < frontiers.size(); ++id) {
      for (BlockId at : graph_.predecessors[id]) {
        for (; at != graph_.dominator[id] && (frontiers[at].empty() || frontiers[at].back() != id);
             at = graph_.dominator[at]) {
          frontiers[at].push_back(id);
        }
      }
    }
    return frontiers;
  }

  void place_merges() {
    const Liveness liveness{routine_, graph_};
    const Edges frontiers = dominance_frontiers();
    Edges writing(routine_.registers.size());
    for (BlockId id = 0; id < routine_.blocks.size(); ++id) {
      for (const Node& node : routine_.blocks[id].nodes) {
        for (const Arg& arg : node.args) {
          if (arg.is_written() && liveness.live_out(id, arg.index)) writing[arg.index].push_back(id);
        }
      }
    }
    std::vector<Reg> considered(routine_.blocks.size(), absent);
    for (Reg reg = 0; reg < writing.size(); ++reg) {
      for (std::vector<BlockId>& work = writing[reg]; !work.empty();) {
        const BlockId id = work.back();
        work.pop_back();
        for (const BlockId meeting : frontiers[id]) {
          if (considered[meeting] == reg || !liveness.live_in(meeting, reg)) continue;
          considered[meeting] = reg;
          merges_[meeting].push_back({reg});
          work.push_back(meeting);
        }
      }
    }
  }

  void bind(Reg old, Reg value) {
    undo_.emplace_back(old, current_[old]);
    current_[old] = value;
  }

  Arg define(Reg old) {
    const Arg value = routine_.add_register(old_[old].width);
    bind(old, value.index);
    return value;
  }

  void copy_out(const Arg& carrier, Reg old, std::uint32_t origin) {
    nodes_.push_back(current_[old] == absent ? routine_.make("undefined", {carrier}, origin)
                                             : routine_.make_copy(carrier, routine_.read(current_[old]), origin));
  }

  void rename_reads(Node& node) {
    node.each_arg([&](Arg& arg) {
      if (!arg.is_read()) return;
      if (current_[arg.index] == absent) nodes_.push_back(routine_.make("undefined", {define(arg.index)}, node.origin));
      arg.index = current_[arg.index];
    });
  }

  void rename(Node node) {
    rename_reads(node);
    if (node.is_copy()) return bind(node.args[0].index, node.args[1].index);
    const std::uint32_t origin = node.origin;
    std::vector<Merge> partial;
    for (Arg& arg : node.args) {
      if (!arg.is_written()) continue;
      if (!node.guarded() && !node.form->accumulates) {
        arg.index = define(arg.index).index;
        continue;
      }
      partial.push_back({arg.index, routine_.add_register(arg.width, false)});
      copy_out(partial.back().carrier, arg.index, origin);
      arg.index = partial.back().carrier.index;
    }
    nodes_.push_back(std::move(node));
    for (const Merge& merge : partial) nodes_.push_back(routine_.make_copy(define(merge.old), merge.carrier, origin));
  }

  void rename(BlockId id) {
    Block& block = routine_.blocks[id];
    nodes_.clear();
    nodes_.reserve(block.nodes.size());
    const std::uint32_t first_origin = block.nodes.empty() ? block.jump_origin : block.nodes.front().origin;
    const std::uint32_t last_origin = block.nodes.empty() ? block.jump_origin : block.nodes.back().origin;
    for (const Merge& merge : merges_[id])
      nodes_.push_back(routine_.make_copy(define(merge.old), merge.carrier, first_origin));
    Node* last = block.terminator();
    for (Node& node : block.nodes) {
      if (&node != last) rename(std::move(node));
    }
    for (const BlockId next : graph_.successors[id]) {
      for (const Merge& merge : merges_[next]) copy_out(merge.carrier, merge.old, last_origin);
    }
    if (last) rename(std::move(*last));
    block.nodes = std::move(nodes_);
  }

  Routine& routine_;
  const Graph graph_;
  std::vector<std::vector<Merge>> merges_;
  std::vector<RegisterInfo> old_;
  std::vector<Reg> current_;  ///< The new register that holds each old one's value.
  std::vector<std::pair<Reg, Reg>> undo_;
  std::vector<Node> nodes_;
};

}  // namespace

void make_values_stable(Routine& routine) {
  add_loop_exits(routine);
  Renamer{routine}.run();
}

}  // namespace warpsight::lower
