#include "engine/lower/analysis/values.h"

#include <algorithm>

namespace warpsight::lower {

Values::Values(Routine& routine)
    : routine_(routine),
      writers_(routine.registers.size()),
      blocks_(routine.registers.size(), absent),
      reads_(routine.registers.size()) {
  for (BlockId id = 0; id < routine.blocks.size(); ++id) {
    for (Node& node : routine.blocks[id].nodes) {
      count(node, 1);
      for (const Arg& arg : node.args) {
        if (!arg.is_written() || !routine.registers[arg.index].stable) continue;
        writers_[arg.index] = &node;
        blocks_[arg.index] = id;
      }
    }
  }
}

void Values::count(const Node& node, int change) {
  node.each_arg([&](const Arg& arg) {
    if (arg.is_read()) reads_[arg.index] += static_cast<unsigned>(change);
  });
}

Node* Values::writer(const Arg& arg) const {
  Node* node = arg.is_register() ? writers_[arg.index] : nullptr;
  return node && !node->removed() ? node : nullptr;
}

Node* Values::formula(const Arg& arg) const {
  Node* node = writer(arg);
  if (!node || !node->is_pure()) return nullptr;
  bool stable = true;
  node->each_arg([&](const Arg& source) { stable &= routine_.is_stable(source); });
  return stable ? node : nullptr;
}

void Values::replace(Node& node, Node with) {
  count(with, 1);
  std::swap(node, with);
  std::vector<Node> dropped;
  dropped.push_back(std::move(with));
  while (!dropped.empty()) {
    const Node old = std::move(dropped.back());
    dropped.pop_back();
    count(old, -1);
    old.each_arg([&](const Arg& arg) {
      Node* source = arg.is_read() && reads(arg) == 0 ? writer(arg) : nullptr;
      const auto is_needed = [&](const Arg& result) { return result.is_written() && reads(result) != 0; };
      if (!source || !source->is_pure() || std::ranges::any_of(source->args, is_needed)) return;
      dropped.push_back(std::move(*source));
      source->remove();
    });
  }
}

}  // namespace warpsight::lower
