#pragma once

#include <cstddef>

#include "engine/exec/footprint.h"

namespace warpsight::exec {

/// What a launch did that decides how long it would take. None of it depends on the host's threads.
struct Effort {
  std::uint64_t instructions = 0;
  std::uint64_t longest_warp = 0;    ///< In instructions.
  std::uint64_t requests = 0;        ///< Each access to global memory counts once for each line that it touches.
  std::uint64_t atomic_repeats = 0;  ///< Lanes of an atomic whose bank an earlier lane has used.

  void add(const Effort& other) {
    instructions += other.instructions;
    longest_warp = std::max(longest_warp, other.longest_warp);
    requests += other.requests;
    atomic_repeats += other.atomic_repeats;
  }
};

/// What Machine::run notes of an untimed launch, for a caller that warms caches or estimates time.
struct Tracking {
  /// A Footprint's time is the launch's ordinal, then the wave of its block, then how far the warp had come. That is
  /// roughly the order on a chip, where a wave's blocks run side by side.
  static constexpr unsigned wave_bits = 12, progress_bits = 18;
  static constexpr std::uint64_t first_use_of(std::uint64_t ordinal) {
    return ordinal << (wave_bits + progress_bits + Footprint::Touch::flag_bits);
  }

  struct SavedLine {
    Address address;
    std::array<std::byte, Footprint::line_bytes> bytes;
  };

  std::uint64_t ordinal = 1;
  /// The L2 partition of each block that is resident at first. Later waves are taken to lie alike.
  std::vector<std::uint8_t> partitions{0};
  /// Machine::undo must be possible, so the launch stops short of all that cannot be undone.
  bool tentative = false;
  /// Whether the host may be looking at managed memory, as it may at pinned memory.
  bool host_is_awake = false;

  Footprint footprint;
  Effort effort;
  std::vector<std::uint8_t> code_lines;                         ///< Not 0 for each line of its code that ran.
  std::array<std::vector<SavedLine>, Footprint::shards> saved;  ///< If tentative: as they were before a write.
};

}  // namespace warpsight::exec
