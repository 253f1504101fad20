#pragma once

#include "logformat/catalog.h"
#include "logformat/queries.h"

namespace warpsight::gui {

/// The cycles of `baseline` that match `edges` of `own`. Launches are paired by name, the nth with the nth, or else in
/// order if both logs have as many. Each pair starts together. Once the baseline's launch has ended its edges repeat,
/// and if it is the longer, its rest falls in the last bin.
log::Edges aligned_edges(const log::Catalog& own, const log::Catalog& baseline, const log::Edges& edges);

}  // namespace warpsight::gui
