#include <algorithm>

#include "engine/lower/analysis/graph.h"
#include "engine/lower/back/back.h"

namespace warpsight::lower {

CallGraph::CallGraph(const std::vector<Routine>& routines)
    : callees(routines.size()), cycle_of(routines.size(), absent) {
  for (std::size_t caller = 0; caller < routines.size(); ++caller) {
    for (const Block& block : routines[caller].blocks) {
      for (const Node& node : block.nodes) {
        for (const Arg& arg : node.args) {
          if (arg.kind == Arg::Kind::Routine) callees[caller].push_back(arg.index);
        }
      }
    }
  }
  // Kosaraju's algorithm. A function whose calls were all optimized away is in no cycle, and is left out.
  std::vector<bool> seen(routines.size());
  const std::vector<std::uint32_t> order = reverse_postorder(callees, 0, seen);
  const Edges callers = reversed(callees);
  seen.flip();
  for (const std::uint32_t first : order) {
    if (seen[first]) continue;
    cycles.push_back(reverse_postorder(callers, first, seen));
    for (const std::uint32_t member : cycles.back()) cycle_of[member] = static_cast<std::uint32_t>(cycles.size() - 1);
    recursive |= cycles.back().size() > 1 || std::ranges::count(callees[first], first) != 0;
  }
}

std::vector<std::uint32_t> CallGraph::stack_up(const std::vector<std::uint32_t>& sizes, std::uint32_t alignment) const {
  std::vector<std::uint32_t> starts(sizes.size());
  for (const std::vector<std::uint32_t>& cycle : cycles) {
    std::uint32_t start = 0, size = 0;
    for (const std::uint32_t member : cycle) {
      start = std::max(start, starts[member]);
      size = std::max(size, sizes[member]);
    }
    for (const std::uint32_t member : cycle) {
      starts[member] = start;
      for (const std::uint32_t callee : callees[member]) {
        if (cycle_of[callee] != cycle_of[member])
          starts[callee] = std::max(starts[callee], round_up(start + size, alignment));
      }
    }
  }
  return starts;
}

}  // namespace warpsight::lower
