#include <algorithm>

#include "engine/lower/passes/passes.h"

namespace warpsight::lower {
namespace {

bool only_gives_results(const Node& node) {
  const bool passes_on =
      std::ranges::any_of(node.args, [](const Arg& arg) { return arg.written && arg.kind == Arg::Kind::Fixed; });
  const bool has_result = !node.args.empty() && node.args[0].written;
  const bool loads =
      node.form->effect == Effect::Load ||
      (node.form->opcode == Opcode::Ld && node.form->has(Modifier::Relaxed) && !node.form->has(Modifier::Mmio));
  return has_result && !passes_on && (node.form->effect == Effect::None || loads);
}

void drop_reply(Node& node, Tables& tables) {
  const Form& form = *node.form;
  if (form.has(Modifier::Cas) || form.has(Modifier::Exch) || form.has(Modifier::Acquire) || form.has(Modifier::AcqRel))
    return;
  node.form = tables.form(form.mnemonic.with_opcode(Opcode::Red));
  std::erase_if(node.args, [](const Arg& arg) { return arg.operand == 0; });
  for (Arg& arg : node.args) --arg.operand;
}

}  // namespace

void remove_dead_code(Routine& routine) {
  struct Write {
    const Node* node;
    std::uint32_t earlier;
  };
  std::vector<Write> writes;
  std::vector<std::uint32_t> latest(routine.registers.size(), absent);
  std::vector<bool> needed(routine.registers.size());
  std::vector<const Node*> work;
  for (const Block& block : routine.blocks) {
    for (const Node& node : block.nodes) {
      if (node.removed()) continue;
      if (!only_gives_results(node)) work.push_back(&node);
      for (const Arg& arg : node.args) {
        if (!arg.is_written()) continue;
        writes.push_back({&node, latest[arg.index]});
        latest[arg.index] = static_cast<std::uint32_t>(writes.size() - 1);
      }
    }
  }
  while (!work.empty()) {
    const Node& node = *work.back();
    work.pop_back();
    node.each_arg([&](const Arg& arg) {
      if (!arg.is_register() || (arg.written && !node.form->accumulates) || needed[arg.index]) return;
      needed[arg.index] = true;
      for (std::uint32_t at = latest[arg.index]; at != absent; at = writes[at].earlier) work.push_back(writes[at].node);
    });
  }

  for (Block& block : routine.blocks) {
    for (Node& node : block.nodes) {
      if (node.removed()) continue;
      if (std::ranges::any_of(node.args, [&](const Arg& arg) { return arg.is_written() && needed[arg.index]; })) {
        // An unread row must not be waited for when it is used again.
        if (!among(node.form->opcode, {Opcode::Ld, Opcode::Shfl})) continue;
        for (Arg& arg : node.args) {
          if (arg.is_written() && !needed[arg.index]) arg.kind = Arg::Kind::None;
        }
      } else if (only_gives_results(node)) {
        node.remove();
      } else if (node.form->opcode == Opcode::Atom) {
        drop_reply(node, *routine.tables);
      }
    }
  }
  routine.sweep();
}

}  // namespace warpsight::lower
