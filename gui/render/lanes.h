#pragma once

#include <set>

#include "gui/model/contents.h"
#include "gui/render/shapes.h"

// What is drawn from the time axis and the catalog alone: kernels, copies, folds and the ruler.

namespace warpsight::gui {

/// Clamped to the plot.
double x_of(const TimeAxis& axis, const QRectF& plot, double cycle);

/// The same for the cycle at which something ends.
double end_x_of(const TimeAxis& axis, const QRectF& plot, double cycle);

/// Kernels and copies by stream, or ranges by depth. A launch's latency is the pale part of its bar, and an untimed one
/// is all pale. Returns the names, as indices, that some bar had no room for.
std::set<std::size_t> paint_lanes(QPainter& painter, const QRectF& plot, const TimeAxis& axis,
                                  const std::vector<Lane>& lanes, const Contents& contents, const Ink& ink);
/// The bar within `reach` pixels of `point`, or null.
const Bar* bar_at(const QRectF& plot, const TimeAxis& axis, const std::vector<Lane>& lanes, QPointF point,
                  double reach);

/// Hatches the stretches where time is squeezed.
void paint_folds(QPainter& painter, const QRectF& plot, const TimeAxis& axis, const Ink& ink);
/// Tints the stretches of estimated launches, in which a track has nothing to show.
void paint_estimates(QPainter& painter, const QRectF& plot, const TimeAxis& axis, const Contents& contents,
                     const Ink& ink);

/// Labelled ticks across `area`, on its top or bottom edge. A label may reach `overhang` beyond either end.
void paint_ruler(QPainter& painter, const QRectF& area, const TimeAxis& axis, Clock clock, Qt::Edge edge,
                 double overhang, const Ink& ink);

}  // namespace warpsight::gui
