#pragma once

#include "gui/figure/chart_data.h"
#include "gui/figure/panel_fit.h"

class QPainter;

// The only module that uses Qt Charts, which is why the viewer is under the GPL. These paint in the painter's font, on
// the UI thread.

namespace warpsight::gui {

inline constexpr const char* own_roof_note = "Dashed: the roof for a kernel's own data types";

/// Returns the height used. If `area` has none, the chart takes its natural one. Throws InputError if it is too small,
/// or if there is nothing to draw. With a `fit`, it is a panel, and leaves its notes to the figure.
double paint_chart(QPainter& painter, const QRectF& area, const Figure& figure, const Ink& ink,
                   PanelFit* fit = nullptr);

/// The same for each kind of data, with `recipe`'s labels and limits and no notes. A roofline's data lacks nothing.
double paint_bars(QPainter& painter, const QRectF& area, const BarData& data, const Recipe& recipe, const Ink& ink,
                  PanelFit* fit);
double paint_points(QPainter& painter, const QRectF& area, const PointData& data, const Recipe& recipe, const Ink& ink,
                    PanelFit* fit);
double paint_heat(QPainter& painter, const QRectF& area, const HeatData& data, const Recipe& recipe, const Ink& ink,
                  PanelFit* fit);
double paint_roofline(QPainter& painter, const QRectF& area, const RooflineData& data, const Recipe& recipe,
                      const Ink& ink, PanelFit* fit = nullptr);

}  // namespace warpsight::gui
