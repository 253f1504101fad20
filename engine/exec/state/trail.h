#pragma once

#include "engine/exec/device_memory.h"
#include "engine/exec/observer.h"
#include "engine/exec/state/sharded.h"
#include "engine/exec/state/warp.h"
#include "engine/exec/tracking.h"

namespace warpsight::exec {

class RunningLaunch;

/// Fills in a Tracking with what the warps of one host thread do. Lanes may be noted one by one or together, with the
/// same result.
class Trail {
 public:
  explicit Trail(const DeviceMemory& memory) : memory_(memory) {}

  /// If it runs `ahead`, the footprint is left alone until `commit_touches`.
  void begin(const RunningLaunch& launch, Tracking& tracking, bool ahead);
  void seal() { touches_.seal(); }
  void commit_touches(unsigned shard) const;
  void commit_counts() const;
  /// The room that it takes, in lines of a Draft.
  u64 size() const { return touches_.items.size() / 16; }

  void enter(const Block& block);
  /// The warp is about to run `count` instructions from `first` on.
  void run(Warp& warp, u32 first, u32 count) {
    constexpr u64 most_progress = (1 << Tracking::progress_bits) - 1;
    time_ = wave_time_ + (std::min(warp.tracked_instructions / 4, most_progress) << Footprint::Touch::flag_bits);
    effort_.instructions += count;
    effort_.longest_warp = std::max(effort_.longest_warp, warp.tracked_instructions += count);
    for (u32 line = first / instructions_in_line; line <= (first + count - 1) / instructions_in_line; ++line)
      code_lines_[line] = 1;
    instruction_ = nowhere;
  }

  /// Throws WarpFaulted if a tentative launch is about to write what the host can see.
  void note(const Op& op, isa::Space space, Verb verb, Address begin, Address end) {
    if (prepare(op, space, verb, begin)) note_lines(begin, end);
  }
  /// The same for `bytes` at each lane's offset from `base`, each of which lies in one buffer and one sector.
  void note_lanes(const Op& op, isa::Space space, Verb verb, Address base, const Row& offsets, LaneMask lanes,
                  unsigned bytes);

 private:
  static constexpr u32 instructions_in_line = Footprint::line_bytes / isa::instruction_bytes;

  /// Returns whether the access is to a space that caches hold.
  bool prepare(const Op& op, isa::Space space, Verb verb, Address address);
  void note_line(u64 line, u64 sectors);
  void note_lines(Address begin, Address end);
  void require_unseen(Address address);

  const DeviceMemory& memory_;
  const RunningLaunch* launch_ = nullptr;
  Tracking* tracking_ = nullptr;
  bool ahead_ = false;
  unsigned wave_shift_ = 0, partition_ = 0;
  u64 wave_time_ = 0, time_ = 0;

  // Of the instruction that is running.
  u32 instruction_ = nowhere;
  u64 manner_ = 0, flags_ = 0;
  Footprint::Touch last_{};
  u32 banks_ = 0;
  bool streams_ = false;

  std::array<std::pair<Address, Address>, 8> unseen_{};  ///< Buffers that the host cannot see, by instruction.
  Effort effort_;
  std::vector<u8> code_lines_;
  Sharded<Footprint::Touch> touches_;
};

}  // namespace warpsight::exec
