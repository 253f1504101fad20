#pragma once

#include "gui/model/track_data.h"
#include "gui/render/shapes.h"

// Paints tracks for the window and for figures alike. Nothing is drawn outside `plot`, since SVG ignores clipping.

namespace warpsight::gui {

/// `overlay` is the legend's entry for this log, if several share the plot.
void paint_track(QPainter& painter, const QRectF& plot, const TrackData& data, const Contents& contents, const Ink& ink,
                 const LegendEntry* overlay = nullptr);

QColor row_colour(const TrackData& data, std::size_t row, const Theme& theme);
/// Adds the rows that are in sight and not yet listed, for a stack or for several lines.
void add_to_legend(std::vector<LegendEntry>& legend, const TrackData& data, const Theme& theme);
/// The heatmap row that is drawn at this share of the plot's height, from the top.
std::size_t row_at(const TrackData& data, double fraction);

/// A filled outline of one row, with no scale.
void paint_sparkline(QPainter& painter, const QRectF& plot, const std::vector<float>& values, const QColor& colour);

}  // namespace warpsight::gui
