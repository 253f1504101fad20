#pragma once

#include <string>
#include <utility>
#include <vector>

#include "engine/sweep/workspace.h"

namespace warpsight::sweep {

struct PointResult {
  enum class State : std::uint8_t { Pending, Queued, Finished, Limited, Interrupted, Failed };

  State state = State::Pending;
  bool has_log = false;
  std::string time;  ///< "9,243 kernel cycles", and whether launches were untimed.
  std::vector<std::pair<std::string, std::string>> totals;  ///< Only if it is done.

  bool done() const { return state == State::Finished || state == State::Limited; }
  const char* name() const;
};

/// For a point that is not running or queued.
PointResult result_of(const Workspace& workspace, const Point& point);

/// Writes results.csv, and points.json for the viewer. `results` stand beside `points`.
void write_results(const Workspace& workspace, const SweepFile& sweep, const std::vector<Point>& points,
                   const std::vector<PointResult>& results);

}  // namespace warpsight::sweep
