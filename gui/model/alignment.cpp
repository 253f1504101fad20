#include "gui/model/alignment.h"

#include <algorithm>
#include <deque>
#include <map>

namespace warpsight::gui {
namespace {

using Knot = std::pair<std::uint64_t, std::uint64_t>;

std::vector<Knot> matching_cycles(const log::Catalog& own, const log::Catalog& baseline) {
  std::vector<Knot> knots;
  const auto pair = [&](const log::Kernel& a, const log::Kernel& b) {
    knots.emplace_back(a.start_cycle, b.start_cycle);
    knots.emplace_back(a.end.end_cycle, b.end.end_cycle);
  };
  std::map<std::string_view, std::deque<const log::Kernel*>> unpaired;
  for (const log::Kernel& kernel : baseline.kernels) unpaired[kernel.name].push_back(&kernel);
  for (const log::Kernel& kernel : own.kernels) {
    auto& namesakes = unpaired[kernel.name];
    if (namesakes.empty()) continue;
    pair(kernel, *namesakes.front());
    namesakes.pop_front();
  }
  if (knots.empty() && own.kernels.size() == baseline.kernels.size()) {
    for (std::size_t index = 0; index < own.kernels.size(); ++index) pair(own.kernels[index], baseline.kernels[index]);
  }
  std::sort(knots.begin(), knots.end());
  // Overlapping kernels may end in another order in the baseline, but time cannot run backwards.
  std::vector<Knot> rising{{0, 0}};
  for (const Knot& knot : knots) {
    if (knot.second >= rising.back().second) rising.push_back(knot);
  }
  return rising;
}

}  // namespace

log::Edges aligned_edges(const log::Catalog& own, const log::Catalog& baseline, const log::Edges& edges) {
  const std::vector<Knot> knots = matching_cycles(own, baseline);
  log::Edges result;
  for (const std::uint64_t edge : edges) {
    const auto next =
        std::partition_point(knots.begin(), knots.end(), [edge](Knot knot) { return knot.first <= edge; });
    const std::uint64_t shifted = next[-1].second + edge - next[-1].first;
    result.push_back(next == knots.end() ? shifted : std::min(shifted, next->second));
  }
  return result;
}

}  // namespace warpsight::gui
