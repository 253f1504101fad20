#include "engine/explain/sample.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "logformat/analysis/stretches.h"
#include "support/text.h"

namespace warpsight::explain {
namespace {

using Launches = std::vector<const log::LaunchRecord*>;

/// One for each kernel.
Launches kinds_among(const Launches& launches) {
  Launches kinds;
  for (const log::LaunchRecord* launch : launches) {
    if (std::ranges::none_of(kinds, [&](auto* kind) { return log::are_judged_together(*kind, *launch); }))
      kinds.push_back(launch);
  }
  return kinds;
}

/// With the launches laid end to end, by kernel and then by length, it picks those that lie at equal distances. So each
/// pick stands for the same number of cycles, and a long launch is not missed among many short ones.
std::map<std::uint32_t, double> pick_by_cycles(Launches launches, std::size_t most) {
  std::ranges::stable_sort(launches, {}, [](auto* launch) { return std::pair{launch->program, launch->cycles()}; });
  double total = 0, passed = 0;
  for (const log::LaunchRecord* launch : launches) total += static_cast<double>(launch->cycles());
  std::map<std::uint32_t, double> weights;
  for (const log::LaunchRecord* launch : launches) {
    const double from = passed / total, to = (passed += static_cast<double>(launch->cycles())) / total;
    const auto count = static_cast<double>(most);
    const double weight =
        launches.size() <= most ? to - from : (std::round(to * count) - std::round(from * count)) / count;
    if (weight > 0) weights[launch->id] = weight;
  }
  return weights;
}

/// A few, from the one before the first copy that keeps the GPU waiting.
std::map<std::uint32_t, double> pick_around_copies(const log::Catalog& catalog, const Launches& launches,
                                                   log::Range range) {
  constexpr std::size_t copies_sampled = 8;
  const std::vector<const log::CopyInfo*> copies = log::exposed_copies(catalog, range).copies;
  std::map<std::uint32_t, double> weights;
  if (copies.empty()) return weights;
  const std::uint64_t to = copies[std::min(copies.size(), copies_sampled) - 1]->end_cycle;
  auto launch =
      std::ranges::find_if(launches, [&](auto* one) { return one->start_cycle >= copies.front()->start_cycle; });
  for (launch -= launch != launches.begin() ? 1 : 0; launch != launches.end(); ++launch) {
    weights[(*launch)->id] = 1;
    if ((*launch)->start_cycle >= to) break;
  }
  return weights;
}

}  // namespace

Sample sample_for(const log::Catalog& catalog, const Question& question, log::Range range) {
  constexpr std::size_t for_one_kernel = 4, most = 16;
  Launches whole;
  for (const std::uint32_t id : question.launches) {
    const log::LaunchRecord* launch = catalog.kernel(id);
    if (!catalog.cut_short(*launch) && launch->cycles() > 0) whole.push_back(launch);
  }
  const std::size_t count = question.method == Question::Method::Exact
                                ? whole.size()
                                : std::min(for_one_kernel * kinds_among(whole).size(), most);
  Sample sample;
  std::vector<log::Range> spans;
  for (const auto& [id, weight] : question.method == Question::Method::Copies
                                      ? pick_around_copies(catalog, whole, range)
                                      : pick_by_cycles(whole, count)) {
    sample.picks.push_back({id, weight});
    spans.push_back({catalog.kernel(id)->start_cycle, catalog.kernel(id)->end.end_cycle});
  }
  const log::Stretches picked{std::move(spans)};
  for (const log::LaunchRecord& launch : catalog.kernels) {
    if (launch.timed && !catalog.cut_short(launch) && picked.cycles_in({launch.start_cycle, launch.end.end_cycle}) > 0)
      sample.timed.push_back(launch.id);
  }
  return sample;
}

double cycles_of(const log::Catalog& catalog, const std::vector<std::uint32_t>& launches, log::Range range) {
  Launches timed;
  for (const std::uint32_t id : launches) timed.push_back(catalog.kernel(id));
  Launches all = timed;
  const Launches kinds = kinds_among(timed);
  for (const log::LaunchRecord& launch : catalog.kernels) {
    if (launch.timing() == log::Timing::Estimated &&
        std::ranges::any_of(kinds, [&](auto* kind) { return log::are_judged_together(*kind, launch); }))
      all.push_back(&launch);
  }
  double cycles = 0;
  for (const log::LaunchRecord* launch : all) {
    cycles += static_cast<double>(std::clamp(launch->end.end_cycle, range.from, range.to) -
                                  std::clamp(launch->start_cycle, range.from, range.to));
  }
  return cycles;
}

std::string id_list(const std::vector<std::uint32_t>& ids) {
  std::vector<std::string> spans;
  for (std::size_t first = 0, last = 0; first < ids.size(); first = ++last) {
    while (last + 1 < ids.size() && ids[last + 1] == ids[last] + 1) ++last;
    spans.push_back(first == last ? std::to_string(ids[first]) : fmt::format("{}-{}", ids[first], ids[last]));
  }
  return join(spans, ",");
}

}  // namespace warpsight::explain
