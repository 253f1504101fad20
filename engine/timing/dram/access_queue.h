#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "engine/api/dram_policies.h"

namespace warpsight::timing {

/// Accesses side by side, oldest first. A scheduler mostly takes an early one, so it is those before it that move up.
class AccessQueue {
 public:
  std::span<const DramAccess> all() const { return {items_.data() + first_, size_}; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }

  void push(const DramAccess& access) {
    if (first_ + size_ == items_.size()) make_room();
    items_[first_ + size_++] = access;
  }

  void remove(std::size_t index) {
    const auto first = items_.begin() + first_, removed = first + static_cast<std::ptrdiff_t>(index);
    std::move_backward(first, removed, removed + 1);
    first_ = --size_ == 0 ? 0 : first_ + 1;
  }

  void serialize(Archive& archive) { archive(items_, first_, size_); }

 private:
  void make_room() {
    items_.erase(items_.begin(), items_.begin() + std::exchange(first_, 0));
    items_.resize(size_ + size_ / 2 + 8);
  }

  std::vector<DramAccess> items_;
  std::uint32_t first_ = 0, size_ = 0;
};

}  // namespace warpsight::timing
