#pragma once

#include <numeric>
#include <vector>

#include "engine/exec/code/op.h"
#include "engine/exec/footprint.h"

namespace warpsight::exec {

/// A list that one thread fills, and that several then read, each for its own shard of memory. Items have `address()`.
template <class Item>
class Sharded {
 public:
  std::vector<Item> items;

  /// Call it between the last change and `each`.
  void seal() {
    starts_.fill(0);
    for (const Item& item : items) ++starts_[Footprint::shard_of(item.address()) + 1];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    std::array<u32, Footprint::shards + 1> next = starts_;
    order_.resize(items.size());
    for (u32 index = 0; index < items.size(); ++index)
      order_[next[Footprint::shard_of(items[index].address())]++] = index;
  }

  /// In the order in which they were added.
  template <class Visit>
  void each(unsigned shard, Visit visit) const {
    for (u32 at = starts_[shard]; at < starts_[shard + 1]; ++at) visit(items[order_[at]]);
  }

 private:
  std::vector<u32> order_;
  std::array<u32, Footprint::shards + 1> starts_{};
};

}  // namespace warpsight::exec
