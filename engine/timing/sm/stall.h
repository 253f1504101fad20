#pragma once

#include <array>
#include <cstdint>

namespace warpsight::timing {

/// What a resident warp does in a cycle, by the profiler's names.
enum class Stall : std::uint8_t {
  Selected,
  NotSelected,
  LongScoreboard,
  ShortScoreboard,
  Wait,
  Barrier,
  MathPipeThrottle,
  LgThrottle,
  MioThrottle,
  NoInstruction,
  BranchResolving,
  Membar,
  Sleeping,
  Drain,
  ConstantMiss,
  AsyncMath,
  Dispatch,
};

inline constexpr std::array<const char*, 17> stall_names{
    "selected",      "not_selected", "long_scoreboard", "short_scoreboard", "wait",   "barrier",  "math_pipe_throttle",
    "lg_throttle",   "mio_throttle", "no_instruction",  "branch_resolving", "membar", "sleeping", "drain",
    "constant_miss", "gmma",         "dispatch_stall"};

}  // namespace warpsight::timing
