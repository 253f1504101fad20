#include "engine/cuda/client/graph_memory.h"

namespace warpsight::cuda::client {

Node GraphAllocations::allocation_node(Bytes bytes, Stream* capturing) {
  require(bytes > 0);
  if (capturing != nullptr) {
    if (const auto fitting = capturing->freed.lower_bound(bytes); fitting != capturing->freed.end())
      return {.type = Node::Type::Allocate, .allocation = capturing->freed.extract(fitting).mapped()};
  }
  const Allocation wanted{.bytes = bytes, .owner = Allocation::Owner::Graph};
  const Address address = memory_.allocate(wanted);
  bytes_ += bytes;
  peak_bytes = std::max(peak_bytes, bytes_);
  const GraphMemory made{address, bytes, capturing != nullptr ? capturing->capture->id : 0};
  return {.type = Node::Type::Allocate, .allocation = all_[address] = std::make_shared<GraphMemory>(made)};
}

Node GraphAllocations::free_node(Address address, Stream* capturing) {
  require(holds(address));
  const std::shared_ptr<GraphMemory>& allocation = all_.at(address);
  if (capturing != nullptr && capturing->capture->id == allocation->capture) {
    require(std::ranges::none_of(capturing->freed, [&](const auto& entry) { return entry.second == allocation; }));
    capturing->freed.emplace(allocation->bytes, allocation);
  }
  return {.type = Node::Type::Free, .allocation = allocation};
}

void GraphAllocations::free(Address address, protocol::Sequence turn) {
  const std::shared_ptr<GraphMemory>& allocation = all_.at(address);
  require(std::exchange(allocation->live, false));
  allocation->freed_at = turn;
  if (release_if_unneeded(allocation)) all_.erase(address);
}

void GraphAllocations::collect() {
  std::erase_if(all_, [&](const auto& entry) { return release_if_unneeded(entry.second); });
}

bool GraphAllocations::release_if_unneeded(const std::shared_ptr<GraphMemory>& allocation) {
  if (allocation->live || allocation.use_count() > 1) return false;
  bytes_ -= allocation->bytes;
  memory_.forget(allocation->address);
  streams_.release(allocation->address, allocation->freed_at);
  return true;
}

}  // namespace warpsight::cuda::client
