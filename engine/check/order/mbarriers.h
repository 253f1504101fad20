#pragma once

#include "engine/check/order/block_order.h"

namespace warpsight::check {

/// A thread, and where it stood.
struct Doer {
  u64 block = 0;
  u32 thread = 0, instruction = 0;
};

struct Mbarrier {
  u32 offset = 0;
  u32 strand = 0;
  u32 phases = 0;  ///< That have ended.
  Clock arrived, released;
  Stamp initialised;  ///< Its time is 0 before that.
  Doer initialiser;
  std::int64_t bytes_under_way = 0;
  Doer last_copier;

  /// For a copy that the present phase waits for.
  Stamp stamp() const { return {strand, phases + 1}; }
  void end_phase() {
    released = arrived;
    released.known.raise(strand, ++phases);
  }
};

/// Those of one block.
class Mbarriers {
 public:
  void clear() { count_ = 0; }

  Mbarrier& at(u32 offset, const BlockOrder& order) {
    const auto end = offsets_.begin() + count_;
    if (const auto found = std::find(offsets_.begin(), end, offset); found != end)
      return all_[found - offsets_.begin()];
    if (count_ == all_.size()) {
      all_.emplace_back();
      offsets_.emplace_back();
    }
    offsets_[count_] = offset;
    all_[count_] = {offset, order.mbarrier_strand(count_)};
    return all_[count_++];
  }

 private:
  u32 count_ = 0;
  std::vector<u32> offsets_;
  std::vector<Mbarrier> all_;
};

}  // namespace warpsight::check
