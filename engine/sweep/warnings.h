#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/sweep/workspace.h"

namespace warpsight::sweep {

/// What a point's run warned of, less what the sweep has said of its settings.
Words warnings_of(const Workspace& workspace, const Point& point);

/// Gathers points' warnings, so that one which many share is shown once.
class WarningList {
 public:
  void add(const Point& point, const Words& warnings);
  /// At most a screenful.
  Words lines() const;

 private:
  struct Entry {
    std::string text, first_point;
    std::size_t points = 0;
  };

  std::vector<Entry> entries_;
  std::map<std::string, std::size_t> places_;
};

}  // namespace warpsight::sweep
