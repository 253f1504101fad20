#include "engine/timing/network/crossbar.h"

#include <cmath>
#include <thread>
#include <utility>

#include "engine/base/bits.h"

namespace warpsight::timing {
namespace {

[[gnu::always_inline]] inline void deliver(const Crossbar::Endpoint& to, const Packet& packet, Cycle arrival) {
  to.inbox->push(packet).cycle = arrival;
  to.inbox->warm_tail();
  if (arrival < *to.wake) *to.wake = arrival;
}

/// Other threads have just written these queues, so fetching them one by one would take most of the edge's time.
void warm_outboxes(std::span<const Crossbar::Endpoint> senders) {
  for (const Crossbar::Endpoint& sender : senders) __builtin_prefetch(sender.outbox);
  for (const Crossbar::Endpoint& sender : senders) sender.outbox->warm_head();
}

/// Visits all, beginning with another in each round, so that no sender always wins a tie.
template <class T, class Visit>
void rotating(std::vector<T>& items, std::uint64_t round, Visit&& visit) {
  if (items.empty()) return;
  const std::size_t first = round % items.size();
  for (std::size_t index = first; index < items.size(); ++index) visit(items[index]);
  for (std::size_t index = 0; index < first; ++index) visit(items[index]);
}

Cycles reach(const config::GpuConfig& config, double spread) {
  return static_cast<Cycles>(std::lround(spread * config.xbar.latency));
}

/// From 0 to twice `reach`. The first is in the middle, and any number of them spreads evenly: the golden ratio.
Cycles distance_of(unsigned index, Cycles reach) {
  const std::uint32_t place = index * 0x9e3779b9U + 0x80000000U;
  return static_cast<Cycles>(std::uint64_t{place} * (2 * reach + 1) >> 32);
}

Cycles shortest_reply(const config::GpuConfig& config) {
  return config.xbar.latency + config.l2.latency - reach(config, config.xbar.slice_spread) -
         reach(config, config.xbar.sm_spread);
}

void prepare_inbox(const Crossbar::Endpoint& slice) {
  sort_last(*slice.inbox, *slice.unsorted);  // If it has not run since the last edge.
  slice.inbox->warm_tail();
}

}  // namespace

Cycles Crossbar::shortest_delay(const config::GpuConfig& config) {
  return std::min(config.xbar.latency, shortest_reply(config));
}

Cycles Crossbar::time_in_outbox(const config::GpuConfig& config, Cycles window) {
  return std::min(config.l2.latency, shortest_reply(config) - window);
}

Crossbar::Crossbar(const config::GpuConfig& config, const Topology& topology, Cycles window, std::vector<Endpoint> sms,
                   std::vector<Endpoint> slices)
    : config_(config.xbar),
      topology_(topology),
      window_(window),
      request_latency_(config.xbar.latency),
      slice_credits_(config.xbar.slice_credits),
      sm_in_ticks_(ticks_of(1 / config.xbar.sm_read_bytes)),
      sms_(std::move(sms)),
      slices_(std::move(slices)),
      clusters_(config.sm.clusters, {WayOut{window}, WayBack{window}}),
      sendings_(clusters_.size()),
      taken_(slices_.size()),
      held_(sms_.size()),
      links_free_(clusters_.size()) {
  set_pace(1);
  for (const Endpoint& slice : slices_) *slice.links_free = links_free_;
  for (unsigned sm = 0; sm < sms_.size(); ++sm) {
    clusters_[topology_.cluster_of(sm)].out.senders.push_back(sms_[sm].outbox);
    const Cycles latency =
        shortest_reply(config) - time_in_outbox(config, window) + distance_of(sm, reach(config, config.xbar.sm_spread));
    to_sm_.push_back({sms_[sm], {}, latency});
  }
  for (unsigned slice = 0; slice < slices_.size(); ++slice) {
    from_slice_.push_back(distance_of(topology_.place_in_partition(slice), reach(config, config.xbar.slice_spread)));
    // A channel's slices lower one cycle of waking.
    const unsigned channel = slice / config.l2.slices_per_channel;
    shares_.push_back(static_cast<std::uint16_t>(channel * clusters_.size() / config.dram.channels));
  }
  const std::size_t lines = ceil_div(slices_.size(), slices_in_line);
  wanted_.fill(std::vector<Wanted>(clusters_.size(), Wanted(lines)));
  for (unsigned gpc = 0; gpc < clusters_.size(); ++gpc) {
    WayOut& way = clusters_[gpc].out;
    way.gpc = gpc;
    way.claims.resize(lines);
    way.sent.resize(clusters_.size());
  }
}

void Crossbar::set_pace(double share) {
  request_ticks_ = ticks_of(share / config_.cluster_requests);
  cluster_out_ticks_ = ticks_of(share / config_.cluster_write_bytes);
  cluster_in_ticks_ = ticks_of(share / config_.cluster_read_bytes);
}

void Crossbar::exchange(unsigned shard, Cycle edge, bool shared) {
  const auto count = static_cast<unsigned>(clusters_.size());
  if (!shared) {
    if (shard == 0) exchange_alone(edge);
  } else if (shard < count) {
    send_once(shard, edge);
  } else if (shard < 2 * count) {
    const unsigned cluster = shard - count;
    warm_outboxes(slices_);
    forward_replies(clusters_[cluster].back.sorter, edge,
                    [&](unsigned sm) { return topology_.cluster_of(sm) == cluster; });
    if (++forwarded_ < count) return;
    forwarded_ = 0;
    drop_replies(edge);
  } else {
    hand_to_slices(shard - 2 * count, edge);
  }
}

void Crossbar::exchange_alone(Cycle edge) {
  PacketSorter& sorter = clusters_.front().out.sorter;
  for (Cluster& cluster : clusters_) gather_requests(cluster.out, sorter, edge);
  const auto has_requests = [](const Cluster& one) { return !one.out.waiting.empty() || !one.out.held_up.empty(); };
  if (std::ranges::any_of(clusters_, has_requests)) {
    for (std::size_t slice = 0; slice < slices_.size(); ++slice) {
      prepare_inbox(slices_[slice]);
      taken_[slice] = *slices_[slice].backlog;
    }
    const Round round = round_at(edge, false);
    rotating(clusters_, round.number, [&](Cluster& cluster) { send_from(cluster.out, round); });
  }
  forward_replies(sorter, edge, [](unsigned /*sm*/) { return true; });
  drop_replies(edge);
}

void Crossbar::send_once(unsigned cluster, Cycle edge) {
  std::atomic<Cycle>& begun = sendings_[cluster].begun;
  if (begun == edge || begun.exchange(edge) == edge) return;  // Reading first leaves its line shared among the threads.
  WayOut& way = clusters_[cluster].out;
  for (const Ring<Packet>* outbox : way.senders) prefetch_all(*outbox);
  for (const Endpoint& slice : slices_) prefetch(slice.backlog);
  const Round round = round_at(edge, true);
  for (const Wanted& wanted : wanted_[(round.number - 1) % 2])
    prefetch_bytes(wanted.data(), std::span{wanted}.size_bytes());
  for (const Ring<Packet>* outbox : way.senders) outbox->warm_head(64);
  try {
    for (std::vector<Packet>& sent : way.sent) sent.clear();
    gather_requests(way, way.sorter, edge);
    send_from(way, round);
  } catch (...) {
    sendings_[cluster].ended = edge;  // Or the other shards would wait for ever.
    throw;
  }
  sendings_[cluster].ended = edge;
}

void Crossbar::gather_requests(WayOut& way, PacketSorter& sorter, Cycle edge) {
  rotating(way.senders, edge / window_, [&](Ring<Packet>* outbox) {
    for (; !outbox->empty() && outbox->front().cycle < edge; outbox->pop())
      sorter.add(outbox->front(), outbox->front().cycle);
  });
  if (sorter.empty()) return;
  const std::uint32_t before = way.waiting.size();
  sorter.drain([&](const Packet& packet) { way.waiting.push(packet); });
  entered_ += way.waiting.size() - before;
}

/// The GPCs that want a slice get equal shares of the room that it had as the edge began. So none need wait for
/// another, and none is served first.
[[gnu::always_inline]] inline bool Crossbar::has_room(WayOut& way, const Packet& packet, const Round& round) {
  constexpr unsigned reads_in_credit = 4;  // A credit is a sector's room, and a read is only a header.
  const unsigned line = packet.destination / slices_in_line, place = packet.destination % slices_in_line;
  Claim& claim = way.claims[line][place];
  if (claim.round != round.number) {
    claim = {round.number};
    wanted_[round.number % 2][way.gpc][line][place] = round.number;
  }
  Backlog& backlog = round.shared ? *slices_[packet.destination].backlog : taken_[packet.destination];
  const std::uint64_t room = packet.bytes != 0 ? slice_credits_ : reads_in_credit * slice_credits_;
  const std::uint64_t taken = backlog.of(packet), sent = claim.sent.of(packet);
  if (taken + sent * clusters_.size() < room) [[likely]]
    return true;
  if (taken + sent >= room) return false;
  if (claim.rivals == 0) claim.rivals = rivals_for(packet.destination, way, round);
  return taken + sent * claim.rivals < room;
}

/// This GPC, and those that wanted the slice at the last edge.
unsigned Crossbar::rivals_for(unsigned slice, const WayOut& way, const Round& round) const {
  const std::uint32_t last = round.number - 1;
  unsigned rivals = 0;
  for (unsigned gpc = 0; gpc < clusters_.size(); ++gpc)
    rivals += gpc == way.gpc || wanted_[last % 2][gpc][slice / slices_in_line][slice % slices_in_line] == last;
  return rivals;
}

[[gnu::always_inline]] inline void Crossbar::hand_to_slice(const Packet& packet) {
  const Endpoint& slice = slices_[packet.destination];
  slice.backlog->of(packet) += packet.credits;
  deliver(slice, packet, packet.cycle);
  ++*slice.unsorted;
}

[[gnu::always_inline]] inline bool Crossbar::send(WayOut& way, const Packet& packet, const Round& round) {
  const Cycle turn =
      std::max({packet.cycle, round.edge - window_, way.requests.free_cycle(), way.data_out.free_cycle()});
  if (turn >= round.edge) return false;
  way.claims[packet.destination / slices_in_line][packet.destination % slices_in_line].sent.of(packet) +=
      packet.credits;
  sms_[packet.source].backlog->of(packet) -= packet.credits;
  way.requests.take(turn, request_ticks_);
  way.data_out.take(turn, packet.bytes * cluster_out_ticks_);
  Packet arriving = packet;
  arriving.cycle = turn + request_latency_;
  if (round.shared) {
    way.sent[shares_[packet.destination]].push_back(arriving);
  } else {
    hand_to_slice(arriving);
  }
  return true;
}

/// The SMs that were held up take turns, until none can go on.
void Crossbar::send_held(WayOut& way, const Round& round) {
  std::vector<std::uint16_t>& sms = way.held_up;
  for (std::size_t refusals = 0; refusals < sms.size();) {
    if (++way.turn >= sms.size()) way.turn = 0;
    Ring<Packet>& held = held_[sms[way.turn]];
    if (held.empty() || !has_room(way, held.front(), round)) {
      ++refusals;
    } else if (send(way, held.front(), round)) {
      held.pop();
      refusals = 0;
    } else {
      break;
    }
  }
  std::erase_if(sms, [&](unsigned sm) { return held_[sm].empty(); });
}

/// A request for a slice that has no room holds up its own SM's later ones, and no others.
void Crossbar::send_from(WayOut& way, const Round& round) {
  send_held(way, round);
  for (; !way.waiting.empty(); way.waiting.pop()) {
    const Packet& packet = way.waiting.front();
    if (Ring<Packet>& held = held_[packet.source]; !held.empty() || !has_room(way, packet, round)) {
      if (held.empty()) way.held_up.push_back(packet.source);
      held.push(packet);
    } else if (!send(way, packet, round)) {
      return;
    }
  }
}

/// It waits only for shards that have begun, so they may run in any order.
void Crossbar::hand_to_slices(unsigned share, Cycle edge) {
  for (unsigned cluster = 0; cluster < clusters_.size(); ++cluster) send_once(cluster, edge);
  for (const Sending& sending : sendings_) {
    while (sending.ended != edge) std::this_thread::yield();
  }
  for (const Cluster& cluster : clusters_)
    prefetch_bytes(cluster.out.sent[share].data(), cluster.out.sent[share].size() * sizeof(Packet));
  for (std::size_t slice = 0; slice < slices_.size(); ++slice) {
    if (shares_[slice] == share) prepare_inbox(slices_[slice]);
  }
  rotating(clusters_, round_at(edge, true).number, [&](const Cluster& cluster) {
    for (const Packet& packet : cluster.out.sent[share]) hand_to_slice(packet);
  });
}

template <class Test>
void Crossbar::forward_replies(PacketSorter& sorter, Cycle edge, Test&& wanted) {
  rotating(slices_, edge / window_, [&](const Endpoint& slice) {
    const Ring<Packet>& outbox = *slice.outbox;
    const Cycles delay = from_slice_[static_cast<std::size_t>(&slice - slices_.data())];
    for (std::uint32_t index = 0; index < outbox.size() && outbox[index].cycle + delay < edge; ++index) {
      if (wanted(outbox[index].destination)) sorter.add(outbox[index], outbox[index].cycle + delay);
    }
  });
  if (sorter.empty()) return;
  for (unsigned sm = 0; sm < sms_.size(); ++sm) {
    if (wanted(sm)) sms_[sm].inbox->warm_tail();
  }
  std::uint64_t answered = 0;
  const auto hand_over = [&](Request& reply, unsigned sm, unsigned bytes, Cycle in_cluster) {
    ToSm& way = to_sm_[sm];
    deliver(way.end, {.request = &reply}, way.port.take(in_cluster, bytes * sm_in_ticks_) + way.latency);
    ++answered;
  };
  sorter.drain([&](const Packet& packet) {
    Port& link = clusters_[topology_.cluster_of(packet.destination)].back.data;
    const Cycle in_cluster =
        link.take(packet.cycle, packet.sharing == Packet::Sharing::Follows ? 0 : packet.bytes * cluster_in_ticks_);
    hand_over(*packet.request, packet.destination, packet.bytes, in_cluster);
    if (packet.sharing != Packet::Sharing::Leads) return;
    for (Request* other = packet.request->next; other != nullptr; other = other->next)
      hand_over(*other, other->origin.sm, other->bytes_back(), in_cluster);
  });
  answered_ += answered;
}

void Crossbar::drop_replies(Cycle edge) {
  for (std::size_t gpc = 0; gpc < clusters_.size(); ++gpc) links_free_[gpc] = clusters_[gpc].back.data.free_cycle();
  for (std::size_t slice = 0; slice < slices_.size(); ++slice) {
    Ring<Packet>& outbox = *slices_[slice].outbox;
    while (!outbox.empty() && outbox.front().cycle + from_slice_[slice] < edge) outbox.pop();
  }
}

}  // namespace warpsight::timing
