#pragma once

#include <QString>
#include <array>
#include <string_view>

#include "gui/model/contents.h"

// The profiler's stall reasons in plain words, and in few enough groups to tell apart by colour.

namespace warpsight::gui {

inline constexpr CounterName warp_states_metric{"sm.warp_states"};
inline constexpr std::array state_groups{"issued", "ready", "math", "shared", "memory", "LSU full", "barrier", "other"};
using GroupTimes = std::array<double, state_groups.size()>;

/// The profiler's name for a category of sm.warp_states; empty if the log has no such category.
std::string state_name(const Contents& contents, std::uint32_t category);
/// An index into `state_groups`.
std::size_t group_of_state(std::string_view state);
/// "waiting for global memory" for "long_scoreboard".
QString state_in_words(std::string_view state);
/// The cycles that warps spent in each of `state_groups`. `counts` must have every column of `layout`.
GroupTimes group_times(const log::Layout& layout, log::CountsView counts);

}  // namespace warpsight::gui
