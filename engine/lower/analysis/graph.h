#pragma once

#include <cstdint>
#include <vector>

#include "engine/lower/ir/ir.h"

namespace warpsight::lower {

using Edges = std::vector<std::vector<std::uint32_t>>;

Edges reversed(const Edges& edges);
/// What `root` reaches without passing a vertex that is `seen`, in reverse postorder. Marks them as seen.
std::vector<std::uint32_t> reverse_postorder(const Edges& edges, std::uint32_t root, std::vector<bool>& seen);
/// Sets `parents` to the immediate dominator of each vertex of `order`, a reverse postorder; the root's is itself.
/// Their entries must be `absent`, and `positions` is room to work in. Edges from other vertices are ignored.
void find_dominators(const Edges& incoming, const std::vector<std::uint32_t>& order,
                     std::vector<std::uint32_t>& parents, std::vector<std::uint32_t>& positions);

/// A function's control flow, dominators and natural loops. Every block must be reachable.
class Graph {
 public:
  explicit Graph(const Routine& routine);

  bool dominates(BlockId above, BlockId below) const {
    return entered_[above] <= entered_[below] && entered_[below] < entered_[above] + descendants_[above];
  }
  BlockId common_dominator(BlockId a, BlockId b) const;
  bool is_header(BlockId block) const { return loop[block] == block; }
  /// Whether the loop of `header` contains `block`. Everything is in the loop `absent`.
  bool in_loop(BlockId block, BlockId header) const;

  Edges successors, predecessors, dominated;
  std::vector<BlockId> order;  ///< Reverse postorder.
  std::vector<BlockId> dominator;
  std::vector<BlockId> loop;         ///< The header of each block's innermost loop, or `absent`.
  std::vector<BlockId> outer_loop;   ///< For a header, that of the loop round its own.
  std::vector<std::uint32_t> depth;  ///< In loops.

 private:
  void find_loops();

  std::vector<std::uint32_t> entered_, descendants_;
};

/// Removes empty and unreachable blocks, joins those that always follow one another, turns branches to an `exit` into
/// exits, and numbers the blocks in the order of their ranks.
void tidy(Routine& routine);

/// Makes the dominator of each loop's header a block that leads only there. `tidy` undoes it.
void add_preheaders(Routine& routine);

/// Adds an empty block where a loop falls out to a block that has other ways in, so that what is copied on the way out
/// is not copied on every trip. `tidy` undoes it.
void add_loop_exits(Routine& routine);

}  // namespace warpsight::lower
