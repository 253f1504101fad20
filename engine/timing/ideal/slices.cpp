#include "engine/timing/cache/l2_slice.h"

namespace warpsight::timing {

/// The slice that the SM talks to holds the data, and takes as long as for any hit. Its tags stay as they are.
std::optional<L2Slice::Lack> L2Slice::serve_as_hit(Lookup& lookup, Cycle now) {
  Request& request = lookup.request;
  const unsigned sectors = count_sectors(request.sectors);
  const bool atomic = request.writes() && request.kind != Request::Kind::Store;
  if (request.kind == Request::Kind::Load) tally_.add(metrics_.read_hits, request.origin, sectors);
  if (request.kind == Request::Kind::Load || request.writes()) {
    tally_.add(atomic             ? metrics_.atomic_sectors
               : request.writes() ? metrics_.write_sectors
                                  : metrics_.read_sectors,
               request.origin, sectors);
  }
  hold_tags_and_array(now, atomic ? atomic_ticks(request) : access_ticks(sectors));
  reply(request, now);
  return std::nullopt;
}

}  // namespace warpsight::timing
