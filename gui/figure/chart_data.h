#pragma once

#include <QColor>
#include <QStringList>
#include <cmath>

#include "gui/figure/figure.h"

// The numbers of charts that are not over time. Launches of one kernel are added up.

namespace warpsight::gui {

struct BarData {
  struct Series {
    QString name;
    QColor colour;
    std::vector<double> values;  ///< By group.
  };

  /// A name for the groups from `first` up to `last`.
  struct Heading {
    QString name;
    qsizetype first = 0, last = 0;
  };

  QStringList groups;  ///< One with no name is a gap between headings.
  std::vector<Heading> headings;
  std::vector<Series> series;
  QString quantity;
  QString across;  ///< What the groups are, if their names do not say.
  bool stacked = false;
  bool normalized = false;  ///< To the first series. With several groups, the last is their geometric mean.
};

/// One log gives a bar for each kernel. Several are grouped by program, or else by the kernels that they share, and
/// normalized to the first; with nothing in common, each is one bar. A counter with categories is stacked, as shares.
BarData bar_data(const Figure& figure);

/// Over all launches that were read.
double value_of_log(const FigureSource& source, const std::string& formula);

/// Points on two axes that are not time.
struct PointData {
  struct Series {
    QString name;
    QList<QPointF> points;
  };

  QString across, up;
  std::vector<Series> series;
  QStringList steps;  ///< For a swept setting: its values, which stand at 0, 1, ... and whose points are joined.
};

/// Against a formula, a point for each launch. Against a setting, a point for each log and a line for each program.
PointData point_data(const Figure& figure);

struct RooflineData {
  struct Point {
    QString name;
    std::size_t colour = 0;
    double flops_per_byte = 0, flops_per_second = 0;

    /// It moved nothing through DRAM, and stands at the right edge.
    bool in_cache() const { return std::isinf(flops_per_byte); }
  };

  struct Roof {
    QString label;
    log::Roofline peaks;
  };

  log::Roofline roof;             ///< The first log's.
  std::vector<Roof> other_roofs;  ///< Of the logs whose chips have other peaks.
  std::vector<Point> points;
  int left_out = 0;  ///< Kernels with no floating-point work, which have no place on it.
};

RooflineData roofline_data(const std::vector<FigureSource>& sources);
/// Why there is nothing to draw; empty if there is something.
QString roofline_lack(const RooflineData& data);

QString chart_csv(const Figure& figure);

}  // namespace warpsight::gui
