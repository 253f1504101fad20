#pragma once

#include <chrono>
#include <string_view>

#include "engine/base/units.h"

namespace warpsight::checkpoint {

/// How far apart checkpoints are, by one of two clocks.
struct Interval {
  using Seconds = std::chrono::duration<double>;

  Cycle cycles = never;
  Seconds time = Seconds::max();
};

/// "2000000", or "90s", "10min" or "1.5h". Throws InputError.
Interval parse_interval(std::string_view text);

}  // namespace warpsight::checkpoint
