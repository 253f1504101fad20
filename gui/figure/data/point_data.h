#pragma once

#include <QStringList>

#include "gui/figure/data/results.h"

namespace warpsight::gui {

/// Points on two axes that are not time.
struct PointData {
  /// Small and grey, for points that have no name of their own.
  static constexpr std::size_t plain_look = SIZE_MAX;

  struct Point {
    Measure x, y;
    bool on_front = false;  ///< No other point is as good on both axes, and better on one.
  };

  struct Series {
    QString name;
    std::size_t look = 0;     ///< Chooses its colour and its marker,
    std::size_t variant = 0;  ///< and this its dashes.
    bool is_mean = false;
    std::vector<Point> points;
  };

  /// What a look stands for.
  struct Key {
    QString name;
    std::size_t look = 0;
    bool is_mean = false;
  };

  struct Axis {
    QString title;
    std::string unit;
    bool normalized = false;
    bool higher_is_better = false;
  };

  Axis across, up;
  std::vector<Series> series;
  std::vector<Key> keys;
  QStringList variants;  ///< What the dashes stand for, if anything.
  /// For a swept setting: its values, which stand at 0, 1, ... and whose points are joined.
  QStringList steps, step_labels;
  bool has_front = false;
  Notes notes;
};

/// Against a formula, a point for each launch. Against a setting, a point for each run and a line for each benchmark.
PointData point_data(const ChartRuns& runs, const Recipe& recipe);
/// A point for each configuration, from the mean over the benchmarks.
PointData pareto_data(const ChartRuns& runs, const Recipe& recipe);

}  // namespace warpsight::gui
