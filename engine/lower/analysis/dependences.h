#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/lower/ir/ir.h"

namespace warpsight::lower {

struct Dependence {
  std::uint32_t later = 0;
  bool on_result = false;  ///< Otherwise the later node only has to come after.
  bool as_guard = false;
};

/// For each of a run of nodes that nothing branches into, the nodes that must stay after it. With
/// `whole_warp`, shuffles may pass each other.
std::vector<std::vector<Dependence>> find_dependences(const Routine& routine, std::span<const Node> nodes,
                                                      bool whole_warp);

/// Whether nothing may move across `node`.
bool is_scheduling_fence(const Node& node);

}  // namespace warpsight::lower
