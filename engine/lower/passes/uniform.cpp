// A value can be in a uniform register if a uniform instruction computes it and every reader has room for it. All
// candidates are assumed to be at first, so that a loop's counter can be. What leads up to an operand that has to be
// uniform is *pinned* there, and is copied for the readers that have no room.

#include <algorithm>
#include <map>
#include <utility>

#include "engine/lower/analysis/divergence.h"
#include "engine/lower/passes/passes.h"

namespace warpsight::lower {
namespace {

/// Empty if the uniform datapath lacks it.
std::string_view uniform_opcode(const Node& node) {
  const std::string_view unit = node.unit();
  if (node.guarded() || node.args.empty() || among(node.form->opcode, {Opcode::Div, Opcode::Rem})) return "";
  if (unit == "LDC" && node.machine != "LDC.128") return node.machine == "LDC.64" ? "ULDC.64" : "ULDC";
  if (node.form->effect != Effect::None) return "";
  if (unit == "MOV" || node.machine == "IMAD.MOV") return "UMOV";
  if (node.machine == "IMAD.SHL") return "USHF";
  constexpr std::pair<std::string_view, std::string_view> twins[] = {
      {"IADD3", "UIADD3"}, {"IMAD", "UIMAD"},   {"LEA", "ULEA"}, {"LOP3", "ULOP3"}, {"SHF", "USHF"},
      {"S2R", "S2UR"},     {"ISETP", "UISETP"}, {"SEL", "USEL"}, {"SGXT", "USGXT"}, {"R2UR", "R2UR"}};
  const auto* twin = std::ranges::find_if(twins, [&](const auto& entry) { return entry.first == unit; });
  return twin == std::end(twins) ? "" : twin->second;
}

/// Visits the sources that the machine reads only from uniform registers: all that describes a bulk copy, and a
/// `wgmma`'s descriptors.
template <class Visit>
void each_uniform_operand(Node& node, Visit visit) {
  if (!node.form->accumulates && !node.form->has(Modifier::Bulk)) return;
  for (Step& step : node.absorbed) {
    for (Arg& arg : step.args) {
      if (arg.is_read() && (step.form->source_bits == 64 || step.form->bits == 64)) visit(arg);
    }
  }
  for (Arg& arg : node.args) {
    if (arg.is_read() && arg.operand != Arg::hidden && arg.form != Operand::Form::Vector) visit(arg);
  }
}

class UniformChooser {
 public:
  explicit UniformChooser(Routine& routine)
      : routine_(routine), graph_(routine), divergence_(routine, graph_, Liveness{routine, graph_}) {}

  void run() {
    survey();
    const bool has_pinned = pin();
    if (has_pinned) survey();
    for (Reg reg = 0; reg < routine_.registers.size(); ++reg) routine_.registers[reg].uniform = !is_varying(reg);
    for (BlockId id = 0; id < routine_.blocks.size(); ++id) {
      for (Node& node : routine_.blocks[id].nodes) {
        node.uniform = is_capable(node, id);
        work_.push_back(&node);
      }
    }
    while (!work_.empty()) {
      Node& node = *work_.back();
      work_.pop_back();
      check(node);
    }
    for (Reg reg = 0; reg < routine_.registers.size(); ++reg) routine_.registers[reg].uniform = is_uniform(reg);
    for (Block& block : routine_.blocks) finish(block, has_pinned);
  }

 private:
  struct Place {
    Node* node;
    BlockId block;
  };

  Reg whole(Reg reg) const {
    const Reg owner = routine_.registers[reg].low_half_of;
    return owner == absent ? reg : owner;
  }
  bool is_uniform(Reg reg) const { return routine_.registers[whole(reg)].uniform; }
  bool is_varying(Reg reg) const { return reg < divergence_.varying.size() && divergence_.varying[reg]; }
  bool is_pinned(Reg reg) const { return whole(reg) < pinned_.size() && pinned_[whole(reg)]; }

