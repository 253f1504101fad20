#pragma once

#include "gui/figure/chart_data.h"

class QPainter;

// The only module that uses Qt Charts, which is why the viewer is under the GPL. These paint in the painter's font, on
// the UI thread.

namespace warpsight::gui {

void paint_bars(QPainter& painter, const QRectF& area, const BarData& data, bool legend, const Ink& ink);
void paint_points(QPainter& painter, const QRectF& area, const PointData& data, bool legend, const Ink& ink);
/// `data` has at least one point, and a roof.
void paint_roofline(QPainter& painter, const QRectF& area, const RooflineData& data, const Ink& ink);

}  // namespace warpsight::gui
