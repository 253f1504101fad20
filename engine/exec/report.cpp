#include "engine/exec/report.h"

#include <algorithm>

namespace warpsight::exec {

Report* ReportList::add(const Report::Key& key) {
  const auto like = std::ranges::find_if(
      items, [&](const Report& report) { return report.key.instruction == key.instruction && report.key == key; });
  if (like == items.end()) return &items.emplace_back(Report{key});
  ++like->count;
  return nullptr;
}

void ReportList::absorb(ReportList& later) {
  for (Report& report : later.items) {
    const auto like = std::ranges::find(items, report.key, &Report::key);
    if (like == items.end()) {
      items.push_back(std::move(report));
    } else {
      like->count += report.count;
    }
  }
  later.items.clear();
}

}  // namespace warpsight::exec
