#pragma once

#include "engine/cuda/client/memory.h"
#include "engine/cuda/client/streams.h"

namespace warpsight::cuda::client {

/// The memory of graphs' allocation nodes. It keeps its address from one launch to the next, so it goes back to the
/// device only when it is freed and no graph has a node for it.
class GraphAllocations {
 public:
  GraphAllocations(Memory& memory, Streams& streams) : memory_(memory), streams_(streams) {}

  /// `capturing` is the stream that the node is for, if any. What that has freed is used again.
  Node allocation_node(Bytes bytes, Stream* capturing = nullptr);
  Node free_node(Address address, Stream* capturing = nullptr);

  bool holds(Address address) const { return all_.contains(address); }
  /// For a free outside any graph, which takes effect at `turn`.
  void free(Address address, protocol::Sequence turn);
  /// Gives back what is no longer needed.
  void collect();

  Bytes bytes() const { return bytes_; }
  Bytes peak_bytes = 0;

 private:
  bool release_if_unneeded(const std::shared_ptr<GraphMemory>& allocation);

  Memory& memory_;
  Streams& streams_;
  std::map<Address, std::shared_ptr<GraphMemory>> all_;
  Bytes bytes_ = 0;
};

}  // namespace warpsight::cuda::client
