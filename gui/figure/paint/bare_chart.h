#pragma once

#include <QChart>
#include <QGraphicsScene>
#include <QLineSeries>
#include <QScatterSeries>

#include "gui/figure/chart_frame.h"

// What the charts that Qt Charts draws have in common.

namespace warpsight::gui {

/// A chart that is all plot, to go in a ChartFrame.
class BareChart {
 public:
  /// The series' upright values are counted from `base`.
  BareChart(const ChartFrame& frame, QAbstractAxis* across, double base = 0);

  void add(QAbstractSeries* series);
  void paint(QPainter& painter);

 private:
  const ChartFrame& frame_;
  double base_;
  QGraphicsScene scene_;
  QChart* chart_ = new QChart;
  QAbstractAxis* up_;
};

QAbstractAxis* axis_for(const Scale& scale);
Scale decades(double lowest, double highest);
std::vector<std::pair<double, QString>> tick_marks(const Scale& scale);

/// SVG ignores clipping, so lines stop at the limits and points beyond them are left out.
QLineSeries* joined(const QList<QPointF>& points, const Scale& up, const QPen& pen);
QScatterSeries* markers(const QList<QPointF>& points, const Scale& up, const LegendEntry& entry, double size,
                        const Ink& ink);

/// A line with a cap of this length across each end.
void paint_error_bar(QPainter& painter, const QLineF& span, double cap, const QPen& pen);
/// The dashed line at 1.
void paint_baseline(QPainter& painter, const ChartFrame& frame, const Ink& ink);

}  // namespace warpsight::gui
