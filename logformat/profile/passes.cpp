#include "logformat/profile/passes.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace warpsight::log {
namespace {

// Nanoseconds after the start of the time that the profiler gives as a launch's duration, as seen on an H200.
constexpr double context_switch_at = -2450, start_stamp_at = 500, first_instruction_at = 1050, first_activity_at = 1400;
/// And before its end.
constexpr double end_stamp_lead = 400, last_activity_lead = 1100;

/// The profiler's own work before a launch reaches a tenth of a busy chip's traffic in L2.
constexpr double background_share = 0.15;

struct Activity {
  double from = HUGE_VAL, to = -HUGE_VAL;
  bool is_whole = false;  ///< It spans the launch.

  double length() const { return first_activity_at + std::max(to - from, 0.0) + last_activity_lead; }
};

bool is_mark(std::string_view name) { return name.starts_with("profiler__"); }

/// The first of the profiler's marks with such a name that falls among the samples.
std::optional<double> mark_among(const ProfiledLaunch& launch, std::string_view prefix,
                                 const std::vector<PmSample>& samples) {
  for (const auto& [name, marks] : launch.samples) {
    if (!name.starts_with(prefix) || marks.size() != 1) continue;
    const std::int64_t time = marks[0].nanoseconds;
    if (time >= samples.front().nanoseconds && time <= samples.back().nanoseconds)
      return static_cast<double>(time - samples.front().nanoseconds);
  }
  return std::nullopt;
}

struct BusySamples {
  std::size_t first = 0, last = 0;
};

std::optional<BusySamples> samples_above(const std::vector<PmSample>& samples, double floor) {
  std::optional<BusySamples> busy;
  for (std::size_t index = 0; index < samples.size(); ++index) {
    if (samples[index].value > floor) busy = {busy ? busy->first : index, index};
  }
  return busy;
}

/// A launch starts with a burst of instructions, so their number does not tell when in a sample it began.
Activity activity_of_sms(const std::vector<PmSample>& samples, BusySamples busy) {
  const auto middle = [&](std::size_t index) { return (edge_of(samples, index) + edge_of(samples, index + 1)) / 2; };
  return {middle(busy.first) + first_activity_at - first_instruction_at, middle(busy.last), true};
}

/// A sample at either end that is lower than its neighbour was busy for that share of its time.
Activity activity_of_traffic(const std::vector<PmSample>& samples, BusySamples busy) {
  const auto busy_time = [&](std::size_t index, std::size_t neighbour) {
    const double full = std::max(samples[index].value, samples[neighbour].value);
    return samples[index].value / full * (edge_of(samples, index + 1) - edge_of(samples, index));
  };
  const std::size_t inwards = busy.first < busy.last ? 1 : 0;
  return {edge_of(samples, busy.first + 1) - busy_time(busy.first, busy.first + inwards),
          edge_of(samples, busy.last) + busy_time(busy.last, busy.last - inwards)};
}

Activity activity_in(const ProfiledLaunch& launch, const std::vector<PmSample>& pass) {
  Activity all;
  for (const auto& [name, samples] : launch.samples) {
    // A share of hits, say, is as high for the background as for the launch.
    if (is_mark(name) || name.ends_with(".pct") || name.ends_with(".ratio") || !is_same_pass(samples, pass)) continue;
    const bool is_of_sms = name.find("__inst_executed.") != std::string::npos ||
                           name.starts_with("sm__inst_executed_realtime.") || name.starts_with("sm__cycles_active.");
    const double highest = std::max(std::ranges::max(samples, {}, &PmSample::value).value, 0.0);
    const std::optional<BusySamples> busy = samples_above(samples, is_of_sms ? 0 : background_share * highest);
    if (!busy) continue;
    if (is_of_sms) return activity_of_sms(samples, *busy);
    const Activity own = activity_of_traffic(samples, *busy);
    all = {std::min(all.from, own.from), std::max(all.to, own.to)};
  }
  return all;
}

}  // namespace

bool is_same_pass(const std::vector<PmSample>& one, const std::vector<PmSample>& other) {
  return std::ranges::equal(one, other, {}, &PmSample::nanoseconds, &PmSample::nanoseconds);
}

double edge_of(const std::vector<PmSample>& samples, std::size_t index) {
  if (index == samples.size()) return 2 * edge_of(samples, index - 1) - edge_of(samples, index - 2);
  return static_cast<double>(samples[index].nanoseconds - samples[0].nanoseconds);
}

std::vector<ReplayPass> passes_of(const ProfiledLaunch& launch) {
  std::vector<ReplayPass> passes;
  std::vector<Activity> activities;
  for (const auto& entry : launch.samples) {
    const auto has_it = [&](const ReplayPass& pass) { return is_same_pass(*pass.samples, entry.second); };
    if (is_mark(entry.first) || entry.second.size() < 2 || std::ranges::any_of(passes, has_it)) continue;
    passes.push_back({&entry.second});
    activities.push_back(activity_in(launch, entry.second));
  }
  const auto duration = launch.metrics.find("gpu__time_duration.sum");
  double length = duration != launch.metrics.end() ? 1e9 * duration->second : 0;
  for (const Activity& activity : activities) {
    if (duration == launch.metrics.end()) length = std::max(length, activity.length());
  }

  for (std::size_t index = 0; index < passes.size(); ++index) {
    const std::vector<PmSample>& samples = *passes[index].samples;
    const Activity& activity = activities[index];
    const auto place = [&](double start, double own_length, double slack = 0) {
      passes[index] = {&samples, start - slack, start, own_length};
    };
    const std::optional<double> start = mark_among(launch, "profiler__timestamp_workload_start_", samples);
    const std::optional<double> end = mark_among(launch, "profiler__timestamp_workload_end_", samples);
    if (start) {
      place(*start - start_stamp_at, end > start ? start_stamp_at + *end - *start + end_stamp_lead : length);
    } else if (activity.is_whole) {
      place(activity.from - first_activity_at, activity.length());
    } else if (const std::optional<double> switched = mark_among(launch, "profiler__pmsampler_ctxsw_", samples)) {
      place(*switched - context_switch_at, length);
    } else if (activity.from == HUGE_VAL) {
      place(0, length);
    } else {
      const double slack = length - activity.length();
      place(activity.from - first_activity_at, std::max(length, activity.length()),
            slack > edge_of(samples, 2) ? slack : 0);
    }
  }
  return passes;
}

}  // namespace warpsight::log
