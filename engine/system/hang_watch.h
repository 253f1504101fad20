#pragma once

#include <optional>

#include "engine/system/system.h"

namespace warpsight::sys {

/// Decides when a standstill (Clock::is_at_standstill) is a hang. The proof behind a standstill covers only resident
/// warps, so it must last for a whole step in which no block ends: an end would make room for a new block.
class HangWatch {
 public:
  explicit HangWatch(const System& system) : system_(system) {}

  /// Call one of these two after each step, and `reset` also when something from outside may wake a warp.
  void note_standstill();
  void reset();

  bool is_hung() const { return is_hung_; }

 private:
  struct Standstill {
    Moment since{};
    std::uint64_t blocks_done = 0;
  };

  const System& system_;
  std::optional<Standstill> standstill_;
  bool is_hung_ = false;
};

}  // namespace warpsight::sys
