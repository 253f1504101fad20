#include "engine/timing/host/slice_ports.h"

#include "engine/timing/network/packet_sorter.h"

namespace warpsight::timing {

SlicePorts::SlicePorts(const config::GpuConfig& config, const Topology& topology, Cycles window,
                       std::vector<Endpoint> slices)
    : topology_(topology), window_(window), latency_(config.xbar.latency), slices_(std::move(slices)) {
  for (const Endpoint& slice : slices_) slice.outbox->any = &any_;
}

void SlicePorts::send(Request& request, Cycle now) {
  const Place home = topology_.mapping().place(request.line);
  request.from_hub = true;
  request.home_channel = static_cast<std::uint16_t>(home.channel);
  request.home_index = home.index;
  request.issued = static_cast<Cycles>(now);
  leaving_.push({{.cycle = now,
                  .request = &request,
                  .destination = static_cast<std::uint16_t>(topology_.home_slice(home)),
                  .bytes = static_cast<std::uint16_t>(request.sectors_out() * config::sector_bytes),
                  .credits = 0},
                 order_++});
}

void SlicePorts::answer(Request& request, Cycle now) {
  request.crossed = true;
  leaving_.push(
      {{.cycle = now, .request = &request, .destination = static_cast<SentRequest&>(request).slice, .credits = 0},
       order_++});
}

std::optional<Packet> SlicePorts::take(Cycle edge) {
  if (any_.load(std::memory_order_relaxed)) {
    any_ = false;
    for (const Endpoint& slice : slices_) {
      for (Packet& packet : slice.outbox->packets) {
        packet.cycle += latency_;
        arriving_.push({packet, order_++});
      }
      slice.outbox->packets.clear();
    }
  }
  if (arriving_.empty() || arriving_.top().packet.cycle >= edge) return std::nullopt;
  const Packet first = arriving_.top().packet;
  arriving_.pop();
  return first;
}

void SlicePorts::deliver(Cycle edge) {
  const Cycle earliest = edge - window_ + latency_;
  for (; !leaving_.empty() && leaving_.top().packet.cycle < edge; leaving_.pop()) {
    Packet packet = leaving_.top().packet;
    packet.cycle = std::max(packet.cycle + latency_, earliest);
    const Endpoint& slice = slices_[packet.destination];
    Ring<Packet>& inbox = *slice.inbox;
    // Only one edge's packets can be sorted at a time, and the slice may not have run since the last.
    if (*slice.unsorted != 0 && inbox[inbox.size() - 1].cycle < earliest) sort_last(inbox, *slice.unsorted);
    inbox.push(packet);
    ++*slice.unsorted;
    *slice.wake = std::min(*slice.wake, packet.cycle);
  }
}

}  // namespace warpsight::timing
