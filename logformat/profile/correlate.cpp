#include "logformat/correlate.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "logformat/tables.h"
#include "support/error.h"
#include "support/text.h"

namespace warpsight::log {
namespace {

struct Simulated {
  std::string name, profiler_name;
  double value = 0;
  bool is_ratio = false;
};

std::vector<Simulated> simulated_values(const Reader& reader, const Kernel& kernel, const KernelRow& row) {
  const Layout& layout = reader.layout();
  std::vector<Simulated> values{
      {"cycles", "gpc__cycles_elapsed.max", static_cast<double>(kernel.cycles())},
      {"active_cycles", "sm__cycles_active.max", static_cast<double>(kernel.end.active_cycles)},
      {"seconds", "gpu__time_duration.sum", row.seconds}};
  for (std::uint32_t index = 0; index < layout.metrics(); ++index) {
    const MetricInfo& metric = layout.schema().metrics[index];
    if (metric.profiler_name.empty() || !metric.categories.empty()) continue;
    values.push_back({metric.name, metric.profiler_name + ".sum", layout.sum(row.counts, index)});
  }
  values.push_back({"sm.active_cycles per SM", "sm__cycles_active.avg",
                    quotient(layout.sum(row.counts, "sm.active_cycles"), reader.catalog().run.chip.sms)});
  values.push_back({"sm.occupancy, %", "sm__warps_active.avg.pct_of_peak_sustained_active", 100 * row.occupancy, true});
  if (const std::uint32_t states = layout.find_metric("sm.warp_states"); states != none) {
    for (const std::string& reason : layout.schema().metrics[states].categories) {
      const double time = layout.sum(row.counts, "sm.warp_states", reason);
      values.push_back({"sm.warp_states." + reason, "smsp__warps_issue_stalled_" + reason + ".sum", time});
      values.push_back({reason + " per issue",
                        "smsp__average_warps_issue_stalled_" + reason + "_per_issue_active.ratio",
                        quotient(time, layout.sum(row.counts, "sm.warp_instructions")), true});
    }
  }
  return values;
}

/// The profiler spells types and template arguments in its own way, so only the function's name is compared.
std::string function_of(const std::string& name) {
  Kernel kernel;
  kernel.name = name;
  const std::string shortened = kernel.short_name();
  return shortened.substr(0, shortened.find('<'));
}

/// The numbers among its template arguments, which both spell alike and which usually tell instances apart.
std::string instance_of(const std::string& name) {
  std::string digits = name.substr(0, name.rfind('>') + 1);
  digits.erase(0, digits.find('<'));
  std::erase_if(digits, [](char letter) { return (letter < '0' || letter > '9') && letter != ','; });
  return digits;
}

}  // namespace

double Correlation::Counter::error() const {
  double gaps = 0;
  double whole = 0;
  for (const Point& point : points) {
    gaps += std::abs(point.simulated - point.measured);
    whole += point.measured;
  }
  return gaps == 0 ? 0 : quotient(gaps, whole);
}

void Correlation::add(Reader& reader, const std::vector<ProfiledLaunch>& profile, const std::string& profile_path) {
  const Catalog& catalog = reader.catalog();
  const std::vector<KernelRow> rows = kernel_table(reader);
  std::multimap<std::string, const KernelRow*> waiting;
  std::set<std::string> our_names;
  for (const KernelRow& row : rows) {
    const Kernel& kernel = *catalog.kernel(row.kernel);
    // The profiler does not list child launches.
    if (kernel.parent != none) continue;
    waiting.emplace(function_of(kernel.name), &row);
    our_names.insert(function_of(kernel.name));
  }

  const std::size_t earlier = launches.size();
  std::size_t unpaired = 0, untimed = 0, values = 0;
  for (const ProfiledLaunch& measured : profile) {
    std::string name = function_of(measured.kernel);
    if (measured.kernel.starts_with("_Z")) {
      for (const Kernel& kernel : catalog.kernels)
        name = kernel.mangled_name == measured.kernel ? function_of(kernel.name) : name;
    }
    const auto same_name = waiting.equal_range(name);
    const auto same_grid = [&](const auto& entry) {
      return measured.grid.empty() || measured.grid == catalog.kernel(entry.second->kernel)->grid;
    };
    const auto same_instance = [&, instance = instance_of(measured.kernel)](const auto& entry) {
      return same_grid(entry) && instance_of(catalog.kernel(entry.second->kernel)->name) == instance;
    };
    auto match = std::find_if(same_name.first, same_name.second, same_instance);
    if (match == same_name.second) match = std::find_if(same_name.first, same_name.second, same_grid);
    if (match == same_name.second) {
      ++unpaired;
      continue;
    }
    const KernelRow& row = *waiting.extract(match).mapped();
    const Kernel& kernel = *catalog.kernel(row.kernel);
    if (!kernel.timed || !kernel.ended) {
      ++untimed;
      continue;
    }
    for (const Simulated& ours : simulated_values(reader, kernel, row)) {
      const auto real = measured.metrics.find(ours.profiler_name);
      if (real == measured.metrics.end() || std::isnan(ours.value)) continue;
      auto counter =
          std::find_if(counters.begin(), counters.end(), [&](const Counter& known) { return known.name == ours.name; });
      if (counter == counters.end()) counter = counters.insert(counter, {ours.name, ours.profiler_name, ours.is_ratio});
      counter->points.push_back({launches.size(), ours.value, real->second});
      ++values;
    }
    launches.push_back({catalog.run.target, kernel.id, kernel.short_name()});
  }

  if (launches.size() == earlier) {
    throw InputError(
        Location{profile_path},
        fmt::format(
            "none of its launches has the name and grid of a timed one in {}; its first is {}, and the log has: {}",
            reader.path(), function_of(profile.at(0).kernel), join(std::vector(our_names.begin(), our_names.end()))));
  }
  if (values == 0)
    throw InputError(Location{profile_path},
                     "it has no metric that Warpsight counts; `warpsight metrics` gives the profiler's names");
  if (unpaired > 0 || !waiting.empty()) {
    notes.push_back(
        fmt::format("{} launches of {} and {} of {} have no partner; the rest are paired in order, by name and grid",
                    unpaired, profile_path, waiting.size(), reader.path()));
  }
  if (untimed > 0)
    notes.push_back(
        fmt::format("{} launches of {} were not timed to their end, and are left out", untimed, reader.path()));
  if (catalog.status != Status::Finished)
    notes.push_back(
        fmt::format("{} is {}, so its last launch may be cut short", reader.path(), status_name(catalog.status)));
  const std::vector<std::string>& command = catalog.run.host.command;
  if (!command.empty() && std::find(command.begin(), command.end(), "--cold-caches") == command.end()) {
    notes.push_back(reader.path() +
                    " was run without --cold-caches, but the profiler empties the caches unless told not to");
  }
}

}  // namespace warpsight::log
