#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "engine/timing/dram/rules.h"

namespace warpsight::timing {

/// The column commands of a pseudo-channel, each of which has the data bus for one burst. One bank group cannot take
/// them back to back, so accesses to different groups interleave: each has every second slot, say, which is a *lane*.
class Bus {
 public:
  void set_rules(const DramRules& rules) {
    count_ = static_cast<unsigned>(rules.stride / rules.burst);
    restart(last_ + rules.burst, rules);
    free_ = lanes_.front();
  }

  /// When another access could begin, if it goes the same way.
  Ticks free() const { return free_; }
  bool writes() const { return writes_; }

  /// Returns the time of the access's first command. The others follow a stride apart.
  Ticks book(Ticks earliest, unsigned sectors, bool write, const DramRules& rules) {
    if (std::exchange(writes_, write) != write)
      earliest = std::max(earliest, last_ + (write ? rules.read_to_write : rules.write_to_read));
    if (earliest >= last_ + rules.burst) restart(earliest, rules);
    const std::span<Ticks> lanes{lanes_.data(), count_};
    for (Ticks& next : lanes) {
      while (next < earliest) next += rules.stride;
    }
    Ticks& lane = *std::ranges::min_element(lanes);
    const Ticks first = lane;
    lane += sectors * rules.stride;
    last_ = std::max(last_, lane - rules.stride);
    free_ = std::ranges::min(lanes);
    return first;
  }

  void serialize(Archive& archive) { archive(free_, last_, writes_, lanes_); }

 private:
  void restart(Ticks from, const DramRules& rules) {
    for (unsigned lane = 0; lane < count_; ++lane) lanes_[lane] = from + lane * rules.burst;
  }

  Ticks free_ = 0, last_ = 0;
  unsigned count_ = 0;
  bool writes_ = false;
  std::array<Ticks, 16> lanes_{};  ///< The next free slot of each.
};

}  // namespace warpsight::timing
