#pragma once

#include <QColor>
#include <QStringList>
#include <cmath>

#include "gui/figure/chart_runs.h"
#include "gui/figure/figure.h"
#include "gui/figure/notes.h"

// The numbers of charts that are not over time. Launches of one kernel are added up.

namespace warpsight::gui {

struct BarData {
  struct Series {
    QString name;
    QColor colour;
    std::vector<double> values;  ///< By group.
    /// By group: why its bar is missing or not a whole result. Groups beyond its end have none.
    QStringList marks;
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
  bool normalized = false;  ///< To the first series.
  bool has_mean = false;    ///< The last group is the geometric mean of the others.
  bool ordered = false;     ///< The groups are steps of a scale.
  Notes notes;
};

/// One log gives a bar for each kernel. Several are grouped by program, or else by the kernels that they share, and a
/// count or a time is normalized to the first; with nothing in common, each is one bar. A counter with categories is
/// stacked, as shares.
BarData bar_data(const Figure& figure);

/// For each run, whether its counts and time are of the same work as those of the others of its group: as the first's
/// if that is the baseline, or else as the most complete's.
std::vector<bool> comparable_runs(const ChartRuns& runs, bool first_is_baseline);
/// With its unit.
QString axis_title(const log::Quantity& quantity);
/// Says so if `formula` counts cycles, and the runs' are not of one length.
void note_clocks(const ChartRuns& runs, const std::string& formula, Notes& notes);

/// Points on two axes that are not time.
struct PointData {
  struct Series {
    QString name;
    QList<QPointF> points;
  };

  QString across, up;
  std::vector<Series> series;
  QStringList steps;  ///< For a swept setting: its values, which stand at 0, 1, ... and whose points are joined.
  Notes notes;
};

/// Against a formula, a point for each launch. Against a setting, a point for each log and a line for each program.
PointData point_data(const Figure& figure);

struct RooflineData {
  struct Point {
    QString name;
    std::size_t colour = 0;
    double flops_per_byte = 0, flops_per_second = 0;
    double ceiling = 0;     ///< In FLOP/s, for its own mix of types.
    bool tensor = false;    ///< The tensor cores set that.
    bool own_roof = false;  ///< That is none of its chip's roofs.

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
  Notes notes;
};

RooflineData roofline_data(const ChartRuns& runs);
/// Why there is nothing to draw; empty if there is something.
QString roofline_lack(const RooflineData& data);

QStringList chart_notes(const Figure& figure);
/// Its notes follow the table, each on a line that starts with "#".
QString chart_csv(const Figure& figure);

}  // namespace warpsight::gui
