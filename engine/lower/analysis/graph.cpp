#include "engine/lower/analysis/graph.h"

#include <algorithm>

namespace warpsight::lower {

Edges reversed(const Edges& edges) {
  Edges result(edges.size());
  for (std::uint32_t from = 0; from < edges.size(); ++from) {
    for (const std::uint32_t to : edges[from]) result[to].push_back(from);
  }
  return result;
}

std::vector<std::uint32_t> reverse_postorder(const Edges& edges, std::uint32_t root, std::vector<bool>& seen) {
  std::vector<std::uint32_t> order;
  if (seen[root]) return order;
  seen[root] = true;
  // Later successors are visited first, so that the order stays close to that of the text.
  std::vector<std::pair<std::uint32_t, std::size_t>> stack{{root, edges[root].size()}};
  while (!stack.empty()) {
    auto& [vertex, left] = stack.back();
    if (left == 0) {
      order.push_back(vertex);
      stack.pop_back();
    } else if (const std::uint32_t next = edges[vertex][--left]; !seen[next]) {
      seen[next] = true;
      stack.emplace_back(next, edges[next].size());
    }
  }
  std::ranges::reverse(order);
  return order;
}

// Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".
void find_dominators(const Edges& incoming, const std::vector<std::uint32_t>& order,
                     std::vector<std::uint32_t>& parents, std::vector<std::uint32_t>& positions) {
  for (std::uint32_t at = 0; at < order.size(); ++at) positions[order[at]] = at;
  const auto is_member = [&](std::uint32_t vertex) {
    return positions[vertex] < order.size() && order[positions[vertex]] == vertex;
  };
  parents[order.front()] = order.front();
  for (bool changed = true; changed;) {
    changed = false;
    for (std::size_t at = 1; at < order.size(); ++at) {
      std::uint32_t common = absent;
      const std::vector<std::uint32_t>& sources = incoming[order[at]];
      // Last first: of many branches to one place, each is then a short walk from the one before.
      for (auto source = sources.rbegin(); source != sources.rend(); ++source) {
        std::uint32_t other = *source;
        if (!is_member(other) || parents[other] == absent) continue;
        if (common == absent) common = other;
        while (common != other) {
          std::uint32_t& later = positions[common] > positions[other] ? common : other;
          later = parents[later];
        }
      }
      changed |= parents[order[at]] != common;
      parents[order[at]] = common;
    }
  }
}

Graph::Graph(const Routine& routine) {
  const std::size_t count = routine.blocks.size();
  for (const Block& block : routine.blocks) successors.push_back(block.successors());
  predecessors = reversed(successors);
  std::vector<bool> seen(count);
  order = reverse_postorder(successors, 0, seen);
  dominator.assign(count, absent);
  entered_.assign(count, 0);
  find_dominators(predecessors, order, dominator, entered_);

  dominated.resize(count);
  descendants_.assign(count, 1);
  for (std::size_t at = order.size(); at-- > 1;) descendants_[dominator[order[at]]] += descendants_[order[at]];
  for (std::size_t at = 1; at < order.size(); ++at) dominated[dominator[order[at]]].push_back(order[at]);
  for (const BlockId block : order) {
    std::uint32_t next = entered_[block] + 1;
    for (const BlockId child : dominated[block]) {
      entered_[child] = next;
      next += descendants_[child];
    }
  }
  find_loops();
}

void Graph::find_loops() {
  loop.assign(successors.size(), absent);
  outer_loop = loop;
  for (auto header = order.rbegin(); header != order.rend(); ++header) {
    std::vector<BlockId> work;
    for (const BlockId latch : predecessors[*header]) {
      if (dominates(*header, latch)) work.push_back(latch);
    }
    if (!work.empty()) loop[*header] = *header;
    while (!work.empty()) {
      BlockId block = work.back();
      work.pop_back();
      if (loop[block] == absent) {
        loop[block] = *header;
      } else {
        for (block = loop[block]; outer_loop[block] != absent;) block = outer_loop[block];
        if (block == *header) continue;
        outer_loop[block] = *header;
      }
      work.insert(work.end(), predecessors[block].begin(), predecessors[block].end());
    }
  }
  depth.assign(successors.size(), 0);
  for (const BlockId block : order) {
    const BlockId around = is_header(block) ? outer_loop[block] : loop[block];
    depth[block] = (around == absent ? 0 : depth[around]) + (is_header(block) ? 1 : 0);
  }
}

BlockId Graph::common_dominator(BlockId a, BlockId b) const {
  while (!dominates(a, b)) a = dominator[a];
  return a;
}

bool Graph::in_loop(BlockId block, BlockId header) const {
  BlockId around = loop[block];
  while (around != header && around != absent) around = outer_loop[around];
  return around == header;
}

}  // namespace warpsight::lower
