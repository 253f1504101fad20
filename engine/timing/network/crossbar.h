#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "engine/base/port.h"
#include "engine/base/ring.h"
#include "engine/timing/component.h"
#include "engine/timing/network/packet_sorter.h"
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
    std::span<const Cycle>* links_free = nullptr;  ///< A slice's view of `links_free_`.
    std::uint32_t* unsorted = nullptr;             ///< A slice's count for `sort_last`.
  };

  Crossbar(const config::GpuConfig& config, const Topology& topology, Cycles window, std::vector<Endpoint> sms,
           std::vector<Endpoint> slices);

  /// The least time from a packet's leaving to its arrival.
  static Cycles shortest_delay(const config::GpuConfig& config);

  /// The part of a slice's latency that its replies spend in its outbox. The rest is added on their way, which must be
  /// no shorter than a window.
  static Cycles time_in_outbox(const config::GpuConfig& config, Cycles window);

  /// It is busy until every request that has entered has come back out as a reply.
  Cycle next_activity() const override { return at_rest() ? never : 0; }
  /// One sends all requests, and each GPC has one that gathers its own and one for its replies.
  unsigned shards() const override { return static_cast<unsigned>(1 + 2 * clusters_.size()); }
  void exchange(unsigned shard, Cycle edge, bool shared) override;
  bool at_rest() const override { return entered_ == answered_; }
  void serialize(Archive& archive) override;

 private:
  /// A GPC's link to L2.
  struct alignas(64) WayOut {
    explicit WayOut(Cycles window) : sorter(window) {}

    std::vector<Ring<Packet>*> senders;
    Ring<Packet> waiting;                ///< For the link.
    std::vector<std::uint16_t> held_up;  ///< The SMs that have something in `held_`.
    std::size_t turn = 0;                ///< Among those.
    Port requests, data_out;
    PacketSorter sorter;
  };

  struct alignas(64) WayBack {
    explicit WayBack(Cycles window) : sorter(window) {}

    Port data;
    PacketSorter sorter;
  };

  struct Cluster {
    WayOut out;
    WayBack back;
  };

  /// The last edges at which a thread has begun and ended gathering a GPC's requests.
  struct alignas(64) Gathering {
    std::atomic<Cycle> begun = 0, ended = 0;
  };

  /// The last part of a reply's way.
  struct alignas(64) ToSm {
    Endpoint end;
    Port port;
    Cycles latency;
  };

  void gather_requests(WayOut& way, PacketSorter& sorter, Cycle edge);
  void gather_once(unsigned cluster, Cycle edge);
  void forward_requests(Cycle edge, bool shared);
  void send_from(WayOut& way, Cycle edge);
  void send_held(WayOut& way, Cycle edge);
  bool has_room(const Packet& packet) {
    constexpr unsigned reads_in_credit = 4;  // A credit is a sector's room, and a read is only a header.
    const Backlog& taken = *slices_[packet.destination].backlog;
    return packet.bytes != 0 ? taken.writes < slice_credits_ : taken.reads < reads_in_credit * slice_credits_;
  }
  /// Returns false if the cluster's link has no turn left before `edge`.
  bool send(WayOut& way, const Packet& packet, Cycle edge);

  /// Delivers the replies that have left the slices before `edge`, to the SMs for which `wanted(sm)`.
  template <class Wanted>
  void forward_replies(PacketSorter& sorter, Cycle edge, Wanted&& wanted);
  void drop_replies(Cycle edge);

  const Topology& topology_;
  Cycles window_, request_latency_;
  std::uint32_t slice_credits_;
  Ticks request_ticks_, cluster_out_ticks_, cluster_in_ticks_, sm_in_ticks_;
  std::vector<Endpoint> sms_, slices_;
  std::vector<Cluster> clusters_;
  std::vector<Gathering> gatherings_;
  std::vector<Ring<Packet>> held_;  ///< By SM: a request whose slice has no room, and those behind it.
  std::vector<Cycles> from_slice_;  ///< The first part of a reply's way.
  std::vector<ToSm> to_sm_;
  std::vector<Cycle> links_free_;  ///< When each GPC's way back has carried the replies that have reached it.

  alignas(64) std::uint64_t delivered_ = 0;
  alignas(64) std::atomic<std::uint64_t> entered_ = 0;
  alignas(64) std::atomic<std::uint64_t> answered_ = 0;
  std::atomic<unsigned> forwarded_ = 0;  ///< GPCs whose replies are done, at this edge.
};

}  // namespace warpsight::timing
