#include "logformat/analysis/estimates.h"

#include <algorithm>
#include <cmath>

#include "logformat/analysis/scatter.h"

namespace warpsight::log {
namespace {

/// What no scatter shows: the samples all start from warmed caches, which are not quite those of a full run.
constexpr double warming_margin = 0.015;

bool is_sample(const Catalog& catalog, const LaunchRecord& launch) {
  return launch.timed && launch.group != none && !catalog.cut_short(launch);
}

std::map<std::uint32_t, std::vector<const LaunchRecord*>> samples_by_group(const Catalog& catalog) {
  std::map<std::uint32_t, std::vector<const LaunchRecord*>> groups;
  for (const LaunchRecord& launch : catalog.kernels) {
    if (is_sample(catalog, launch)) groups[launch.group].push_back(&launch);
  }
  return groups;
}

/// How much of the launch `part` holds.
double share_of(const Catalog& catalog, const LaunchPart& part, const LaunchRecord& launch, double usual_cycles) {
  const double whole = catalog.cut_short(launch) ? usual_cycles : static_cast<double>(launch.cycles());
  return whole > 0 ? std::min(part.cycles() / whole, 1.0) : 0;
}

}  // namespace

void add_doubts(const Catalog& catalog, std::span<LaunchPart> parts) {
  if (std::ranges::count(parts, Timing::Estimated, &LaunchPart::timing) == 0) return;
  struct Samples {
    Scatter cycles, unlikeness;
    std::vector<std::uint64_t> ends;
  };
  std::map<std::uint32_t, Samples> groups;
  for (const auto& [group, launches] : samples_by_group(catalog)) {
    Samples& samples = groups[group];
    for (const LaunchRecord* launch : launches) {
      samples.cycles.add(static_cast<double>(launch->cycles()));
      samples.unlikeness.add(launch->unlikeness);
      samples.ends.push_back(launch->end.end_cycle);
    }
    std::ranges::sort(samples.ends);
  }
  for (LaunchPart& part : parts) {
    if (part.timing != Timing::Estimated) continue;
    const LaunchRecord& launch = *catalog.kernel(part.kernel);
    const Samples& samples = groups[launch.group];
    // It took the mean of the samples that had ended by its start, but all of them tell of the scatter.
    const auto known = std::ranges::upper_bound(samples.ends, launch.start_cycle) - samples.ends.begin();
    const double share = share_of(catalog, part, launch, samples.cycles.mean());
    const double scatter = samples.cycles.count() < 2 ? part.cycles() : share * samples.cycles.margin_of_one();
    const double drift = std::abs(launch.unlikeness - samples.unlikeness.mean()) * part.cycles();
    const double error_of_mean = std::max(scatter / std::sqrt(std::max(static_cast<double>(known), 1.0)),
                                          std::abs(part.cycles() - share * samples.cycles.mean()));
    part.doubt = {launch.group, scatter, error_of_mean + drift, share};
  }
}

double margin_of(std::span<const LaunchPart* const> launches) {
  std::map<std::uint32_t, double> shared;
  double squares = 0, cycles = 0;
  for (const LaunchPart* launch : launches) {
    if (launch->timing != Timing::Estimated) continue;
    squares += launch->doubt.own * launch->doubt.own;
    shared[launch->doubt.group] += launch->doubt.shared;
    cycles += launch->cycles();
  }
  for (const auto& group : shared) squares += group.second * group.second;
  return std::hypot(std::sqrt(squares), warming_margin * cycles);
}

EstimatedCounts::EstimatedCounts(Reader& reader) {
  const Catalog& catalog = reader.catalog();
  if (!catalog.has_estimates()) return;
  const auto groups = samples_by_group(catalog);
  for (const SparseCount& count : reader.totals_by(Subject::Stream, {})) {
    const LaunchRecord* launch = catalog.kernel(count.kernel);
    if (launch == nullptr || !is_sample(catalog, *launch)) continue;
    std::vector<double>& mean = means_[launch->group];
    mean.resize(reader.layout().columns());
    mean[count.column] += static_cast<double>(count.value) / static_cast<double>(groups.at(launch->group).size());
  }
}

void EstimatedCounts::add(const LaunchPart& part, Counts& counts) const {
  const auto mean = part.timing == Timing::Estimated ? means_.find(part.doubt.group) : means_.end();
  if (mean == means_.end()) return;
  for (std::size_t column = 0; column < mean->second.size(); ++column) {
    if (const double count = mean->second[column]; count != 0)
      counts[column] += static_cast<std::uint64_t>(std::llround(count * part.doubt.share));
  }
}

std::map<std::uint32_t, double> sample_weights(const Catalog& catalog, std::span<const LaunchPart> parts) {
  std::map<std::uint32_t, double> launches, weights;
  for (const LaunchPart& part : parts) {
    if (part.timing == Timing::Estimated) launches[part.doubt.group] += part.doubt.share;
  }
  if (launches.empty()) return weights;
  for (const auto& [group, samples] : samples_by_group(catalog)) {
    if (!launches.contains(group)) continue;
    for (const LaunchRecord* sample : samples)
      weights[sample->id] = launches[group] / static_cast<double>(samples.size());
  }
  return weights;
}

}  // namespace warpsight::log
