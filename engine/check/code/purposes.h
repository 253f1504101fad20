#pragma once

#include "engine/check/code/flow.h"

namespace warpsight::check {

/// What becomes of a value. A load whose value has such a purpose may be meant to race.
namespace purpose {
inline constexpr u8 steers = 1;    ///< It decides a branch, or whether an atomic is made.
inline constexpr u8 compared = 2;  ///< A compare-and-swap finds out whether it is stale.
}  // namespace purpose

/// Those of each instruction's results.
std::vector<u8> find_purposes(const lower::Program& program, const Flow& flow);

}  // namespace warpsight::check
