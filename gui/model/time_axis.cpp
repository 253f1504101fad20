#include "gui/model/time_axis.h"

#include <algorithm>
#include <cmath>

namespace warpsight::gui {

namespace {

constexpr double pause_cycles = 1.0 / 64;

}  // namespace

Folds::Folds(const log::Catalog& catalog) {
  std::vector<log::Range> launches;
  for (const log::LaunchRecord& kernel : catalog.kernels) {
    if (kernel.has_time() && kernel.cycles() > 0) launches.push_back({kernel.start_cycle, kernel.end.end_cycle});
  }
  if (launches.empty()) return;
  std::sort(launches.begin(), launches.end(), [](auto a, auto b) { return a.from < b.from; });
  launches.push_back({catalog.cycles, catalog.cycles});

  std::vector<log::Range> gaps;
  std::uint64_t reached = 0;
  double busy = 0;
  for (const log::Range launch : launches) {
    if (launch.from > reached) gaps.push_back({reached, launch.from});
    if (launch.to > reached) busy += double(launch.to - std::max(reached, launch.from));
    reached = std::max(reached, launch.to);
  }

  // A fold is 3 % as wide as all kernels together, or less if that would give folds over a fifth of their width.
  const double width = busy * std::min(0.03, 0.2 / double(std::max<std::size_t>(gaps.size(), 1)));
  double removed = 0;
  for (const log::Range gap : gaps) {
    if (double(gap.cycles()) < 2 * width) continue;
    folds_.push_back({double(gap.from), double(gap.to), double(gap.from) - removed, width});
    removed += double(gap.cycles()) - width;
  }
}

Folds Folds::with_pauses(const std::vector<Pause>& pauses) const {
  Folds result;
  double shift = 0, reached = 0;
  auto next = folds_.begin();
  const auto copy_folds_before = [&](double end) {
    for (; next != folds_.end() && next->from < end; ++next) {
      const double from = std::max(next->from, reached), to = std::min(next->to, end);
      if (from < to) result.folds_.push_back({from, to, position(from) + shift, position(to) - position(from)});
      if (next->to > end) break;
    }
  };
  for (const Pause& pause : pauses) {
    const auto to = double(pause.cycle);
    const double from = to - pause_cycles;
    copy_folds_before(from);
    result.folds_.push_back({from, to, position(from) + shift, position(to) - position(from) + pause.width, true});
    shift += pause.width;
    reached = to;
  }
  copy_folds_before(HUGE_VAL);
  return result;
}

Folds Folds::running_on() const {
  Folds result;
  double waited = 0;
  for (const Fold& fold : folds_) {
    if (fold.pause) {
      waited += fold.width - (fold.to - fold.from);
    } else {
      result.folds_.push_back({fold.from + waited, fold.to + waited, fold.position, fold.width});
    }
  }
  return result;
}

double Folds::position(double cycle) const {
  const auto next = std::partition_point(folds_.begin(), folds_.end(), [=](const Fold& f) { return f.from <= cycle; });
  if (next == folds_.begin()) return cycle;
  const Fold& fold = next[-1];
  if (cycle >= fold.to) return fold.position + fold.width + cycle - fold.to;
  return fold.position + fold.width * (cycle - fold.from) / (fold.to - fold.from);
}

double Folds::cycle(double position) const {
  const auto next =
      std::partition_point(folds_.begin(), folds_.end(), [=](const Fold& f) { return f.position <= position; });
  if (next == folds_.begin()) return position;
  const Fold& fold = next[-1];
  const double into = position - fold.position;
  return into >= fold.width ? fold.to + into - fold.width : fold.from + (fold.to - fold.from) * into / fold.width;
}

TimeAxis::TimeAxis(std::shared_ptr<const Folds> folds, double from_cycle, double to_cycle)
    : folds_(std::move(folds)), from_(from_cycle), to_(to_cycle > from_cycle ? to_cycle : from_cycle + 1) {
  left_ = folds_ ? folds_->position(from_) : from_;
  width_ = std::max((folds_ ? folds_->position(to_) : to_) - left_, 1e-9);
}

log::Range TimeAxis::range() const {
  const auto first = std::uint64_t(std::max(from_ + 1e-6, 0.0));
  return {first, std::uint64_t(std::max(std::ceil(to_ - 1e-6), double(first + 1)))};
}

double TimeAxis::fraction(double cycle) const { return ((folds_ ? folds_->position(cycle) : cycle) - left_) / width_; }

double TimeAxis::end_fraction(double cycle) const {
  if (!folds_) return fraction(cycle);
  const auto& all = folds_->all();
  const auto fold = std::partition_point(all.begin(), all.end(), [=](auto& other) { return other.to < cycle; });
  return fraction(fold != all.end() && fold->pause && fold->to == cycle ? fold->from : cycle);
}

bool TimeAxis::pauses_at(double cycle) const {
  const auto seen = folds();
  const auto fold = std::partition_point(seen.begin(), seen.end(), [=](auto& other) { return other.to <= cycle; });
  return fold != seen.end() && fold->pause && fold->from <= cycle;
}

TimeAxis TimeAxis::on(const std::shared_ptr<const Folds>& folds) const {
  return {folds, folds->cycle(left_), folds->cycle(left_ + width_)};
}

double TimeAxis::cycle_at(double fraction) const {
  const double position = left_ + fraction * width_;
  return folds_ ? folds_->cycle(position) : position;
}

std::span<const Folds::Fold> TimeAxis::folds() const {
  if (!folds_) return {};
  const auto& all = folds_->all();
  const auto first = std::partition_point(all.begin(), all.end(), [this](auto& fold) { return fold.to <= from_; });
  return {first, std::partition_point(first, all.end(), [this](auto& fold) { return fold.from < to_; })};
}

log::Edges TimeAxis::edges(int pixels) const {
  const log::Range whole = range();
  log::Edges result{whole.from};
  for (int pixel = 1; pixel < pixels; ++pixel) {
    const auto cycle = std::uint64_t(std::round(std::max(cycle_at(double(pixel) / pixels), 0.0)));
    if (cycle > result.back() && cycle < whole.to) result.push_back(cycle);
  }
  result.push_back(whole.to);
  return result;
}

std::vector<Tick> TimeAxis::ticks(Clock clock, double spacing) const {
  if (is_aligned()) return on(std::make_shared<Folds>(folds_->running_on())).ticks(clock, spacing);
  std::vector<Tick> result;
  const double scale = clock.units_per_cycle();
  const auto add_stretch = [&](double first, double last, double least_width) {
    const double width = fraction(last) - fraction(first);
    if (last <= first || width <= least_width) return;
    double step = round_step(std::max((last - first) / width * spacing, 1.0) * scale);
    // A short stretch between two folds may hold no multiple of that, and the ruler would be left bare.
    while (step > 10 * scale && std::ceil(clock.units_at(first) / step) * step > clock.units_at(last))
      step = round_step(step / 2.6);
    if (clock.step > 0) step = clock.step * std::ceil((last - first) / width * spacing * scale / clock.step);
    const double from = clock.units_at(first);
    const auto count = std::int64_t((clock.units_at(last) - from) / step) + 1;
    for (std::int64_t index = 0; index <= count; ++index) {
      const double value = (std::ceil(from / step - 1e-9) + double(index)) * step;
      if (clock.cycle_at(value) > last + 1e-6) break;
      const double at = fraction(clock.cycle_at(value));
      if (result.empty() || at - result.back().fraction >= spacing * 0.9) {
        result.push_back({at, clock.tick(value, step)});
      }
    }
  };
  double reached = from_;
  for (const Folds::Fold& fold : folds()) {
    add_stretch(reached, fold.from, 0);
    reached = std::min(fold.to, to_);
    add_stretch(std::max(fold.from, from_), reached, 2 * spacing);
  }
  add_stretch(reached, to_, 0);
  return result;
}

}  // namespace warpsight::gui
