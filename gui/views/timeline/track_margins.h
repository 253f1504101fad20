#pragma once

#include "gui/model/track_data.h"
#include "gui/render/shapes.h"

// The words around a track's plot.
namespace warpsight::gui {

/// The part of an address map's header that its offsets take.
inline constexpr int offsets_width = 50;

/// What its values are of: "sectors / cycle", "share of resident warps".
QString track_subtitle(const TrackData& data, const Contents& contents);

/// A title of up to two lines, which leaves `buttons` pixels free beside the first, and under it what there is room
/// for: the legend before the subtitle.
void paint_header(QPainter& painter, const QRectF& area, double buttons, const QString& title, const QString& subtitle,
                  const std::vector<LegendEntry>& legend, const Theme& theme);

/// The limits and a round value between them, after a heatmap's colours.
void paint_scale(QPainter& painter, QRectF area, const TrackData& data, const Theme& theme);
void paint_row_labels(QPainter& painter, const QRectF& plot, const TrackData& data, const Theme& theme);
/// The label of each of a pipeline's rows, in `header`, and its starved share in `margin`. Both are as tall as its
/// plot.
void paint_pipeline_labels(QPainter& painter, const QRectF& header, const QRectF& margin, const PipelineView& view,
                           const Theme& theme);
/// On a plate that keeps it legible over any data. `corner` is its top left, or top right.
void paint_tag(QPainter& painter, QPointF corner, Qt::Alignment side, const QString& text, const Theme& theme);

}  // namespace warpsight::gui
