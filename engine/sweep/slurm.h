#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/sweep/workspace.h"

// Talks to Slurm through its commands. Each function throws std::runtime_error if one of those fails.

namespace warpsight::sweep {

/// The array tasks that Slurm still holds: waiting, running, suspended or requeued.
class SlurmQueue {
 public:
  /// Asks at the first call for each cluster and user, and keeps the answer.
  bool holds(const SlurmTask& job);

 private:
  std::map<std::pair<std::string, unsigned>, std::set<std::string>> held_;
};

struct Submission {
  Words arrays;            ///< Their ids.
  std::size_t points = 0;  ///< The first so many.
  std::string refusal;     ///< What sbatch said of the rest, for which the site's limits have no room now.
};

/// Sets the points up and submits them as job arrays no larger than the site allows, each of which runs `at_once` at
/// a time, or any number for 0. `options` go to sbatch.
Submission submit(Workspace& workspace, const std::vector<const Point*>& points, unsigned at_once,
                  const Words& options);

}  // namespace warpsight::sweep
