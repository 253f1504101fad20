#pragma once

#include "gui/model/pipeline_view.h"
#include "gui/render/shapes.h"

namespace warpsight::gui {

QRectF row_area(const PipelineView& view, const QRectF& plot, std::size_t row);
/// Its row is `none` outside all rows.
PipelineView::Place place_at(const PipelineView& view, const QRectF& plot, double y);

/// The rows, and once few are in view, an arrow from what ended each phase to those that waited for it.
void paint_async_pipeline(QPainter& painter, const QRectF& plot, const PipelineView& view, const TimeAxis& axis,
                          const Ink& ink);
/// The looks of the waits in it. On paper, the first also has the starved groups' shares.
std::vector<LegendEntry> pipeline_legend(const PipelineView& view, const Theme& theme);

}  // namespace warpsight::gui
