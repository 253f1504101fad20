#pragma once

#include <set>
#include <string>
#include <vector>

#include "engine/sweep/workspace.h"

// Talks to Slurm through its commands. Each function throws std::runtime_error if one of those fails.

namespace warpsight::sweep {

/// This user's array tasks that wait or run, as "JOB_TASK".
std::set<std::string> queued_jobs();

/// Sets the points up and submits them as job arrays no larger than the site allows, each of which runs `at_once` at
/// a time, or any number for 0. `options` go to sbatch. Returns the arrays' ids.
Words submit(Workspace& workspace, const std::vector<const Point*>& points, unsigned at_once, const Words& options);

}  // namespace warpsight::sweep
