#pragma once

#include <algorithm>
#include <vector>

#include "engine/exec/code/op.h"

namespace warpsight::exec {

/// Numbers lines in the order in which they are first seen. It is filled and emptied thousands of times a second, where
/// std::unordered_map would spend the time on allocating.
class LineIndex {
 public:
  /// The line's number, which is the former `size()` if it is new. `line` is not 0.
  u32 add(u64 line) {
    Slot* slot = slot_of(line);
    if (slot->line == line) return slot->number;
    *slot = {line, size_};
    if (2 * ++size_ > slots_.size()) resize(2 * slots_.size());
    return size_ - 1;
  }

  u32 size() const { return size_; }

  void clear() {
    if (size_ == 0) return;
    slots_.assign(std::max<std::size_t>(std::bit_ceil(2 * size_), fewest_slots), {});
    size_ = 0;
  }

 private:
  static constexpr std::size_t fewest_slots = 64;

  struct Slot {
    u64 line = 0;
    u32 number = 0;
  };

  Slot* slot_of(u64 line) {
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = (line * 0x9e3779b97f4a7c15 >> 32) & mask;
    while (slots_[at].line != line && slots_[at].line != 0) at = (at + 1) & mask;
    return &slots_[at];
  }

  void resize(std::size_t slots) {
    std::vector<Slot> old(slots);
    old.swap(slots_);
    for (const Slot& slot : old) {
      if (slot.line != 0) *slot_of(slot.line) = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(fewest_slots);
  u32 size_ = 0;
};

}  // namespace warpsight::exec
