#pragma once

#include <QString>
#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "gui/model/format.h"
#include "logformat/schema/catalog.h"
#include "logformat/schema/queries.h"

namespace warpsight::gui {

/// Maps cycles to *positions*, which are cycles but for long stretches with no timed kernel: those are squeezed, since
/// a copy often takes far longer than the kernel that it feeds. Pan and zoom are linear in positions.
class Folds {
 public:
  struct Fold {
    double from = 0, to = 0;
    double position = 0, width = 0;
    bool pause = false;  ///< No time passes in it: it spans only a sliver of the cycle that ends at `to`.
  };

  /// Room before a cycle, in which a log waits for those that it is compared with.
  struct Pause {
    std::uint64_t cycle = 0;
    double width = 0;
  };

  Folds() = default;
  explicit Folds(const log::Catalog& catalog);

  /// `pauses` are in order, each at a cycle of its own.
  Folds with_pauses(const std::vector<Pause>& pauses) const;

  bool has_pauses() const { return std::ranges::any_of(folds_, &Fold::pause); }
  /// The same positions, for a clock that runs on through the pauses.
  Folds running_on() const;

  /// 0, or a little less if a pause comes before cycle 0.
  double first_cycle() const { return folds_.empty() ? 0 : std::min(folds_[0].from, 0.0); }
  double position(double cycle) const;
  double cycle(double position) const;
  const std::vector<Fold>& all() const { return folds_; }

 private:
  std::vector<Fold> folds_;
};

struct Tick {
  double fraction = 0;
  QString label;
};

/// The cycles that lie across a plot. A *fraction* is 0 at its left edge and 1 at its right.
class TimeAxis {
 public:
  TimeAxis() : TimeAxis(nullptr, 0, 1) {}
  /// Nothing is folded if `folds` is null.
  TimeAxis(std::shared_ptr<const Folds> folds, double from_cycle, double to_cycle);

  double from() const { return from_; }
  double to() const { return to_; }
  /// The whole cycles that it touches.
  log::Range range() const;
  double fraction(double cycle) const;
  /// The same for a cycle at which something ends, which is before any pause there.
  double end_fraction(double cycle) const;
  double cycle_at(double fraction) const;

  bool pauses_at(double cycle) const;

  /// In positions.
  double left() const { return left_; }
  double width() const { return width_; }
  /// The same positions in another log.
  TimeAxis on(const std::shared_ptr<const Folds>& folds) const;
  /// The folds that it touches.
  std::span<const Folds::Fold> folds() const;

  /// A bin for each pixel, or for each cycle if those are wider.
  log::Edges edges(int pixels) const;
  /// Whether its log waits for others somewhere. Its ticks then count that time too, which keeps them even.
  bool is_aligned() const { return folds_ && folds_->has_pauses(); }
  /// Round times, or else multiples of the clock's `step`, at least the fraction `spacing` apart.
  std::vector<Tick> ticks(Clock clock, double spacing) const;

  bool operator==(const TimeAxis&) const = default;

 private:
  std::shared_ptr<const Folds> folds_;
  double from_, to_;
  double left_, width_;  ///< In positions.
};

}  // namespace warpsight::gui
