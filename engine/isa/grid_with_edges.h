#pragma once

#include "engine/isa/grid.h"

namespace warpsight::isa {

/// A launch whose blocks signal each other by themselves, and not through the Environment.
class GridWithEdges : public Grid {
 public:
  /// Called at each edge from its first block to its end, while no SM runs. Returns the warps that go on.
  virtual std::span<const Wakeup> at_edge() = 0;
};

}  // namespace warpsight::isa
