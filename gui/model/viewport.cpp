#include "gui/model/viewport.h"

#include <algorithm>

namespace warpsight::gui {
namespace {

constexpr double fewest_cycles = 8;
constexpr int gesture_gap_ms = 600;

}  // namespace

void Viewport::set_log(std::uint64_t cycles, std::shared_ptr<const Folds> folds, const Clock& in_time) {
  const double end = std::max(double(cycles), 1.0);
  if (following()) {
    if (from_ > 0) from_ = std::max(from_ + end - end_, 0.0);
    to_ = end;
  }
  end_ = end;
  folds_ = std::move(folds);
  if (from_ <= 0) from_ = start();
  in_time_ = in_time;
  Q_EMIT axis_changed();
}

void Viewport::move(double left, double width, bool gesture) {
  const TimeAxis whole = whole_axis();
  width = std::min(width, 1.0);
  left = std::clamp(left, 0.0, 1 - width);
  const double from = left < 1e-12 ? start() : whole.cycle_at(left);
  const double to = left + width > 1 - 1e-12 ? end_ : whole.cycle_at(left + width);
  if (from == from_ && to == to_) return;

  if (!gesture || !last_gesture_.isValid() || last_gesture_.elapsed() > gesture_gap_ms) past_.emplace_back(from_, to_);
  gesture ? last_gesture_.start() : last_gesture_.invalidate();
  future_.clear();
  from_ = from;
  to_ = to;
  Q_EMIT axis_changed();
}

void Viewport::zoom_about(double fraction, double factor) {
  factor = std::min(factor, std::max({to_ - from_, axis().width(), fewest_cycles}) / fewest_cycles);
  const TimeAxis whole = whole_axis();
  const double left = whole.fraction(from_);
  const double width = whole.fraction(to_) - left;
  move(left + fraction * (width - width / factor), width / factor, true);
}

void Viewport::pan(double fraction) {
  const TimeAxis whole = whole_axis();
  const double left = whole.fraction(from_);
  const double width = whole.fraction(to_) - left;
  move(left + fraction * width, width, true);
}

void Viewport::show(log::Range range) {
  const TimeAxis whole = whole_axis();
  const double from = std::clamp(double(range.from), 0.0, std::max(end_ - fewest_cycles, 0.0));
  const double to = std::min(std::max(double(range.to), from + fewest_cycles), end_);
  move(whole.fraction(from), whole.fraction(to) - whole.fraction(from), false);
}

void Viewport::show_around(log::Range range) {
  const std::uint64_t margin =
      (std::min(range.to, std::uint64_t(end_)) - std::min(range.from, std::uint64_t(end_))) / 12;
  show({range.from - std::min(range.from, margin), std::min(range.to, std::uint64_t(end_)) + margin});
}

void Viewport::show_all() { move(0, 1, false); }

void Viewport::follow() {
  const TimeAxis whole = whole_axis();
  move(1, whole.fraction(to_) - whole.fraction(from_), false);
}

void Viewport::travel(History& from, History& to) {
  if (from.empty()) return;
  to.emplace_back(from_, to_);
  std::tie(from_, to_) = from.back();
  from.pop_back();
  last_gesture_.invalidate();
  Q_EMIT axis_changed();
}

void Viewport::set_microseconds(bool microseconds) {
  microseconds_ = microseconds;
  Q_EMIT clock_changed();
  Q_EMIT axis_changed();
}

void Viewport::set_cursor(double cycle) {
  const auto cursor = std::uint64_t(std::clamp(cycle, 0.0, end_ - 1));
  if (std::exchange(cursor_, cursor) != cursor) Q_EMIT cursor_changed();
}

void Viewport::reveal_cursor() {
  const double at = axis().fraction(double(cursor_));
  if (at < 0 || at >= 1) pan(at - (at < 0 ? 0.9 : 0.1));
}

void Viewport::select(std::optional<log::Range> range) {
  if (range) range->to = std::min(range->to, std::uint64_t(end_));
  if (range && range->from >= range->to) range.reset();
  if (std::exchange(selection_, range) != range) Q_EMIT selection_changed();
}

void Viewport::set_bookmarks(std::vector<Bookmark> bookmarks) {
  bookmarks_ = std::move(bookmarks);
  Q_EMIT bookmarks_changed();
  Q_EMIT axis_changed();
}

}  // namespace warpsight::gui
