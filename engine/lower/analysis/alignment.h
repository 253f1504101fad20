#pragma once

#include <vector>

#include "engine/lower/analysis/graph.h"

namespace warpsight::lower {

/// How many of the lowest four bits of each integer register are known to be zeros. Like the assembler, it does not
/// see that a register and an offset add up to a multiple if neither is one.
class Alignment {
 public:
  Alignment(const Routine& routine, const Graph& graph);

  /// Whether `address`, with its offset, is always a multiple of `bytes`, which is at most 16.
  bool is_multiple(const Arg& address, unsigned bytes) const;

 private:
  unsigned zeros_of(const Arg& arg) const;
  unsigned zeros_of_result(const Node& node) const;

  const Tables& tables_;
  std::vector<unsigned> zeros_;  ///< By register. All count as aligned at first, so that a loop's pointer can stay so.
};

}  // namespace warpsight::lower
