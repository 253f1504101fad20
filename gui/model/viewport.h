#pragma once

#include <QElapsedTimer>
#include <QObject>
#include <optional>
#include <vector>

#include "gui/model/time_axis.h"

namespace warpsight::gui {

struct Bookmark {
  QString name;
  std::uint64_t cycle = 0;
  log::Range view;
};

/// The time axis, cursor and selection that all views of a log share.
class Viewport : public QObject {
  Q_OBJECT

 public:
  /// Call it whenever the log grows. Nothing is folded if `folds` is null.
  void set_log(std::uint64_t cycles, std::shared_ptr<const Folds> folds, const Clock& in_time);

  TimeAxis axis() const { return {folds_, from_, to_}; }
  TimeAxis whole_axis() const { return {folds_, start(), end_}; }
  /// A `factor` over 1 zooms in, and the cycle at `fraction` stays put.
  void zoom_about(double fraction, double factor);
  /// By this share of the view's width.
  void pan(double fraction);
  void show(log::Range range);
  /// With a margin on each side.
  void show_around(log::Range range);
  void show_all();
  void back() { travel(past_, future_); }
  void forward() { travel(future_, past_); }

  /// Whether the view moves on as the log grows. Moving away from the end stops that.
  bool following() const { return to_ >= end_; }
  void follow();

  Clock clock() const { return microseconds_ ? in_time_ : Clock{}; }
  void set_microseconds(bool microseconds);

  std::uint64_t cursor() const { return cursor_; }
  void set_cursor(double cycle);
  /// Pans if the cursor is out of sight.
  void reveal_cursor();

  const std::optional<log::Range>& selection() const { return selection_; }
  /// The selection, or else everything.
  log::Range range() const { return selection_.value_or(log::Range{}); }
  void select(std::optional<log::Range> range);

  const std::vector<Bookmark>& bookmarks() const { return bookmarks_; }
  void set_bookmarks(std::vector<Bookmark> bookmarks);

 Q_SIGNALS:
  /// Also for the clock and the bookmarks.
  void axis_changed();
  void bookmarks_changed();
  void clock_changed();
  void cursor_changed();
  void selection_changed();

 private:
  using History = std::vector<std::pair<double, double>>;

  double start() const { return folds_ ? folds_->first_cycle() : 0; }
  /// `left` and `width` are fractions of the whole axis. The steps of one gesture make one entry in the history.
  void move(double left, double width, bool gesture);
  void travel(History& from, History& to);

  std::shared_ptr<const Folds> folds_;
  double end_ = 1;
  Clock in_time_;
  double from_ = 0, to_ = 1;
  bool microseconds_ = false;
  std::uint64_t cursor_ = 0;
  std::optional<log::Range> selection_;
  std::vector<Bookmark> bookmarks_;
  History past_, future_;
  QElapsedTimer last_gesture_;
};

}  // namespace warpsight::gui
