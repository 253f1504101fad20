#include "engine/timing/network/crossbar.h"

#include <cmath>
#include <utility>

#include "engine/base/bits.h"

namespace warpsight::timing {
namespace {

void deliver(const Crossbar::Endpoint& to, const Packet& packet, Cycle arrival) {
  to.inbox->push(packet).cycle = arrival;
  to.inbox->warm_tail();
  *to.wake = std::min(*to.wake, arrival);
}

/// Other threads have just written these queues, so fetching them one by one would take most of the edge's time.
void warm_queues(const std::vector<Crossbar::Endpoint>& senders, const std::vector<Crossbar::Endpoint>& receivers) {
  for (const Crossbar::Endpoint& sender : senders) prefetch_all(*sender.outbox);
  for (const Crossbar::Endpoint& receiver : receivers) prefetch_all(*receiver.inbox);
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

}  // namespace

Cycles Crossbar::shortest_delay(const config::GpuConfig& config) {
  return std::min(config.xbar.latency, shortest_reply(config));
}

Cycles Crossbar::time_in_outbox(const config::GpuConfig& config, Cycles window) {
  return std::min(config.l2.latency, shortest_reply(config) - window);
}

Crossbar::Crossbar(const config::GpuConfig& config, const Topology& topology, Cycles window, std::vector<Endpoint> sms,
                   std::vector<Endpoint> slices)
    : topology_(topology),
      window_(window),
      request_latency_(config.xbar.latency),
      slice_credits_(config.xbar.slice_credits),
      request_ticks_(ticks_of(1 / config.xbar.cluster_requests)),
      cluster_out_ticks_(ticks_of(1 / config.xbar.cluster_write_bytes)),
      cluster_in_ticks_(ticks_of(1 / config.xbar.cluster_read_bytes)),
      sm_in_ticks_(ticks_of(1 / config.xbar.sm_read_bytes)),
      sms_(std::move(sms)),
      slices_(std::move(slices)),
      clusters_(config.sm.clusters),
      held_(sms_.size()),
      requests_(window),
      replies_(window),
      cluster_ports_(clusters_.size()),
      sm_ports_(sms_.size()) {
  for (unsigned sm = 0; sm < sms_.size(); ++sm) clusters_[topology_.cluster_of(sm)].senders.push_back(sms_[sm].outbox);
  for (unsigned sm = 0; sm < sms_.size(); ++sm)
    to_sm_.push_back(shortest_reply(config) - time_in_outbox(config, window) +
                     distance_of(sm, reach(config, config.xbar.sm_spread)));
  for (unsigned slice = 0; slice < slices_.size(); ++slice)
    from_slice_.push_back(distance_of(topology_.place_in_partition(slice), reach(config, config.xbar.slice_spread)));
}

void Crossbar::Sorter::add(const Packet& packet, Cycle cycle) {
  const Cycle offset = cycle & (by_cycle_.size() - 1);
  by_cycle_[offset].emplace_back(packet).cycle = cycle;
  occupied_ |= std::uint64_t{1} << offset;
}

void Crossbar::Sorter::collect(Ring<Packet>& queue, Cycle edge, Cycles delay) {
  for (; !queue.empty() && queue.front().cycle + delay < edge; queue.pop())
    add(queue.front(), queue.front().cycle + delay);
}

template <class Visit>
void Crossbar::Sorter::drain(Visit&& visit) {
  for_each_bit(std::exchange(occupied_, 0), [&](unsigned offset) {
    for (Packet& packet : by_cycle_[offset]) visit(packet);
    by_cycle_[offset].clear();
  });
}

void Crossbar::forward_requests(Cycle edge, bool shared) {
  const std::uint64_t round = edge / window_;
  if (shared) warm_queues(sms_, slices_);
  for (Cluster& cluster : clusters_) {
    rotating(cluster.senders, round, [&](Ring<Packet>* outbox) { requests_.collect(*outbox, edge); });
    requests_.drain([&](const Packet& packet) {
      cluster.waiting.push(packet);
      ++entered_;
    });
  }
  if (entered_ == delivered_) return;
  for (const Endpoint& slice : slices_) slice.inbox->warm_tail();
  rotating(clusters_, round, [&](Cluster& cluster) { send_from(cluster, edge); });
  requests_.drain([&](const Packet& packet) {
    ++delivered_;
    deliver(slices_[packet.destination], packet, packet.cycle + request_latency_);
  });
}

bool Crossbar::send(Cluster& cluster, const Packet& packet, Cycle edge) {
  const Cycle turn =
      std::max({packet.cycle, edge - window_, cluster.requests.free_cycle(), cluster.data_out.free_cycle()});
  if (turn >= edge) return false;
  slices_[packet.destination].backlog->of(packet) += packet.credits;
  sms_[packet.source].backlog->of(packet) -= packet.credits;
  cluster.requests.take(turn, request_ticks_);
  cluster.data_out.take(turn, packet.bytes * cluster_out_ticks_);
  requests_.add(packet, turn);
  return true;
}

/// The SMs that were held up take turns, until none can go on.
void Crossbar::send_held(Cluster& cluster, Cycle edge) {
  std::vector<std::uint16_t>& sms = cluster.held_up;
  for (std::size_t refusals = 0; refusals < sms.size();) {
    if (++cluster.turn >= sms.size()) cluster.turn = 0;
    Ring<Packet>& held = held_[sms[cluster.turn]];
    if (held.empty() || !has_room(held.front())) {
      ++refusals;
    } else if (send(cluster, held.front(), edge)) {
      held.pop();
      refusals = 0;
    } else {
      break;
    }
  }
  std::erase_if(sms, [&](unsigned sm) { return held_[sm].empty(); });
}

/// A request for a slice that has no room holds up its own SM's later ones, and no others.
void Crossbar::send_from(Cluster& cluster, Cycle edge) {
  send_held(cluster, edge);
  for (; !cluster.waiting.empty(); cluster.waiting.pop()) {
    const Packet& packet = cluster.waiting.front();
    if (Ring<Packet>& held = held_[packet.source]; !held.empty() || !has_room(packet)) {
      if (held.empty()) cluster.held_up.push_back(packet.source);
      held.push(packet);
    } else if (!send(cluster, packet, edge)) {
      return;
    }
  }
}

void Crossbar::hand_over(Request& reply, unsigned sm, unsigned bytes, Cycle in_cluster) {
  deliver(sms_[sm], {.request = &reply}, sm_ports_[sm].take(in_cluster, bytes * sm_in_ticks_) + to_sm_[sm]);
  ++answered_;
}

void Crossbar::forward_replies(Cycle edge, bool shared) {
  if (shared) warm_queues(slices_, sms_);
  rotating(slices_, edge / window_, [&](const Endpoint& slice) {
    replies_.collect(*slice.outbox, edge, from_slice_[static_cast<std::size_t>(&slice - slices_.data())]);
  });
  if (replies_.empty()) return;
  for (const Endpoint& sm : sms_) sm.inbox->warm_tail();
  replies_.drain([&](const Packet& packet) {
    const unsigned sm = packet.destination;
    const Cycle in_cluster =
        cluster_ports_[topology_.cluster_of(sm)].take(packet.cycle, packet.bytes * cluster_in_ticks_);
    hand_over(*packet.request, sm, packet.bytes, in_cluster);
    for (Request* other = packet.shared ? packet.request->next : nullptr; other != nullptr; other = other->next)
      hand_over(*other, other->origin.sm, other->bytes_back(), in_cluster);
  });
}

}  // namespace warpsight::timing
