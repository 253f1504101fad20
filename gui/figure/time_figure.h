#pragma once

#include "gui/figure/figure.h"
#include "gui/figure/panel_fit.h"

class QPainter;

namespace warpsight::gui {

/// Paints the tracks one above another over one time axis, in the painter's font, and returns the height used. If
/// `area` has no height, the tracks take their natural ones. Throws InputError if it is too small for the text.
/// With a `fit`, it is a panel, and leaves its notes to the figure.
double paint_time_figure(QPainter& painter, const QRectF& area, const Figure& figure, const Ink& ink,
                         PanelFit* fit = nullptr);

}  // namespace warpsight::gui
