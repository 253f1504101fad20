#include "logformat/profile/timeline.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "logformat/profile/passes.h"
#include "logformat/tracks.h"

namespace warpsight::log {
namespace {

double figure_in(const std::map<std::string, double>& figures, const std::string& name) {
  const auto found = figures.find(name);
  return found == figures.end() ? 0 : found->second;
}

/// Null unless there are enough to span some time.
const std::vector<PmSample>* samples_of(const ProfiledLaunch& launch, std::string_view metric) {
  const auto found = launch.samples.find(std::string{metric});
  return found != launch.samples.end() && found->second.size() > 1 ? &found->second : nullptr;
}

/// One rate's samples, as counts.
struct Counted {
  const SampledRate* rate = nullptr;
  std::string_view metric;
  std::vector<PmSample> counts;
};

/// From the best source that the profile has all it takes for.
std::optional<Counted> counts_of(const ProfiledLaunch& launch, const Card& card, const SampledRate& rate) {
  using enum RateSource::Form;
  const std::vector<PmSample>* active = samples_of(launch, "sm__cycles_active.avg");
  for (const RateSource& source : rate.sources) {
    const std::vector<PmSample>* samples = samples_of(launch, source.metric);
    if (samples == nullptr || (source.form == PercentOfPeak && card.*rate.peak == 0)) continue;
    if (source.form == PerActiveSmCycle && (active == nullptr || !is_same_pass(*samples, *active))) continue;
    Counted counted{&rate, source.metric, *samples};
    for (std::size_t index = 0; index < samples->size(); ++index) {
      const double cycles = (edge_of(*samples, index + 1) - edge_of(*samples, index)) * card.core_hz / 1e9;
      counted.counts[index].value *= source.form == Count           ? source.factor
                                     : source.form == PercentOfPeak ? card.*rate.peak * cycles / 100
                                                                    : (*active)[index].value * card.sms;
    }
    return counted;
  }
  return std::nullopt;
}

/// A sample that reaches beyond either end of the launch keeps its whole count, since the chip is idle out there.
Curve curve_of(const std::vector<PmSample>& counts, double start, double length, const Card& card) {
  Curve curve;
  for (std::size_t index = 0; index < counts.size(); ++index) {
    const double end = std::min(edge_of(counts, index + 1) - start, length);
    curve.add(end * card.core_hz / 1e9, std::max(counts[index].value, 0.0));
  }
  return curve;
}

/// The start, within the pass's bounds, at which its rates are nearest to the simulated ones.
double best_start(const ReplayPass& pass, const std::vector<Counted>& rates, const Card& card,
                  const SimulatedCurve& simulated) {
  constexpr std::size_t tries = 256;
  const auto start_at = [&](std::size_t index) {
    return std::lerp(pass.latest_start, pass.earliest_start, static_cast<double>(index) / tries);
  };
  std::vector<double> errors(tries + 1);
  for (const Counted& counted : rates) {
    const std::optional<Curve> ours =
        is_same_pass(counted.counts, *pass.samples) ? simulated(*counted.rate) : std::nullopt;
    if (!ours || ours->total() == 0) continue;
    const Curve guide = ours->stretched_to(pass.length * card.core_hz / 1e9);
    for (std::size_t index = 0; index <= tries; ++index)
      errors[index] +=
          gaps_between(curve_of(counted.counts, start_at(index), pass.length, card), guide) / guide.total();
  }
  return start_at(static_cast<std::size_t>(std::ranges::min_element(errors) - errors.begin()));
}

}  // namespace

bool has_timeline(const ProfiledLaunch& launch) {
  return std::ranges::any_of(sampled_rates(), [&](const SampledRate& rate) {
    return std::ranges::any_of(rate.sources,
                               [&](const RateSource& one) { return samples_of(launch, one.metric) != nullptr; });
  });
}

Card card_of(const ProfiledLaunch& launch, const ChipInfo& simulated) {
  const auto metric = [&](const char* name) { return figure_in(launch.metrics, name); };
  const auto attribute = [&](const char* name) { return figure_in(launch.attributes, name); };
  const auto first_known = [](std::initializer_list<double> figures) {
    const auto* found =
        std::ranges::find_if(figures, [](double figure) { return figure > 0 && std::isfinite(figure); });
    return found == figures.end() ? 0 : *found;
  };
  // The attributes' clocks are in kHz. DRAM moves data on both edges of its clock, and a slice two sectors a cycle.
  const double cycles = metric("gpc__cycles_elapsed.max");
  const double core_hz =
      first_known({cycles / metric("gpu__time_duration.sum"), 1e3 * attribute("clock_rate"), simulated.core_hz});
  const double sms = first_known({attribute("multiprocessor_count"), static_cast<double>(simulated.sms)});
  const double dram_peak = 2e3 * attribute("memory_clock_rate") * attribute("global_memory_bus_width") / 8;
  return {.core_hz = core_hz,
          .sms = sms,
          .sub_cores = sms * first_known({attribute("num_schedulers_per_multiprocessor"),
                                          static_cast<double>(simulated.schedulers_per_sm)}),
          .dram_bytes = first_known({dram_peak / core_hz, simulated.dram_peak_bytes_per_second / core_hz}),
          .l2_sectors = first_known({2 * metric("lts__cycles_elapsed.sum") / cycles})};
}

std::vector<CardCurve> card_curves(const ProfiledLaunch& launch, const Card& card, const SimulatedCurve& simulated) {
  std::vector<Counted> rates;
  for (const SampledRate& rate : sampled_rates()) {
    if (std::optional<Counted> counted = counts_of(launch, card, rate)) rates.push_back(std::move(*counted));
  }
  std::vector<CardCurve> curves(rates.size());
  for (const ReplayPass& pass : passes_of(launch)) {
    const bool is_fitted = pass.earliest_start < pass.latest_start && simulated;
    const double start = is_fitted ? best_start(pass, rates, card, simulated) : pass.latest_start;
    for (std::size_t index = 0; index < rates.size(); ++index) {
      const auto& [rate, metric, counts] = rates[index];
      if (is_same_pass(counts, *pass.samples))
        curves[index] = {rate, std::string{metric}, curve_of(counts, start, pass.length, card), is_fitted};
    }
  }
  return curves;
}

std::optional<Curve> simulated_curve(Reader& reader, const LaunchRecord& launch, const SampledRate& rate) {
  // Far finer than the card's samples, which are 1 µs at least.
  constexpr std::uint64_t cycles_per_bin = 64, most_bins = 1 << 16;
  const Range range{launch.start_cycle, launch.end.end_cycle};
  SeriesQuery query{even_edges(range, std::min(range.cycles() / cycles_per_bin + 1, most_bins))};
  for (const std::string_view counter : rate.counters) {
    query.terms.push_back({reader.layout().find_metric(counter)});
    if (query.terms.back().metric == none) return std::nullopt;
  }
  const Series series = reader.series(query);
  Curve curve;
  // A bin within a sample repeats it, and so adds no step.
  for (std::size_t bin = 0; bin < series.bins.size(); ++bin) {
    const CountsView counts = series.counts_of(bin);
    const std::uint64_t end = std::clamp(series.bins[bin].to, range.from, range.to);
    curve.add(static_cast<double>(end - range.from), std::accumulate(counts.begin(), counts.end(), 0.0));
  }
  return curve;
}

}  // namespace warpsight::log
