#pragma once

#include "gui/model/track_data.h"
#include "gui/views/hover_card.h"

namespace warpsight::gui {

/// What a track shows at `cycle`, and at the share `depth` of its height from the top.
std::vector<HoverRow> describe_point(const TrackData& data, const Contents& contents, Clock clock, double cycle,
                                     double depth);
std::vector<HoverRow> describe_bar(const Bar& bar, const Contents& contents, Clock clock);

}  // namespace warpsight::gui