  /// One register serves the whole warp, so lanes that are elsewhere would overwrite it. An elected lane has none.
  bool is_capable(const Node& node, BlockId block) const {
    if (uniform_opcode(node).empty()) return false;
    return !divergence_.partial[block] || node.unit() == "LDC" || node.unit() == "R2UR" ||
           (elects_ && node.args[0].is_written() && is_pinned(node.args[0].index));
  }

  void survey() {
    mentions_.assign(routine_.registers.size(), {});
    writers_.assign(routine_.registers.size(), {});
    for (BlockId id = 0; id < routine_.blocks.size(); ++id) {
      for (Node& node : routine_.blocks[id].nodes) {
        node.each_arg([&](const Arg& arg) {
          if (arg.is_register()) mentions_[whole(arg.index)].push_back(&node);
          if (arg.is_written()) writers_[whole(arg.index)].push_back({&node, id});
        });
      }
    }
  }

  /// Works back from the operands that have to be uniform, as far as uniform instructions reach. From there on an
  /// R2UR brings the value over. Returns whether there are any.
  bool pin() {
    pinned_.assign(routine_.registers.size(), false);
    std::vector<std::pair<Node*, Arg*>> reads;
    for (Block& block : routine_.blocks) {
      for (Node& node : block.nodes) each_uniform_operand(node, [&](Arg& arg) { reads.emplace_back(&node, &arg); });
    }
    if (reads.empty()) return false;
    std::map<Reg, Arg> kept_twins;
    std::map<const Node*, std::vector<Node>> before, after;
    while (!reads.empty()) {
      const auto [reader, arg] = reads.back();
      reads.pop_back();
      const Reg reg = whole(arg->index);
      if (is_pinned(reg)) continue;
      const std::vector<Place>& writers = writers_[reg];
      pinned_[reg] = true;
      pinned_[reg] = !is_varying(reg) && std::ranges::all_of(writers, [&](const Place& place) {
        return is_capable(*place.node, place.block) || place.node->form->opcode == Opcode::Undefined;
      });
      if (pinned_[reg]) {
        for (const Place& place : writers) {
          place.node->each_arg([&](Arg& source) {
            if (source.is_read() && place.node->unit() != "R2UR") reads.emplace_back(place.node, &source);
          });
        }
      } else if (is_varying(reg) || writers.size() != 1) {
        arg->index = bring_over(reg, *reader, before[reader]).index;
      } else {
        const auto [twin, is_new] = kept_twins.try_emplace(reg);
        if (is_new) twin->second = bring_over(reg, *writers[0].node, after[writers[0].node]);
        arg->index = twin->second.index;
      }
      arg->width = routine_.registers[arg->index].width;  // It may have named a low half.
    }
    for (Block& block : routine_.blocks) {
      std::vector<Node> nodes;
      for (Node& node : block.nodes) {
        const auto add_copies = [&](auto& copies) {
          if (auto found = copies.extract(&node)) std::ranges::move(found.mapped(), std::back_inserter(nodes));
        };
        add_copies(before);
        nodes.push_back(node);
        add_copies(after);
      }
      block.nodes = std::move(nodes);
    }
    return true;
  }

  Arg bring_over(Reg reg, const Node& near, std::vector<Node>& out) {
    const Arg value = routine_.read(reg), twin = routine_.add_register(value.width, false);
    pinned_.resize(routine_.registers.size(), true);
    if (value.width == 64) out.push_back(routine_.make_delay("R2UR", near.origin));
    out.push_back(routine_.make_copy(twin, value, near.origin));
    out.back().machine = "R2UR";
    return twin;
  }

  void demote(Reg reg) {
    if (std::exchange(routine_.registers[whole(reg)].uniform, false))
      work_.insert(work_.end(), mentions_[whole(reg)].begin(), mentions_[whole(reg)].end());
  }

