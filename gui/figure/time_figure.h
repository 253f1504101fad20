#pragma once

#include "gui/figure/figure.h"

class QPainter;

namespace warpsight::gui {

/// Paints the tracks one above another over one time axis, in the painter's font, and returns the height used. If
/// `area` has no height, the tracks take their natural ones. Throws InputError if it is too small for the text.
double paint_time_figure(QPainter& painter, const QRectF& area, const Figure& figure, const Ink& ink);

}  // namespace warpsight::gui
