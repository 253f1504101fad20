#pragma once

#include <algorithm>

#include "engine/base/port.h"

namespace warpsight::timing {

/// A sub-core's tensor core while it works through `wgmma` products, which it takes in order of issue. Their sums stay
/// in the register file, and keep the write port that some other results need.
class TensorCore {
 public:
  bool is_working(Cycle now) const { return now < idle_from_; }

  /// Returns when the product begins.
  Cycle take_product(Cycle now, Cycles duration) {
    const Cycle start = std::max(now, idle_from_);
    idle_from_ = start + duration;
    return start;
  }

  /// How long a result waits for the gaps that the sums leave at that port.
  Cycles wait_for_port(Cycle now, unsigned registers, Cycles gap_interval) {
    const Cycle first = port_.take(now, ticks_at(Cycle{registers} * gap_interval));
    return static_cast<Cycles>(first - now) + (registers - 1) * gap_interval;
  }

 private:
  Cycle idle_from_ = 0;
  Port port_;
};

}  // namespace warpsight::timing