  /// The uniform sources of an ordinary instruction that it has no room for. One may take the place of the constant,
  /// in arithmetic or in an address of shared or constant memory; a loop's counter has the first claim.
  std::vector<Arg*> excess_sources(Node& node) const {
    std::vector<Arg*> excess, fitting;
    if (node.form->accumulates || node.form->has(Modifier::Bulk)) return excess;
    const bool is_arithmetic = node.form->effect == Effect::None && node.unit() != "S2R";
    const bool on_chip = node.form->space == isa::Space::Shared || node.form->space == isa::Space::Constant;
    const bool has_room =
        node.machine.starts_with("LEA") || node.form->opcode == Opcode::Shl ||
        std::ranges::none_of(node.args, [](const Arg& arg) { return arg.is_immediate() && arg.bits != 0; });
    const auto consider = [&](Arg& arg, bool allowed) {
      if (!arg.is_read() || !is_uniform(arg.index)) return;
      if (arg.operand == Arg::hidden && whole(arg.index) != arg.index) return;
      (allowed && has_room && arg.width > 1 ? fitting : excess).push_back(&arg);
    };
    consider(node.guard, false);
    for (auto arg = node.args.rbegin(); arg != node.args.rend(); ++arg)
      consider(*arg, is_arithmetic || (on_chip && arg->is_address()));
    for (Step& step : node.absorbed) {
      for (Arg& arg : step.args) consider(arg, is_arithmetic || on_chip);
    }
    const auto kept = std::ranges::max_element(fitting, {}, [&](const Arg* arg) {
      const std::vector<Place>& writers = writers_[whole(arg->index)];
      const bool in_loop =
          std::ranges::any_of(writers, [&](const Place& at) { return graph_.loop[at.block] != absent; });
      return std::pair{is_pinned(arg->index), in_loop && writers.size() > 1};
    });
    for (Arg* arg : fitting) {
      if (whole(arg->index) != whole((*kept)->index)) excess.push_back(arg);
    }
    return excess;
  }

  void check(Node& node) {
    const bool brings_over = node.unit() == "R2UR";
    node.each_arg([&](const Arg& arg) {
      node.uniform &= !arg.is_register() || is_uniform(arg.index) || (brings_over && !arg.written);
    });
    if (node.uniform || node.form->opcode == Opcode::Undefined) return;
    for (const Arg& arg : node.args) {
      if (arg.is_written()) demote(arg.index);
    }
    for (const Arg* arg : excess_sources(node)) {
      if (!is_pinned(arg->index)) demote(arg->index);
    }
  }

  void finish(Block& block, bool has_pinned) {
    std::vector<Node> nodes;
    std::map<Reg, Arg> copies;
    for (Node& node : block.nodes) {
      if (node.uniform) node.machine = uniform_opcode(node);
      for (Arg* arg : node.uniform || !has_pinned ? std::vector<Arg*>{} : excess_sources(node)) {
        if (whole(arg->index) != arg->index) continue;
        const auto [copy, is_new] = copies.try_emplace(arg->index);
        if (is_new) {
          const Arg value = routine_.read(arg->index);
          nodes.push_back(
              routine_.make_copy(copy->second = routine_.add_register(value.width, false), value, node.origin));
          nodes.back().machine = value.width == 1 ? "PLOP3" : "MOV";
        }
        arg->index = copy->second.index;
      }
      for (const Arg& arg : node.args) {
        if (arg.is_written()) copies.erase(arg.index);
      }
      nodes.push_back(std::move(node));
    }
    block.nodes = std::move(nodes);
  }

  Routine& routine_;
  const Graph graph_;
  const Divergence divergence_;
  const bool elects_ = routine_.has(Opcode::Elect);
  std::vector<std::vector<Node*>> mentions_;
  std::vector<std::vector<Place>> writers_;
  std::vector<bool> pinned_;
  std::vector<Node*> work_;
};

}  // namespace

void use_uniform_datapath(Routine& routine) {
  constexpr unsigned turing = 75;
  if (routine.tables->options.architecture >= turing) UniformChooser{routine}.run();
}

}  // namespace warpsight::lower
