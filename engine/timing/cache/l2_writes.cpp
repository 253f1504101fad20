// What a slice does with stores, atomics and dirty lines.

#include <algorithm>
#include <utility>

#include "engine/timing/address_maps.h"
#include "engine/timing/cache/l2_slice.h"

namespace warpsight::timing {

void L2Slice::write_back(Line& line, const Origin& cause, Cycle now) {
  DramAccess access{.address = topology_.mapping().row_of(topology_.mapping().place(line.number)), .origin = cause};
  access.origin.buffer = buffers_.find(line.number).id;
  // Error correction covers whole sectors, so the missing bytes of one are read before it is written.
  access.sectors = line.dirty & ~line.valid;
  if (access.sectors != 0) channel_.push(access, now);
  count_address(tally_, &AddressSheet::Cell::dram, access.origin.buffer, line.number,
                count_sectors(access.sectors) + count_sectors(line.dirty));
  access.sectors = line.dirty;
  access.write = true;
  channel_.push(access, now);
  tally_.add(metrics_.writeback_sectors, cause.kernel, count_sectors(line.dirty));
  line.valid |= line.dirty;
  line.dirty = 0;
}

/// Whether a line of the set must be written back, and kept, before this one may become dirty.
bool L2Slice::too_dirty(const Lookup& lookup) const {
  if (lookup.line != nullptr && lookup.line->dirty != 0) return false;
  unsigned dirty = 0;
  for (const Line& line : lookup.set) dirty += line.dirty != 0;
  return dirty >= config_.dirty_ways;
}

/// Whether the store leaves one more line of the set partly written than it has room to note the bytes of.
bool L2Slice::too_partial(const Lookup& lookup, Sectors whole) const {
  const Line* const line = lookup.line;
  const Sectors complete = whole | (line != nullptr ? line->valid | line->pending : 0);
  if ((lookup.request.sectors & ~complete) == 0 || (line != nullptr && TagArray::is_partial(*line))) return false;
  return std::ranges::count_if(lookup.set, TagArray::is_partial) >= config_.partial_ways;
}

/// An atomic needs the result of the one before it on the same sector, and so does each further lane on one word.
Ticks L2Slice::atomic_ticks(const Request& atomic) {
  const Ticks dependent = atomic.real ? atomic_real_ticks_ : atomic_conflict_ticks_;
  const bool same_line = std::exchange(last_atomic_line_, atomic.line) == atomic.line;
  const bool follows = (std::exchange(last_atomic_sectors_, atomic.sectors) & atomic.sectors) != 0 && same_line;
  return std::max(count_sectors(atomic.sectors) * atomic_ticks_, follows ? dependent : 0) + atomic.repeats * dependent;
}

/// Whether it changes the bytes that one of the last two stores did, which are then still on their way into the array.
bool L2Slice::rewrites(const Request& store) {
  const Stored now{store.line, store.footprint->bytes};
  const bool repeats = std::ranges::find(last_stores_, now) != last_stores_.end();
  last_stores_ = {now, last_stores_.front()};
  return repeats;
}

std::optional<L2Slice::Lack> L2Slice::store(Lookup& lookup, Cycle now) {
  Request& request = lookup.request;
  const bool from_sm = !request.crossed && !request.from_hub;
  const Sectors whole = whole_sectors(request.footprint->bytes);
  const bool may_fetch = lookup.at_home && config_.fetch_on_write && whole != request.sectors;
  if (!lookup.at_home && passed_on_ >= config_.mshrs) return Lack::Mshr;
  const bool completes_another = lookup.at_home && too_partial(lookup, whole);
  if (lookup.at_home && !channel_.has_room() && (may_fetch || completes_another || too_dirty(lookup)))
    return Lack::DramQueue;
  if (lookup.line != nullptr) {
    tags_.note_write(*lookup.line, lookup.access);
    if (from_sm) tally_.add(metrics_.write_hits, request.origin.kernel, count_sectors(request.sectors));
  } else if (lookup.at_home || whole != 0) {
    if (const auto lack = reserve(lookup, now)) return lack;
  }

  const unsigned sectors = count_sectors(request.sectors);
  if (from_sm) tally_.add(metrics_.write_sectors, request.origin, sectors);
  const bool waits = lookup.at_home && rewrites(request);
  // Error correction covers whole sectors, so a part of one is read, changed and written, like an atomic's.
  const Ticks merging = lookup.at_home ? count_sectors(request.sectors & ~whole) * atomic_ticks_ : 0;
  const bool turns = lookup.at_home && std::exchange(follows_read_, false) && merging != 0;
  hold_tags_and_array(
      now, std::max({access_ticks(sectors), merging, waits ? rewrite_ticks_ : 0, turns ? turnaround_ticks_ : 0}));
  if (!lookup.at_home) {
    if (lookup.line != nullptr) lookup.line->valid |= whole;
    pass_on(request, lookup.bytes, now);
    return std::nullopt;
  }

  // Making room for the line may have done so already.
  if (completes_another && too_partial(lookup, whole)) {
    if (Line* const oldest = tags_.victim_among_partial(lookup.set)) write_back(*oldest, request.origin, now);
  }
  Line& line = *lookup.line;
  if (const Sectors incomplete = tags_.write_bytes(line, lookup.access); incomplete != 0) {
    tally_.add(metrics_.partial_writes, request.origin.kernel, count_sectors(incomplete));
    if (may_fetch) fetch_from_dram(line, lookup.place, incomplete, request.origin, now);
  }
  mark_written(lookup, now);
  reply(request, now);
  return std::nullopt;
}

std::optional<L2Slice::Lack> L2Slice::atomic(Lookup& lookup, Cycle now) {
  Request& request = lookup.request;
  const unsigned sectors = count_sectors(request.sectors);
  if (!lookup.at_home) {
    if (passed_on_ >= config_.mshrs) return Lack::Mshr;
    port_.take(now, clock_ticks_);
    if (lookup.line != nullptr) lookup.line->valid &= ~request.sectors;
    tally_.add(metrics_.atomic_sectors, request.origin, sectors);
    pass_on(request, lookup.bytes, now);
    return std::nullopt;
  }

  const bool found = lookup.line != nullptr;
  const auto [absent, misses] = shortfall(lookup.line, request.sectors);
  if (absent != 0 && waiting_[request.crossed] >= config_.mshrs) return Lack::Mshr;
  if (!channel_.has_room() && (misses != 0 || too_dirty(lookup))) return Lack::DramQueue;
  if (const auto lack = reserve(lookup, now)) return lack;

  if (found) tags_.note_write(*lookup.line, lookup.access);
  if (!request.crossed) tally_.add(metrics_.atomic_sectors, request.origin, sectors);
  if (misses != 0) fetch(lookup, misses, now);
  mark_written(lookup, now);
  const Cycle busy_from = std::max(now, port_.free_cycle());
  hold_tags_and_array(now, atomic_ticks(request));
  tally_.add(metrics_.atomic_cycles, request.origin, port_.free_cycle() - busy_from);
  wait_or_reply(lookup, absent, now);
  return std::nullopt;
}

void L2Slice::mark_written(Lookup& lookup, Cycle now) {
  Line& line = *lookup.line;
  const Request& request = lookup.request;
  if (too_dirty(lookup)) {
    if (Line* oldest = tags_.victim_among_dirty(lookup.set)) {
      write_back(*oldest, request.origin, now);
      if (oldest->goes_first)
        tags_.note_write(
            *oldest, {.line = oldest->number, .kind = AccessKind::Store, .streaming = true, .origin = request.origin});
      oldest->goes_first = 0;
    }
  }
  line.dirty |= request.sectors;
  if (request.crossed) {
    if (request.kind == Request::Kind::Store) line.copied = 1;
  } else if (line.copied) {
    twin_->answers_.push({cross_link(0, now), nullptr, request.line, request.sectors});
  }
}

}  // namespace warpsight::timing
