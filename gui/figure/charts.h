#pragma once

#include "gui/figure/chart_data.h"

class QPainter;

// The only module that uses Qt Charts, which is why the viewer is under the GPL. These paint in the painter's font, on
// the UI thread.

namespace warpsight::gui {

inline constexpr const char* own_roof_note = "Dashed: the roof for a kernel's own data types";

/// Returns the height used. If `area` has none, the chart takes its natural one. Throws InputError if it is too small,
/// or if there is nothing to draw.
double paint_chart(QPainter& painter, const QRectF& area, const Figure& figure, const Ink& ink);

/// The same for a roofline, with `recipe`'s labels and limits. `data` lacks nothing.
double paint_roofline(QPainter& painter, const QRectF& area, const RooflineData& data, const Recipe& recipe,
                      const Ink& ink);

}  // namespace warpsight::gui
