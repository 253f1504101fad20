#include "logformat/profile/correlate.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <set>

#include "logformat/analysis/diff.h"
#include "logformat/analysis/kernel_name.h"
#include "logformat/analysis/text.h"
#include "logformat/profile/timeline.h"
#include "logformat/tables.h"
#include "support/error.h"
#include "support/options/run.h"
#include "support/text.h"

namespace warpsight::log {
namespace {

struct Simulated {
  std::string name, profiler_name;
  double value = 0;
  bool is_ratio = false;
};

std::vector<Simulated> simulated_values(const Reader& reader, const LaunchRecord& kernel, const KernelRow& row) {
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

/// The launches of a log that wait for a partner in a profile.
class WaitingLaunches {
 public:
  WaitingLaunches(const Catalog& catalog, const std::vector<KernelRow>& rows, bool only_timed) {
    std::map<std::string_view, Queues*> by_name;
    for (const KernelRow& row : rows) {
      const LaunchRecord& kernel = *catalog.kernel(row.kernel);
      // The profiler does not list child launches.
      if (kernel.parent != none || (only_timed && row.timing == Timing::Untimed)) continue;
      Queues*& queues = by_name[kernel.name];
      if (queues == nullptr) {
        const KernelName name{kernel.name};
        queues = &kernels_.emplace(name.function(), Queues{name})->second;
      }
      queues->by_grid[kernel.grid].push_back(&row);
      ++size_;
    }
  }

  /// The first that has its name and grid, or null.
  const KernelRow* take(const ProfiledLaunch& measured) {
    std::deque<const KernelRow*>* first = nullptr;
    const auto consider = [&first](std::deque<const KernelRow*>& queue) {
      if (!queue.empty() && (first == nullptr || queue.front()->kernel < first->front()->kernel)) first = &queue;
    };
    if (measured.kernel.empty()) {
      for (auto& kernel : kernels_) {
        for (auto& entry : kernel.second.by_grid) consider(entry.second);
      }
    }
    for (Queues* kernel : named(measured.kernel)) {
      if (!measured.grid.empty()) {
        consider(kernel->by_grid[measured.grid]);
        continue;
      }
      for (auto& entry : kernel->by_grid) consider(entry.second);
    }
    if (first == nullptr) return nullptr;
    const KernelRow* row = first->front();
    first->pop_front();
    --size_;
    return row;
  }

  std::size_t size() const { return size_; }

 private:
  struct Queues {
    KernelName name;
    std::map<std::vector<std::uint32_t>, std::deque<const KernelRow*>> by_grid;
  };

  /// Those that fit best.
  const std::vector<Queues*>& named(const std::string& spelling) {
    const auto [entry, is_new] = spellings_.try_emplace(spelling);
    if (!is_new) return entry->second;
    const KernelName given{spelling};
    KernelName::Match best = KernelName::Match::Possible;
    for (auto [kernel, end] = kernels_.equal_range(given.function()); kernel != end; ++kernel) {
      const KernelName::Match match = given.match(kernel->second.name);
      if (match > best) entry->second.clear();
      best = std::max(best, match);
      if (match == best) entry->second.push_back(&kernel->second);
    }
    return entry->second;
  }

  std::multimap<std::string, Queues> kernels_;  ///< By function.
  std::map<std::string, std::vector<Queues*>> spellings_;
  std::size_t size_ = 0;
};

template <class Field>
bool was_run_with(const Catalog& catalog, Field RunArguments::*member) {
  RunArguments run;
  const std::vector<GivenOption> options = run.split_recorded(catalog.run.host.command).options;
  return std::ranges::any_of(options, [&](const GivenOption& option) { return option.sets(run.*member); });
}

/// With `--profile-from-start off`, the profiler too leaves out what lies outside the program's own range. Samples
/// that name no kernel are also taken to be of a timed one.
bool is_of_profiled_range(const Catalog& catalog, const std::vector<ProfiledLaunch>& profile) {
  const auto timed = std::ranges::count_if(
      catalog.kernels, [](const LaunchRecord& kernel) { return kernel.has_time() && kernel.parent == none; });
  return profile.at(0).kernel.empty() ||
         (!was_run_with(catalog, &RunArguments::kernels) && std::ssize(profile) == timed);
}

std::string names_in(const Catalog& catalog) {
  constexpr std::size_t most = 20;
  std::set<std::string> distinct;
  for (const KernelSide& kernel : kernels_of(catalog)) distinct.insert(kernel.short_name);
  std::vector<std::string> names{distinct.begin(), distinct.end()};
  names.resize(std::min(names.size(), most));
  return join(names) + (distinct.size() > most ? ", ..." : "");
}

/// What the notes on a profile's timelines say.
struct TimelineCaveats {
  std::size_t overlapping = 0, at_other_clock = 0;
  double other_clock_hz = 0;
  std::set<std::string> fitted;
};

/// Returns how many of the launch's curves could be compared.
std::size_t add_courses(Correlation& correlation, Reader& reader, const LaunchRecord& kernel,
                        const ProfiledLaunch& measured, TimelineCaveats& caveats) {
  constexpr double noise = 0.01, clock_tolerance = 0.03;
  const ChipInfo& chip = reader.catalog().run.chip;
  const Card card = card_of(measured, chip);
  const double slowness = reader.catalog().timebase.slowness(kernel.start_cycle, kernel.end.end_cycle);
  if (std::abs(card.core_hz * slowness / chip.core_hz - 1) > clock_tolerance) {
    ++caveats.at_other_clock;
    caveats.other_clock_hz = card.core_hz;
  }
  const auto simulated = [&](const SampledRate& rate) { return simulated_curve(reader, kernel, rate); };
  std::size_t added = 0;
  for (const auto& [rate, profiler_name, theirs, is_fitted] : card_curves(measured, card, simulated)) {
    const std::optional<Curve> ours = simulated(*rate);
    if (!ours) continue;
    auto timeline = std::ranges::find(correlation.timelines, rate->name, &Correlation::Timeline::name);
    if (timeline == correlation.timelines.end())
      timeline = correlation.timelines.insert(timeline, {std::string{rate->name}, profiler_name});
    const bool negligible = std::max(ours->total(), theirs.total()) <= noise * card.*rate->peak * theirs.cycles();
    timeline->courses.push_back({.launch = correlation.launches.size(),
                                 .simulated = ours->total(),
                                 .measured = theirs.total(),
                                 .gaps = gaps_between(theirs, *ours),
                                 .stretched_gaps = gaps_between(theirs, ours->stretched_to(theirs.cycles())),
                                 .negligible = negligible});
    if (is_fitted && !negligible) caveats.fitted.emplace(rate->name);
    ++added;
  }
  return added;
}

void add_notes(const TimelineCaveats& caveats, const std::string& log, const std::string& profile,
               std::vector<std::string>& notes) {
  if (caveats.overlapping > 0) {
    notes.push_back(
        fmt::format("{} launches of {} overlap others, as none does under the profiler, and get no error over time",
                    caveats.overlapping, log));
  }
  if (caveats.at_other_clock > 0) {
    notes.push_back(
        fmt::format("{} launches of {} ran at another clock rate than {}, such as {:.0f} MHz; see clock.core_mhz",
                    caveats.at_other_clock, profile, log, caveats.other_clock_hz / 1e6));
  }
  if (!caveats.fitted.empty()) {
    notes.push_back(fmt::format(
        "{} does not say when the launch began, so these lie where they fit best, and their error may be too low: {}",
        profile, join(std::vector<std::string>{caveats.fitted.begin(), caveats.fitted.end()})));
  }
}

bool overlaps_another(const Catalog& catalog, const LaunchRecord& kernel) {
  return std::ranges::any_of(catalog.kernels, [&](const LaunchRecord& other) {
    return other.timed && other.id != kernel.id && other.parent == none && other.start_cycle < kernel.end.end_cycle &&
           kernel.start_cycle < other.end.end_cycle;
  });
}

double error_over(const std::vector<Correlation::Course>& courses, double Correlation::Course::*gaps) {
  if (std::ranges::all_of(courses, &Correlation::Course::negligible)) return NAN;
  double sum = 0, whole = 0;
  for (const Correlation::Course& course : courses) {
    sum += course.*gaps;
    whole += course.measured;
  }
  return sum == 0 ? 0 : quotient(sum, whole);
}

}  // namespace

double Correlation::Timeline::error() const { return error_over(courses, &Course::gaps); }
double Correlation::Timeline::stretched_error() const { return error_over(courses, &Course::stretched_gaps); }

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
  WaitingLaunches waiting{catalog, rows, is_of_profiled_range(catalog, profile)};
  const std::size_t earlier = launches.size();
  std::size_t unpaired = 0, untimed = 0, estimated = 0, values = 0;
  TimelineCaveats caveats;
  for (const ProfiledLaunch& measured : profile) {
    const KernelRow* row = waiting.take(measured);
    if (row == nullptr || !row->whole()) {
      ++(row == nullptr ? unpaired : untimed);
      continue;
    }
    if (row->timing == Timing::Estimated) {
      ++estimated;
      continue;
    }
    const LaunchRecord& kernel = *catalog.kernel(row->kernel);
    for (const Simulated& ours : simulated_values(reader, kernel, *row)) {
      const auto real = measured.metrics.find(ours.profiler_name);
      if (real == measured.metrics.end() || std::isnan(ours.value)) continue;
      auto counter =
          std::find_if(counters.begin(), counters.end(), [&](const Counter& known) { return known.name == ours.name; });
      if (counter == counters.end()) counter = counters.insert(counter, {ours.name, ours.profiler_name, ours.is_ratio});
      counter->points.push_back({launches.size(), ours.value, real->second});
      ++values;
    }
    if (has_timeline(measured) && overlaps_another(catalog, kernel)) {
      ++caveats.overlapping;
    } else if (has_timeline(measured)) {
      values += add_courses(*this, reader, kernel, measured, caveats);
    }
    launches.push_back({catalog.run.target, kernel.id, kernel.short_name()});
  }

