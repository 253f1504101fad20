#pragma once

#include <atomic>
#include <optional>
#include <queue>
#include <tuple>
#include <vector>

#include "engine/base/ring.h"
#include "engine/timing/network/request.h"
#include "engine/timing/network/topology.h"

namespace warpsight::timing {

/// What a slice has for the hub.
struct HubOutbox {
  void push(Request& request, Cycle leaves) {
    if (packets.empty()) any->store(true, std::memory_order_relaxed);
    packets.push_back({.cycle = leaves, .request = &request});
  }

  std::vector<Packet> packets;
  std::atomic<bool>* any = nullptr;  ///< Set when any slice has some.
};

/// The hub's way to and from the L2 slices, which takes as long as the crossbar's. Its requests then share a slice's
/// queue with those of the SMs.
class SlicePorts {
 public:
  struct Endpoint {
    HubOutbox* outbox;
    Ring<Packet>* inbox;
    std::uint32_t* unsorted;
    Cycle* wake;
  };

  SlicePorts(const config::GpuConfig& config, const Topology& topology, Cycles window, std::vector<Endpoint> slices);

  /// A request of the hub's own goes to its line's home.
  void send(Request& request, Cycle now);
  /// An SM's request for the host's memory goes back the way it came.
  void answer(Request& request, Cycle now);

  /// The next that has arrived before `edge`, if there is one. An edge takes all, and ends with `deliver`.
  std::optional<Packet> take(Cycle edge);
  void deliver(Cycle edge);

  bool at_rest() const { return arriving_.empty() && leaving_.empty() && !any_.load(std::memory_order_relaxed); }

 private:
  struct Timed {
    Packet packet;
    std::uint64_t order;

    bool operator<(const Timed& other) const {
      return std::tie(packet.cycle, order) > std::tie(other.packet.cycle, other.order);
    }
  };

  const Topology& topology_;
  Cycles window_, latency_;
  std::vector<Endpoint> slices_;
  std::priority_queue<Timed> arriving_, leaving_;
  std::uint64_t order_ = 0;
  alignas(64) std::atomic<bool> any_ = false;
};

}  // namespace warpsight::timing
