#include "engine/timing/host/link.h"

#include <algorithm>

namespace warpsight::timing {

HostLink::HostLink(const HubWiring& hub)
    : hub_(hub),
      config_(hub.config.link),
      metrics_(hub.metrics, hub.config),
      rate_(hub.clock.rate_of(hub.config.copy.host_gb_per_second)),
      raw_rate_(rate_ * static_cast<double>(config_.most_bytes + config_.header_bytes) /
                static_cast<double>(config_.most_bytes)) {}

/// Whole sectors that are neighbours share a packet, and any other written sector has one of its own.
Bytes HostLink::bytes_out(const Request& access) const {
  if (!access.writes()) return config_.header_bytes;
  const Sectors whole = access.kind == Request::Kind::Store ? whole_sectors(access.footprint->bytes) : 0;
  Bytes bytes = count_sectors(access.sectors & ~whole) * packet_bytes(config::sector_bytes), run = 0;
  for (unsigned sector = 0; sector <= config::sectors_per_line; ++sector) {
    if ((whole >> sector & 1) != 0) {
      run += config::sector_bytes;
    } else if (run != 0) {
      bytes += packet_bytes(std::exchange(run, 0));
    }
  }
  return bytes;
}

/// A read is as wide as one from DRAM, and takes in the sectors between those that it wants.
Bytes HostLink::data_back(const Request& access) const {
  if (!access.returns_data()) return 0;
  if (access.writes()) return access.bytes_back();
  const Bytes unit = hub_.config.l2.fetch_bytes;
  const unsigned sectors = access.sectors;
  const Bytes first = Bytes{config::sector_bytes} * std::countr_zero(sectors) / unit * unit;
  return round_up(Bytes{config::sector_bytes} * std::bit_width(sectors), unit) - first;
}

void HostLink::access(Request& request, Cycle now) {
  if (request.kind == Request::Kind::Prefetch) return hub_.slices.answer(request, now);
  hub_.tally.add(metrics_.requests, request.origin.kernel);
  push(Way::ToHost, User::Kernels,
       {&request, now, hub_.clock.ticks(static_cast<double>(bytes_out(request)) / raw_rate_)});
}

void HostLink::carry(Way way, User engine, Request& line, Bytes bytes, Cycle now) {
  push(way, engine, {&line, now, hub_.clock.ticks(static_cast<double>(bytes) / rate_)});
}

void HostLink::push(Way way, User user, const Parcel& parcel) {
  directions_[static_cast<unsigned>(way)].queues[static_cast<unsigned>(user)].push(parcel);
  ++waiting_;
}

std::span<const HostLink::Crossing> HostLink::run(Cycle edge) {
  crossings_.clear();
  run(Way::ToHost, edge);
  run(Way::ToDevice, edge);
  return crossings_;
}

void HostLink::run(Way way, Cycle edge) {
  Direction& direction = directions_[static_cast<unsigned>(way)];
  const auto head_of = [](const Ring<Parcel>& queue) { return queue.empty() ? never : queue.front().cycle; };
  while (true) {
    const Cycle now =
        std::max(direction.port.free_cycle(), head_of(*std::ranges::min_element(direction.queues, {}, head_of)));
    if (now >= edge) return;
    do {
      direction.turn = (direction.turn + 1) % direction.queues.size();
    } while (head_of(direction.queues[direction.turn]) > now);
    const Parcel parcel = direction.queues[direction.turn].front();
    direction.queues[direction.turn].pop();
    --waiting_;
    direction.port.take(now, parcel.duration);
    if (static_cast<User>(direction.turn) == User::Kernels) {
      hub_.tally.add(metrics_.queue_cycles, parcel.request->origin.kernel, now - parcel.cycle);
      end_leg(way, *parcel.request, direction.port.free_cycle());
    } else {
      crossings_.push_back({parcel.request, direction.port.free_cycle()});
    }
  }
}

void HostLink::end_leg(Way way, Request& access, Cycle now) {
  const Bytes data = way == Way::ToHost ? access.sectors_out() * config::sector_bytes : data_back(access);
  count(way, access.origin.kernel, data);
  hub_.tally.add(way == Way::ToHost ? metrics_.write_bytes : metrics_.read_bytes, access.origin, data);
  if (way == Way::ToDevice) return hub_.slices.answer(access, now);
  const Cycle back = now + cycle_of(hub_.clock.ticks(hub_.clock.of_ns(config_.latency_ns)));
  if (!access.returns_data()) return hub_.slices.answer(access, back);
  push(Way::ToDevice, User::Kernels,
       {&access, back, hub_.clock.ticks(static_cast<double>(packet_bytes(data_back(access))) / raw_rate_)});
}

void HostLink::count(Way way, KernelSlot slot, Bytes bytes) {
  hub_.tally.add(metrics_.bytes, slot, bytes);
  hub_.tally.add(way == Way::ToDevice ? metrics_.to_device : metrics_.to_host, slot, bytes);
}

void HostLink::serialize(Archive& archive) {
  for (Direction& direction : directions_) archive(direction.port, direction.turn);
}

}  // namespace warpsight::timing
