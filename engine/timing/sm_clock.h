#pragma once

#include <utility>
#include <vector>

#include "engine/base/archive.h"
#include "engine/config/gpu_config.h"
#include "logformat/schema/timebase.h"

namespace warpsight::timing {

/// The rate of the SMs' clock, which falls while tensor cores work and for a while after. All cycles are that clock's,
/// so L2 and DRAM then take fewer.
class SmClock {
 public:
  explicit SmClock(const config::ClockConfig& config) : config_(config) {}

  const log::ClockChange& current() const { return current_; }
  /// The time at `now`, in cycles of the full clock.
  double steady_at(Cycle now) const {
    const Cycle low = std::min(now, low_until_);
    return current_.steady_at(static_cast<double>(low)) + static_cast<double>(now - low);
  }

  // Each of these returns whether the rate has changed.
  /// At the edge of a window in which a tensor core has worked.
  bool note_products(Cycle edge, Cycles window) {
    return lower(edge, 1 / config_.tensor_share, edge + round_up(config_.tensor_hold, window));
  }
  bool lower(Cycle now, double slowness, Cycle until) {
    const bool changes = slowness != current_.slowness;
    if (changes) change({now, steady_at(now), slowness});
    low_until_ = slowness == 1 ? never : until;
    return changes;
  }
  bool recover_by(Cycle now) { return low_until_ <= now && lower(low_until_, 1, never); }

  /// For a run that is replayed, in which no tensor core works.
  void set_time(Cycle now, double steady_cycle) { current_ = {now, steady_cycle, 1}; }
  /// Those since the last call.
  std::vector<log::ClockChange> take_changes() { return std::exchange(changes_, {}); }
  void serialize(Archive& archive) { archive(current_, low_until_, changes_); }

 private:
  void change(const log::ClockChange& next) { changes_.push_back(current_ = next); }

  const config::ClockConfig& config_;
  log::ClockChange current_;
  Cycle low_until_ = never;
  std::vector<log::ClockChange> changes_;
};

}  // namespace warpsight::timing
