#pragma once

#include <QString>
#include <array>
#include <string_view>

#include "logformat/schema/layout.h"

// The profiler's stall reasons in plain words, and in few enough groups to tell apart by colour.

namespace warpsight::gui {

inline constexpr std::string_view warp_states_metric = "sm.warp_states";
inline constexpr std::array state_groups{"issued", "ready", "math", "shared", "memory", "LSU full", "barrier", "other"};
using GroupTimes = std::array<double, state_groups.size()>;

/// An index into `state_groups`.
std::size_t group_of_state(std::string_view state);
/// "waiting for global memory" for "long_scoreboard".
QString state_in_words(std::string_view state);
/// Warp-cycles by group, from counts of every column.
GroupTimes group_times(const log::Layout& layout, log::CountsView counts);

}  // namespace warpsight::gui
