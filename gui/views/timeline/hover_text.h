#pragma once

#include "gui/model/pipeline_view.h"
#include "gui/views/hover_card.h"
#include "gui/views/timeline/track_frame.h"

namespace warpsight::gui {

/// What a track shows at a place, in shares of a strip's width and of its height from the top.
std::vector<HoverRow> describe_point(const TrackFrame& frame, std::size_t strip, Clock clock, QPointF place);
std::vector<HoverRow> describe_bar(const Bar& bar, const Contents& contents, Clock clock);
/// Of a pipeline. Null if there is none.
const PipelineView::Piece* piece_under(const TrackData& data, QPointF place);

}  // namespace warpsight::gui
