#pragma once

#include "logformat/catalog.h"
#include "logformat/queries.h"

namespace warpsight::gui {

/// The cycles of `baseline` that match `edges` of `own`. Launches are paired by name, the nth with the nth, or else in
/// order if both logs have as many. Time is stretched so that each pair starts, begins its blocks and ends together.
log::Edges aligned_edges(const log::Catalog& own, const log::Catalog& baseline, const log::Edges& edges);

}  // namespace warpsight::gui
