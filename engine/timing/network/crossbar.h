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

  /// The SMs run at this share of their full clock from now on. The GPCs' links do not.
  void set_pace(double share);

  /// It is busy until every request that has entered has come back out as a reply.
  Cycle next_activity() const override { return at_rest() ? never : 0; }
  /// Each GPC has one that sends its requests and one for its replies. As many more hand the requests to the slices.
  unsigned shards() const override { return static_cast<unsigned>(3 * clusters_.size()); }
  void exchange(unsigned shard, Cycle edge, bool shared) override;
  bool at_rest() const override { return entered_ == answered_; }
  void serialize(Archive& archive) override;

 private:
  /// What a GPC has asked of one slice's room, in the last round in which it had a request for it.
  struct Claim {
    std::uint32_t round = 0;
    std::uint32_t rivals = 0;  ///< 0 until they have been counted.
    Backlog sent;
  };
  // Threads that write beside what others read would spend the edge fetching lines from each other.
  template <class T>
  struct alignas(64) Apart : T {};
  static constexpr unsigned slices_in_line = 16;
  /// For each slice, the last round in which a GPC wanted it.
  using Wanted = std::vector<Apart<std::array<std::uint32_t, slices_in_line>>>;
  /// A GPC's link to L2.
  struct alignas(64) WayOut {
    explicit WayOut(Cycles window) : sorter(window) {}

    unsigned gpc = 0;
    std::vector<Ring<Packet>*> senders;
    Ring<Packet> waiting;                ///< For the link.
    std::vector<std::uint16_t> held_up;  ///< The SMs that have something in `held_`.
    std::size_t turn = 0;                ///< Among those.
    Port requests, data_out;
    PacketSorter sorter;
    std::vector<Apart<std::array<Claim, slices_in_line>>> claims;
    std::vector<Apart<std::vector<Packet>>> sent;  ///< By the shard that hands them over. Only with threads.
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

  /// The last edges at which a thread has begun and ended sending a GPC's requests.
  struct alignas(64) Sending {
    std::atomic<Cycle> begun = 0, ended = 0;
  };

  /// The last part of a reply's way.
  struct alignas(64) ToSm {
    Endpoint end;
    Port port;
    Cycles latency;
  };

  /// One edge, as a GPC's link sees it.
  struct Round {
    Cycle edge;
    std::uint32_t number;
    bool shared;
  };

  Round round_at(Cycle edge, bool shared) const { return {edge, static_cast<std::uint32_t>(edge / window_), shared}; }
  void exchange_alone(Cycle edge);
  void gather_requests(WayOut& way, PacketSorter& sorter, Cycle edge);
  void send_once(unsigned cluster, Cycle edge);
  void send_from(WayOut& way, const Round& round);
  void send_held(WayOut& way, const Round& round);
  bool has_room(WayOut& way, const Packet& packet, const Round& round);
  unsigned rivals_for(unsigned slice, const WayOut& way, const Round& round) const;
  /// Returns false if the cluster's link has no turn left before the edge.
  bool send(WayOut& way, const Packet& packet, const Round& round);
  void hand_to_slice(const Packet& packet);
  void hand_to_slices(unsigned share, Cycle edge);
  /// Delivers the replies that have left the slices before `edge`, to the SMs for which `wanted(sm)`.
  template <class Test>
  void forward_replies(PacketSorter& sorter, Cycle edge, Test&& wanted);
  void drop_replies(Cycle edge);

  const config::CrossbarConfig& config_;
  const Topology& topology_;
  Cycles window_, request_latency_;
  std::uint32_t slice_credits_;
  Ticks request_ticks_ = 0, cluster_out_ticks_ = 0, cluster_in_ticks_ = 0, sm_in_ticks_;
  std::vector<Endpoint> sms_, slices_;
  std::vector<Cluster> clusters_;
  std::vector<Sending> sendings_;
  std::array<std::vector<Wanted>, 2> wanted_;  ///< In even and in odd rounds, by GPC.
  std::vector<std::uint16_t> shares_;          ///< By slice: the shard that hands it its requests.
  std::vector<Backlog> taken_;                 ///< By slice, as the edge began. Only without threads.
  std::vector<Apart<Ring<Packet>>> held_;      ///< By SM: a request whose slice has no room, and those behind it.
  std::vector<Cycles> from_slice_;             ///< The first part of a reply's way.
  std::vector<ToSm> to_sm_;
  std::vector<Cycle> links_free_;  ///< When each GPC's way back has carried the replies that have reached it.

  alignas(64) std::atomic<std::uint64_t> entered_ = 0;
  alignas(64) std::atomic<std::uint64_t> answered_ = 0;
  std::atomic<unsigned> forwarded_ = 0;  ///< GPCs whose replies are done, at this edge.
};

}  // namespace warpsight::timing
