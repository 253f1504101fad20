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

  /// How long a result waits for the gaps that the sums leave at that port. One with a fixed latency goes before those
  /// that can be kept waiting.
  Cycles wait_for_port(Cycle now, unsigned registers, Cycles gap_interval, bool fixed) {
    const Ticks duration = ticks_at(Cycle{registers} * gap_interval);
    const Cycle behind_all = port_.take(now, duration);
    const Cycle first = fixed ? fixed_results_.take(now, duration) : behind_all;
    return static_cast<Cycles>(first - now) + (registers - 1) * gap_interval;
  }

 private:
  Cycle idle_from_ = 0;
  Port port_, fixed_results_;
};

}  // namespace warpsight::timing
