#include "logformat/analysis/energy.h"

#include <algorithm>
#include <cmath>

namespace warpsight::log {

bool has_energy(const Layout& layout) { return layout.find_metric(energy_metric) != none; }

const std::string& energy_mark(const Layout& layout) { return layout.mark_of(layout.find_metric(energy_metric)); }

double power_limit(const Layout& layout) {
  const std::uint32_t signal = layout.find_signal(power_metric);
  return signal == none || signal < layout.metrics() ? 0 : layout.schema().ratios[signal - layout.metrics()].peak;
}

Energy::Energy(const Layout& layout, const ChipInfo& chip, const Work& work)
    : joules(has_energy(layout) && !work.is_untimed() ? layout.sum(work.counts, energy_metric) : NAN),
      watts(quotient(joules, work.seconds(chip))),
      delay_product(joules * work.seconds(chip)) {}

std::vector<OverLimit> over_power_limit(const Layout& layout, const ChipInfo& chip,
                                        const std::vector<KernelRow>& rows) {
  const double limit = power_limit(layout);
  if (limit == 0) return {};
  std::vector<const KernelRow*> by_start;
  for (const KernelRow& row : rows) {
    if (row.cycles() > 0) by_start.push_back(&row);
  }
  std::ranges::stable_sort(by_start, {}, [](const KernelRow* row) { return row->range.from; });

  const std::uint32_t metric = layout.find_metric(energy_metric);
  std::vector<OverLimit> found;
  for (auto next = by_start.begin(); next != by_start.end();) {
    OverLimit together{.range = (*next)->range};
    double joules = 0, cycles = 0, steady_cycles = 0;
    for (; next != by_start.end() && (*next)->range.from < together.range.to; ++next) {
      const KernelRow& row = **next;
      together.launches.push_back(row.kernel);
      together.range.to = std::max(together.range.to, row.range.to);
      joules += layout.sum(row.counts, metric);
      cycles += row.cycles();
      steady_cycles += row.cycles() * row.slowness;
    }
    together.watts = joules * chip.core_hz / (static_cast<double>(together.range.cycles()) * steady_cycles / cycles);
    if (together.watts > limit) found.push_back(std::move(together));
  }
  return found;
}

}  // namespace warpsight::log
