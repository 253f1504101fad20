#pragma once

#include <functional>
#include <vector>

#include "engine/sweep/workspace.h"

namespace warpsight::sweep {

/// Sets up and runs the points, `jobs` at a time, and calls `ended` for each. Returns false if a signal stopped it;
/// the runs under way are then stopped too, and waited for.
bool run_locally(Workspace& workspace, const std::vector<const Point*>& points, unsigned jobs,
                 const std::function<void(const Point&)>& ended);

}  // namespace warpsight::sweep
