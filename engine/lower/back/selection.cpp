#include <algorithm>
#include <unordered_map>
#include <utility>

#include "engine/lower/back/back.h"
#include "engine/lower/ir/words.h"

namespace warpsight::lower {
namespace {

/// One machine instruction of a recipe.
struct Part {
  explicit Part(std::string_view text)
      : marks(text.substr(0, text.find_first_not_of("^~*?@<=+"))), opcode(text.substr(marks.size())) {}

  bool has(char mark) const { return marks.find(mark) != std::string_view::npos; }

  std::string_view marks, opcode;
};

/// Expands the recipes of one block. A 64-bit result is computed whole by its last instruction, so a register of its
/// own says when the low half is ready.
class Expander {
 public:
  explicit Expander(Routine& routine) : routine_(routine) {}

  void add(Node node) {
    const std::string_view recipe = node.machine;
    std::vector<Reg> results;
    for (const Arg& arg : node.args) {
      if (arg.is_written() && arg.width == 64) results.push_back(arg.index);
    }
    low_ = {};
    if (recipe.find(' ') != std::string_view::npos) {
      expand(std::move(node), split(recipe, ' '));
    } else {
      if (node.form->effect != Effect::Control) add_hidden(node, late_halves(node));
      nodes.push_back(std::move(node));
    }
    for (const Reg reg : results) low_halves_.erase(reg);
    if (!low_.reg.is_register() || results.size() != 1) return;
    routine_.registers[low_.reg.index].low_half_of = results[0];
    low_halves_[results[0]] = low_;
  }

  std::vector<Node> nodes;

 private:
  struct LowHalf {
    Arg reg;
    bool may_be_late = false;  ///< The high half does not wait for it.
  };

  static void add_hidden(Node& node, const std::vector<Arg>& sources) {
    for (const Arg& arg : sources) node.await(arg);
  }

  std::vector<Arg> late_halves(const Node& node) const {
    std::vector<Arg> halves;
    node.each_arg([&](const Arg& arg) {
      const auto half = arg.is_read() && arg.width == 64 ? low_halves_.find(arg.index) : low_halves_.end();
      if (half != low_halves_.end() && half->second.may_be_late) halves.push_back(half->second.reg);
    });
    return halves;
  }

  void expand(Node node, const std::vector<std::string_view>& parts) {
    std::vector<Arg> sources = late_halves(node), low_sources, pending;
    Arg comparison;
    node.each_arg([&](const Arg& arg) {
      if (!arg.is_read() || &arg == &node.guard) return;
      sources.push_back(routine_.read(arg.index));
      const auto half = low_halves_.find(arg.index);
      low_sources.push_back(half == low_halves_.end() ? sources.back() : half->second.reg);
    });
    const auto drop = [&](const Arg& gone) {
      std::erase_if(pending, [&](const Arg& arg) { return gone.is_register() && arg.index == gone.index; });
    };
    const std::uint32_t origin = node.origin;
    bool computed = false;
    for (std::size_t at = 0; at < parts.size(); ++at) {
      const Part part{parts[at]};
      if (!computed && (part.has('*') || at + 1 == parts.size())) {
        computed = true;
        low_.may_be_late = part.has('^') || part.has('+');
        if (low_.may_be_late) drop(low_.reg);
        if (part.has('+')) pending.assign(nodes.back().args.begin() + 1, nodes.back().args.end());
        Node& result = nodes.emplace_back(std::exchange(node, {}));
        std::vector<Arg> results;
        for (const Arg& arg : result.args) {
          if (arg.is_written()) results.push_back(routine_.read(arg.index));
        }
        add_hidden(result, std::exchange(pending, results));
      } else if (part.has('~') || part.has('?')) {
        nodes.push_back(routine_.make("delay", {}, origin));
        if (part.has('?')) nodes.back().guard = comparison;
      } else {
        const bool starts_chain = part.has('^') || pending.empty();
        if (part.has('@')) drop(comparison);
        std::vector<Arg> args = part.has('<') ? low_sources : starts_chain ? sources : std::exchange(pending, {});
        const bool compares = part.opcode.ends_with("SETP") || part.opcode == "FCHK";
        pending.push_back(routine_.add_register(compares ? 1 : 32, false));
        args.insert(args.begin(), pending.back());
        Node& step = nodes.emplace_back(routine_.make("delay", std::move(args), origin));
        if (part.has('@')) step.guard = comparison;
        step.args[0].fresh = step.guarded();
        if (compares) comparison = pending.back();
        if (part.has('=')) low_.reg = pending.back();
      }
      nodes.back().machine = routine_.tables->keep(part.opcode);
    }
  }

  Routine& routine_;
  std::unordered_map<Reg, LowHalf> low_halves_;
  LowHalf low_;  ///< Of the node in hand.
};

}  // namespace

void select_instructions(Routine& routine) {
  for (Block& block : routine.blocks) {
    Expander expander{routine};
    expander.nodes.reserve(block.nodes.size());
    for (Node& node : block.nodes) {
      if (node.machine.empty() && node.form->opcode != Opcode::Undefined) {
        node.machine = routine.tables->keep(machine_recipe(node, *routine.tables));
      }
      expander.add(std::move(node));
    }
    block.nodes = std::move(expander.nodes);
  }
}

}  // namespace warpsight::lower
