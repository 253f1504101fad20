// What a slice does for the hub, and with lines that are in the host's memory.

#include "engine/timing/address_maps.h"
#include "engine/timing/cache/l2_slice.h"

namespace warpsight::timing {

/// The card keeps no line of the host's memory in L2 (the rows mapped.latency.*), so the slice only passes these on.
[[gnu::noinline]] void L2Slice::take_outsider(const Packet& packet, Cycle now) {
  Request& request = *packet.request;
  const unsigned sectors = count_sectors(request.sectors);
  if (request.from_hub) {
    tally_.add(metrics_.hub_sectors, request.origin, sectors);
    queue_.push(packet);
    return;
  }
  if (request.crossed) {
    request.crossed = false;
    return merger_.send(request, now, leaving(now));
  }
  request.at_l2 = request.at_dram = request.age(now);
  backlog.of(packet) -= packet.credits;
  if (request.kind == Request::Kind::Load) {
    tally_.add(metrics_.read_sectors, request.origin, sectors);
    tally_.add(metrics_.read_misses, request.origin.kernel, sectors);
    count_address(tally_, &AddressSheet::Cell::l2_misses, request.origin.buffer, request.line, sectors);
  } else if (request.writes()) {
    tally_.add(request.kind == Request::Kind::Store ? metrics_.write_sectors : metrics_.atomic_sectors, request.origin,
               sectors);
  }
  to_hub.push(request, port_.take(now, clock_ticks_) + config_.latency);
}

}  // namespace warpsight::timing
