// What a slice does with a program's eviction priorities and prefetch sizes.

#include "engine/timing/cache/l2_slice.h"

namespace warpsight::timing {

/// For an access that has been admitted. Only the line at home can persist, and not its copy.
void L2Slice::follow_priority(const Lookup& lookup) {
  const CacheAccess& access = lookup.access;
  const Eviction eviction = lookup.request.eviction;
  if (lookup.line != nullptr && eviction == Eviction::First) {
    lookup.line->goes_first = lookup.line->dirty != 0;
  } else if (lookup.line != nullptr && lookup.at_home) {
    tags_.set_persisting(lookup.set, *lookup.line, eviction == Eviction::Last);
  }
  if (access.forwarded || (eviction != Eviction::First && eviction != Eviction::Last)) return;
  tally_.add(eviction == Eviction::First ? metrics_.evict_first_sectors : metrics_.evict_last_sectors, access.origin,
             count_sectors(access.sectors));
}

std::optional<L2Slice::Lack> L2Slice::advise(Lookup& lookup, Cycle now) {
  Request& request = lookup.request;
  if (!lookup.at_home && passed_on_ >= config_.mshrs) return Lack::Mshr;
  port_.take(now, clock_ticks_);
  if (Line* const line = lookup.line; line != nullptr && request.eviction == Eviction::Discard) {
    tally_.add(metrics_.discarded_sectors, request.origin.kernel, count_sectors(line->dirty));
    line->valid = line->dirty = 0;
    if (line->copied && !request.crossed)
      twin_->answers_.push({cross_link(0, now), nullptr, request.line, all_sectors});
  }
  lookup.at_home ? reply(request, now) : pass_on(request, 0, now);
  return std::nullopt;
}

/// Returns the sectors of this line that a miss at home reads. 256 bytes take in its neighbour too.
Sectors L2Slice::widen_as_advised(const Lookup& lookup, Sectors sectors) {
  const Request& request = lookup.request;
  const unsigned wanted = request.fetch_sectors;
  const Sectors wide = widened(sectors, wanted * config::sector_bytes);
  // The other partition has widened its request already, but the footprint is still the program's.
  Sectors asked = 0;
  lookup.access.split(sectors, [&](const SectorRequest& part) { asked |= part.bytes != 0 ? part.sector : 0; });
  const Sectors anyway = widened(asked, config_.fetch_bytes) | lookup.line->valid | lookup.line->pending;
  tally_.add(metrics_.widened_sectors, request.origin, count_sectors(wide & ~anyway));
  if (wanted > config::sectors_per_line) want({request.line ^ 1, request.origin, request.eviction, true});
  return wide;
}

void L2Slice::want(const Hint& hint) {
  hints.push_back(hint);
  any_hints_.store(true, std::memory_order_relaxed);
}

}  // namespace warpsight::timing
