#pragma once

#include <vector>

#include "engine/lower/ir/ir.h"

namespace warpsight::lower {

/// Where each stable register is written, and how often each register is read. It lasts while nodes are only changed
/// or removed in place, and such changes go through `replace`.
class Values {
 public:
  explicit Values(Routine& routine);

  /// The node that writes `arg`, if `arg` is a stable register.
  Node* writer(const Arg& arg) const;
  /// The same, but only if the node could be repeated wherever `arg` is read: it is pure and reads only stable values.
  Node* formula(const Arg& arg) const;
  BlockId block_of(const Arg& arg) const { return blocks_[arg.index]; }
  unsigned reads(const Arg& arg) const { return reads_[arg.index]; }

  /// Puts `with` in place of `node`, and removes the pure nodes that only `node` needed.
  void replace(Node& node, Node with);

 private:
  void count(const Node& node, int change);

  Routine& routine_;
  std::vector<Node*> writers_;
  std::vector<BlockId> blocks_;
  std::vector<unsigned> reads_;
};

}  // namespace warpsight::lower
