#pragma once

#include <vector>

#include "engine/base/port.h"
#include "engine/base/ring.h"
#include "engine/timing/component.h"
#include "engine/timing/network/request.h"
#include "engine/timing/network/topology.h"

namespace warpsight::timing {

/// Carries requests from SMs to slices and replies back. The SMs of a GPC share one link each way. It runs at the edge
/// of each window, over the packets that left in that window; each keeps its own cycle.
class Crossbar final : public Component {
 public:
  struct Endpoint {
    Ring<Packet>* outbox;
    Ring<Packet>* inbox;
    Cycle* wake;  ///< Lowered to the arrival of a packet.
    Backlog* backlog;
  };

  Crossbar(const config::GpuConfig& config, const Topology& topology, Cycles window, std::vector<Endpoint> sms,
           std::vector<Endpoint> slices);

  /// The least time from a packet's leaving to its arrival.
  static Cycles shortest_delay(const config::GpuConfig& config);

  /// The part of a slice's latency that its replies spend in its outbox. The rest is added on their way, which must be
  /// no shorter than a window.
  static Cycles time_in_outbox(const config::GpuConfig& config, Cycles window);

  /// It is busy until every request that has entered has come back out as a reply.
  Cycle next_activity() const override { return entered_ == answered_ ? never : 0; }
  /// The two directions share nothing, so they may run at once.
  unsigned shards() const override { return 2; }
  void exchange(unsigned shard, Cycle edge, bool shared) override {
    shard == 0 ? forward_requests(edge, shared) : forward_replies(edge, shared);
  }
  bool at_rest() const override { return entered_ == answered_; }
  void serialize(Archive& archive) override;

 private:
  struct Cluster {
    std::vector<Ring<Packet>*> senders;
    Ring<Packet> waiting;                ///< For the link.
    std::vector<std::uint16_t> held_up;  ///< The SMs that have something in `held_`.
    std::size_t turn = 0;                ///< Among those.
    Port requests, data_out;
  };

  /// Puts a window's packets in order of cycle.
  class Sorter {
   public:
    explicit Sorter(Cycles window) : by_cycle_(window) {}

    bool empty() const { return occupied_ == 0; }
    void add(const Packet& packet, Cycle cycle);
    /// Adds what gets here before `edge`, `delay` after it leaves `queue`.
    void collect(Ring<Packet>& queue, Cycle edge, Cycles delay = 0);
    /// Calls `visit` on each, earliest first, and forgets them.
    template <class Visit>
    void drain(Visit&& visit);

   private:
    std::vector<std::vector<Packet>> by_cycle_;
    std::uint64_t occupied_ = 0;
  };

  void forward_requests(Cycle edge, bool shared);
  void forward_replies(Cycle edge, bool shared);
  void send_from(Cluster& cluster, Cycle edge);
  void send_held(Cluster& cluster, Cycle edge);
  bool has_room(const Packet& packet) { return slices_[packet.destination].backlog->of(packet) < slice_credits_; }
  /// Returns false if the cluster's link has no turn left before `edge`.
  bool send(Cluster& cluster, const Packet& packet, Cycle edge);
  void hand_over(Request& reply, unsigned sm, unsigned bytes, Cycle in_cluster);

  const Topology& topology_;
  Cycles window_, request_latency_;
  std::uint32_t slice_credits_;
  Ticks request_ticks_, cluster_out_ticks_, cluster_in_ticks_, sm_in_ticks_;
  std::vector<Endpoint> sms_, slices_;

  std::vector<Cluster> clusters_;
  std::vector<Ring<Packet>> held_;  ///< By SM: a request whose slice has no room, and those behind it.
  alignas(64) Sorter requests_;
  std::uint64_t entered_ = 0, delivered_ = 0;

  alignas(64) Sorter replies_;
  std::vector<Cycles> from_slice_, to_sm_;  ///< The two parts of a reply's way.
  std::vector<Port> cluster_ports_, sm_ports_;
  std::uint64_t answered_ = 0;
};

}  // namespace warpsight::timing
