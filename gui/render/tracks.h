#pragma once

#include "gui/model/track_data.h"
#include "gui/render/shapes.h"

// Paints tracks for the window and for figures alike. Nothing is drawn outside `plot`, since SVG ignores clipping.

namespace warpsight::gui {

/// Lines take the colours from `first_series` on, so that several logs can share a plot.
void paint_track(QPainter& painter, const QRectF& plot, const TrackData& data, const Contents& contents, const Ink& ink,
                 std::size_t first_series = 0);

QColor row_colour(const TrackData& data, std::size_t row, const Theme& theme);
/// The rows that are in sight, for a stack or for several lines.
std::vector<LegendEntry> legend_of(const TrackData& data, const Theme& theme);
/// The heatmap row that is drawn at this share of the plot's height, from the top.
std::size_t row_at(const TrackData& data, double fraction);

/// A filled outline of one row, with no scale.
void paint_sparkline(QPainter& painter, const QRectF& plot, const std::vector<float>& values, const QColor& colour);

}  // namespace warpsight::gui
