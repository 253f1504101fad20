#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/api/tally.h"
#include "engine/isa/instruction.h"

namespace warpsight::timing {

/// One launch of a kernel, from the moment when the chip gets it.
struct LaunchState {
  KernelId id{log::none};  ///< Launches are numbered from 0, as in the log.
  StreamId stream{};
  int priority = 0;     ///< Lower is more urgent, as in CUDA.
  KernelSlot slot = 0;  ///< For Tally::add. Until its first block is placed it is 0, which counts for no kernel.
  std::string name;
  Address code_address = 0;  ///< Of its first instruction.

  std::uint64_t blocks = 0, dispatched = 0, done = 0;  ///< In its grid, sent to an SM, and ended.
  std::uint32_t blocks_in_cluster = 1;
  unsigned warps_per_block = 0;
  unsigned blocks_per_sm = 0;  ///< The most that fit on an SM which runs nothing else.
};

/// Tells more about the Origin of an access. A slot is used again once its launch has left the chip, so look it up
/// when the access comes, and keep the answer.
class Launches {
 public:
  /// For a slot with no launch, such as a copy's, the `id` is log::none.
  const LaunchState& operator[](KernelSlot slot) const {
    return slot < by_slot_.size() && by_slot_[slot] != nullptr ? *by_slot_[slot] : none_;
  }

  /// The instruction's address, or PC. It is the same in each launch of a kernel, and no other kernel has it.
  Address code_address(const Origin& origin) const {
    return (*this)[origin.kernel].code_address + origin.instruction * isa::instruction_bytes;
  }

  void set(KernelSlot slot, const LaunchState* launch) {
    if (slot >= by_slot_.size()) by_slot_.resize(slot + 1);
    by_slot_[slot] = launch;
  }

 private:
  std::vector<const LaunchState*> by_slot_;
  LaunchState none_;
};

}  // namespace warpsight::timing