  if (launches.size() == earlier && untimed + estimated > 0) {
    throw InputError(Location{reader.path()},
                     fmt::format("its launches that {} measured are all {} or cut short", profile_path,
                                 estimated > 0 ? "estimated, untimed" : "untimed"));
  }
  if (launches.size() == earlier) {
    throw InputError(
        Location{profile_path},
        fmt::format("none of its launches has the name and grid of one in {}; its first is {}, and the log has: {}",
                    reader.path(), printable(profile.at(0).kernel), printable(names_in(catalog))));
  }
  const bool lacks_times =
      std::ranges::any_of(profile[0].samples, [](const auto& entry) { return entry.second.empty(); }) &&
      !has_timeline(profile[0]);
  const std::string untimed_samples =
      "its PM samples have no times; print them with `--print-metric-instances details`";
  if (values == 0 && lacks_times) throw InputError(Location{profile_path}, untimed_samples);
  if (lacks_times) notes.push_back(profile_path + " gives no error over time: " + untimed_samples);
  add_notes(caveats, reader.path(), profile_path, notes);
  if (values == 0 && caveats.overlapping == 0)
    throw InputError(Location{profile_path},
                     "it has no metric that Warpsight counts; `warpsight metrics` gives the profiler's names");
  if (profile[0].kernel.empty() && waiting.size() > 0) {
    notes.push_back(fmt::format("{} names no kernel, so it is taken for {}; `run --kernels` can choose another launch",
                                profile_path, launches.back().name));
  } else if (unpaired > 0 || waiting.size() > 0) {
    notes.push_back(
        fmt::format("{} launches of {} and {} of {} have no partner; the rest are paired in order, by name and grid",
                    unpaired, profile_path, waiting.size(), reader.path()));
  }
  if (untimed > 0)
    notes.push_back(
        fmt::format("{} launches of {} were not timed to their end, and are left out", untimed, reader.path()));
  if (estimated > 0)
    notes.push_back(fmt::format("{} launches of {} were estimated, and are left out", estimated, reader.path()));
  if (catalog.status != Status::Finished)
    notes.push_back(
        fmt::format("{} is {}, so it holds only part of its program", reader.path(), status_name(catalog.status)));
  if (!catalog.run.host.command.empty() && !was_run_with(catalog, &RunArguments::cold_caches)) {
    notes.push_back(reader.path() +
                    " was run without --cold-caches, but the profiler empties the caches unless told not to");
  }
}

}  // namespace warpsight::log
