#include <utility>

#include "engine/lower/back/back.h"
#include "engine/lower/ir/words.h"

namespace warpsight::lower {
namespace {

void expand(Routine& routine, Node node, std::string_view recipe, std::vector<Node>& out) {
  std::vector<Arg> sources, pending;
  Arg comparison;
  node.each_arg([&](const Arg& arg) {
    if (arg.is_read() && &arg != &node.guard) sources.push_back(routine.read(arg.index));
  });
  const std::uint32_t origin = node.origin;
  const std::vector<std::string_view> parts = split(recipe, ' ');
  bool computed = false;
  for (std::size_t at = 0; at < parts.size(); ++at) {
    const char mark = parts[at][0];
    const std::string_view opcode = routine.tables->keep(parts[at].substr(parts[at].find_first_not_of("^~*?")));
    if (!computed && (mark == '*' || at + 1 == parts.size())) {
      computed = true;
      Node& result = out.emplace_back(std::exchange(node, {}));
      std::vector<Arg> results;
      for (const Arg& arg : result.args) {
        if (arg.is_written()) results.push_back(routine.read(arg.index));
      }
      for (Arg& arg : std::exchange(pending, results)) {
        arg.operand = Arg::hidden;
        result.args.push_back(arg);
      }
    } else if (mark == '~' || mark == '?') {
      out.push_back(routine.make("delay", {}, origin));
      if (mark == '?') out.back().guard = comparison;
    } else {
      const bool starts_chain = mark == '^' || pending.empty();
      std::vector<Arg> args = starts_chain ? sources : std::exchange(pending, {});
      const bool compares = opcode.ends_with("SETP") || opcode == "FCHK";
      pending.push_back(routine.add_register(compares ? 1 : 32, false));
      if (compares) comparison = pending.back();
      args.insert(args.begin(), pending.back());
      out.push_back(routine.make("delay", std::move(args), origin));
    }
    out.back().machine = opcode;
  }
}

}  // namespace

void select_instructions(Routine& routine) {
  for (Block& block : routine.blocks) {
    std::vector<Node> nodes;
    nodes.reserve(block.nodes.size());
    for (Node& node : block.nodes) {
      if (node.machine.empty() && node.form->opcode != Opcode::Undefined) {
        node.machine = routine.tables->keep(machine_recipe(node, *routine.tables));
      }
      if (const std::string_view recipe = node.machine; recipe.find(' ') != std::string_view::npos) {
        expand(routine, std::move(node), recipe, nodes);
      } else {
        nodes.push_back(std::move(node));
      }
    }
    block.nodes = std::move(nodes);
  }
}

}  // namespace warpsight::lower
