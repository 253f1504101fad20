#include "logformat/profile/measured_log.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>

#include "logformat/profile/timeline.h"
#include "logformat/store/writer.h"
#include "support/draft.h"
#include "support/error.h"
#include "support/text.h"

namespace warpsight::log {
namespace {

constexpr std::string_view profiler_build = "Nsight Compute";

std::uint64_t rounded(double value) { return static_cast<std::uint64_t>(std::llround(value)); }

class MeasuredLog {
 public:
  MeasuredLog(const std::string& path, const SimulatedLog& simulated) : launches_(read_profile(path)) {
    std::erase_if(launches_, [](const ProfiledLaunch& launch) { return !has_timeline(launch); });
    if (launches_.empty()) {
      throw InputError(Location{path},
                       "it has no PM samples to draw; profile with `--section PmSampling --csv --page raw "
                       "--print-metric-instances details`, or compare totals with `warpsight correlate`");
    }
    ProfiledLaunch& first = launches_[0];
    const bool is_whole = !first.kernel.empty() && std::ranges::all_of(launches_, [](const ProfiledLaunch& launch) {
      return card_of(launch).core_hz > 0 && card_of(launch).sub_cores > 0;
    });
    Reader* like = !is_whole && simulated ? simulated() : nullptr;
    if (!is_whole && (like == nullptr || like->catalog().run.chip.core_hz == 0)) {
      throw InputError(Location{path},
                       "it does not name its kernel, GPU and clock rate, so it can be drawn only with a simulated log");
    }
    const SimulatedCurve guide = first.kernel.empty() ? take_for_first_launch(*like, first) : SimulatedCurve{};
    const ChipInfo chip = like != nullptr ? like->catalog().run.chip : ChipInfo{};
    card_ = card_of(first, chip);
    run_ = {.target = std::filesystem::path{path}.filename().string(),
            .chip = {.name = (first.device.empty() ? "a card" : first.device) + " (measured)",
                     .sms = static_cast<std::uint32_t>(card_.sms),
                     .schedulers_per_sm = static_cast<std::uint32_t>(card_.sub_cores / card_.sms),
                     .dram_peak_bytes_per_second = card_.dram_bytes * card_.core_hz},
            .host = {.build = std::string{profiler_build}}};
    for (const ProfiledLaunch& launch : launches_) {
      const Card card = card_of(launch, chip);
      curves_.push_back(card_curves(launch, card, guide));
      run_.chip.core_hz += card.core_hz / static_cast<double>(launches_.size());
    }
    make_schema();
    if (rates_.empty()) throw InputError(Location{path}, "its samples are shares of peaks that it does not give");
  }

  void write(const std::string& path) const {
    Writer writer{path, run_, schema_, {.host_seconds = 0}};
    std::uint64_t now = 0;
    for (std::uint32_t id = 0; id < launches_.size(); ++id) {
      const ProfiledLaunch& launch = launches_[id];
      const std::uint64_t start = now;
      writer.start_kernel(
          {.id = id, .name = launch.kernel, .start_cycle = start, .grid = launch.grid, .block = launch.block});
      // Each pass is a run of its own, so some outlast the one that the profiler timed.
      const auto timed = launch.metrics.find("gpc__cycles_elapsed.max");
      const std::uint64_t cycles = timed != launch.metrics.end() ? rounded(timed->second) : 0;
      now += write_samples(writer, id, start, cycles);
      writer.end_kernel({.id = id,
                         .first_block_cycle = start,
                         .end_cycle = cycles != 0 ? start + cycles : now,
                         .ending = KernelEnd::Ending::Whole});
    }
    writer.add_message({.text = "Measured on a card by Nsight Compute's PM sampling, which gives only these rates, for "
                                "the whole chip. It ran each launch by itself."});
    writer.finish(now, Status::Finished);
  }

 private:
  /// Names the launch, and returns the curves that its own are fitted to.
  static SimulatedCurve take_for_first_launch(Reader& simulated, ProfiledLaunch& launch) {
    const std::vector<LaunchRecord>& kernels = simulated.catalog().kernels;
    const auto kernel = std::ranges::find_if(kernels, &LaunchRecord::timed);
    if (kernel == kernels.end()) throw InputError(Location{simulated.path()}, "it has no timed launch");
    launch.kernel = kernel->name;
    return [&simulated, kernel](const SampledRate& rate) { return simulated_curve(simulated, *kernel, rate); };
  }

  void make_schema() {
    for (const SampledRate& rate : sampled_rates()) {
      const auto has_it = [&](const std::vector<CardCurve>& curves) {
        return std::ranges::count(curves, &rate, &CardCurve::rate) != 0;
      };
      if (std::ranges::none_of(curves_, has_it)) continue;
      rates_.push_back(&rate);
      const std::string counter{rate.measured_counter};
      schema_.metrics.push_back(
          {counter, std::string{rate.counter_unit}, std::string{rate.description}, "", domains::chip});
      if (rate.name == counter) continue;
      const double divisor = rate.divisor != nullptr ? card_.*rate.divisor : 1;
      schema_.ratios.push_back({.name = std::string{rate.name},
                                .unit = std::string{rate.unit},
                                .description = std::string{rate.description},
                                .numerator = {counter},
                                .scale = 1 / divisor,
                                .peak = rate.divisor != nullptr ? card_.*rate.peak / divisor : 0});
    }
  }

  /// Passes are sampled at different moments, so a sample of the log ends wherever one of any pass does. Returns the
  /// cycles that they span.
  std::uint64_t write_samples(Writer& writer, std::uint32_t id, std::uint64_t start, std::uint64_t least_cycles) const {
    std::set<std::uint64_t> ends{std::max<std::uint64_t>(least_cycles, 1)};
    for (const CardCurve& one : curves_[id]) {
      for (const double edge : one.curve.edges()) ends.insert(rounded(edge));
    }
    ends.erase(0);
    Counts so_far(rates_.size());
    for (const std::uint64_t end : ends) {
      Counts counts(rates_.size());
      for (const CardCurve& one : curves_[id]) {
        const auto column = static_cast<std::size_t>(std::ranges::find(rates_, one.rate) - rates_.begin());
        const std::uint64_t total =
            rounded(end == *ends.rbegin() ? one.curve.total() : one.curve.total_by(static_cast<double>(end)));
        counts[column] = total - std::exchange(so_far[column], total);
      }
      writer.record({.end_cycle = start + end, .values = counts, .kernels = {{id, 0, counts}}});
    }
    return *ends.rbegin();
  }

  std::vector<ProfiledLaunch> launches_;
  std::vector<std::vector<CardCurve>> curves_;  ///< By launch.
  Card card_;
  RunInfo run_;
  std::vector<const SampledRate*> rates_;  ///< By column.
  Schema schema_;
};

}  // namespace

bool is_profile(const std::string& path) { return lowercase(path).ends_with(".csv"); }

void import_profile(const std::string& path, const std::string& log_path, const SimulatedLog& simulated) {
  check_replaceable(log_path);
  const MeasuredLog measured{path, simulated};
  Draft draft{log_path};
  measured.write(draft.path());
  check_replaceable(log_path);
  draft.publish();
}

bool is_measured(const Catalog& catalog) { return catalog.run.host.build == profiler_build; }

std::vector<std::string> measured_rates(const Layout& layout) {
  std::vector<std::string> names;
  for (const SampledRate& rate : sampled_rates()) {
    if (layout.find_signal(rate.name) != none) names.emplace_back(rate.name);
  }
  return names;
}

}  // namespace warpsight::log
