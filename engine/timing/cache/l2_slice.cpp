#include "engine/timing/cache/l2_slice.h"

#include <algorithm>
#include <cmath>

#include "engine/timing/address_maps.h"
#include "engine/timing/network/packet_sorter.h"

namespace warpsight::timing {
namespace {

std::size_t lines_in_slice(const config::GpuConfig& config) {
  return std::max<std::size_t>(config.l2.size / config.l2_slices() / config::line_bytes, config.l2.ways);
}

}  // namespace

L2Slice::L2Slice(const Wiring& wiring, unsigned channel_index, unsigned index, Channel& channel, Port& link,
                 Ledger& ledger)
    : topology_(wiring.topology),
      buffers_(wiring.buffers),
      ideals_(wiring.ideals),
      metrics_(wiring.metrics),
      config_(wiring.config.l2),
      any_hints_(wiring.any_hints),
      channel_index_(channel_index),
      index_(index),
      channel_(channel),
      link_(link),
      tally_(ledger),
      tags_(lines_in_slice(wiring.config), config_.ways,
            {config_.replacement, config_.indexing, config_.bypass, config_.prefetcher}, wiring.policies, site(),
            metrics_.prefetch),
      observers_(wiring.policies.make_observers<L2Observer>(site(&tags_.policies().view()))),
      merger_(wiring.config.xbar, outbox) {
  set_pace(wiring, 1, 0);
  set_aside(config_.default_persisting_ways);
  for (const Instance<L2Observer>& observer : observers_) tags_.policies().watch(observer);
}

void L2Slice::set_pace(const Wiring& wiring, double share, Cycle now) {
  const config::ClockConfig& clock = wiring.config.clock;
  const auto clocks = [&](double count) { return ticks_of(count * clock.core_mhz * share / clock.l2_mhz); };
  clock_ticks_ = clocks(1);
  sector_ticks_ = clocks(config::sector_bytes / config_.bytes_per_clock);
  link_ticks_ = clocks(1 / (config_.link_bytes_per_clock * config_.slices_per_channel));
  atomic_ticks_ = clocks(config_.atomic_sector_clocks);
  atomic_conflict_ticks_ = clocks(config_.atomic_conflict_clocks);
  atomic_real_ticks_ = clocks(config_.atomic_real_clocks);
  atomic_miss_ticks_ = clocks(config_.atomic_miss_clocks);
  rewrite_ticks_ = clocks(config_.rewrite_clocks);
  input_ticks_ = clocks(1 / config_.input_bytes_per_clock);
  fill_ticks_ = clocks(config_.fill_clocks);
  turnaround_ticks_ = clocks(config_.turnaround_clocks);

  first_leaving_ = leaving(now);
  first_crossing_ = std::max(first_crossing_, std::max(now, link_.free_cycle()) + partition_latency_);
  const auto saved = [&](Cycles latency) { return static_cast<Cycles>(std::lround(latency * (1 - share))); };
  // The slice's pipeline and half of the crossbar keep their time (the rows domain.l2.latency.*).
  time_in_outbox_ =
      wiring.time_in_outbox - std::min(wiring.time_in_outbox, saved(config_.latency + wiring.config.xbar.latency));
  partition_latency_ = std::max(config_.partition_latency - saved(config_.partition_latency),
                                std::min(config_.partition_latency, wiring.window));
}

void L2Slice::begin_stretch(Cycle until, Ledger& ledger) {
  tally_.use(ledger);
  until_ = until;
  sort_last(inbox, unsorted);
  find_next_event();
}

[[gnu::always_inline]] inline void L2Slice::take_arrivals(Cycle now) {
  for (; !inbox.empty() && inbox.front().cycle <= now; inbox.pop()) {
    if (inbox.size() > request_lookahead && inbox[request_lookahead].cycle < until_)
      prefetch_all(*inbox[request_lookahead].request);
    if (inbox.size() > lookahead && inbox[lookahead].cycle < until_) warm_set(*inbox[lookahead].request);
    const Packet& packet = inbox.front();
    Request& request = *packet.request;
    if (request.from_hub || request.on_host) [[unlikely]] {
      take_outsider(packet, now);
      continue;
    }
    request.at_l2 = request.age(now);
    if (!request.only_reads() || !merger_.joins(request, now, leaving(now))) {
      queue_.push(packet);
      continue;
    }
    backlog.of(packet) -= packet.credits;
    if (request.kind == Request::Kind::Load)
      tally_.add(metrics_.merged_sectors, request.origin, count_sectors(request.sectors));
  }
}

void L2Slice::step(Cycle now) {
  tags_.policies().set_time(now);
  take_arrivals(now);
  for (; !answers_.empty() && answers_.front().cycle <= now; answers_.pop()) take_answer(answers_.front(), now);
  while (true) {
    const bool twins_turn = turn_of(asks_, from_twin_) <= now;
    const bool sms_go = sms_turn() <= now;
    if (twins_turn && (!sms_go || asks_.front().cycle <= queue_.front().cycle + partition_latency_)) {
      admit(asks_, from_twin_, now);
    } else if (sms_go) {
      admit(queue_, from_sms_, now);
    } else {
      return find_next_event();
    }
  }
}

void L2Slice::admit(Ring<Packet>& queue, Entrance& entrance, Cycle now) {
  Request& request = *queue.front().request;
  const Place place{request.home_channel, index_, request.home_index};
  if (queue.size() > request_lookahead && queue[request_lookahead].cycle < until_)
    prefetch_all(*queue[request_lookahead].request);
  if (queue.size() > lookahead && queue[lookahead].cycle < until_) warm_set(*queue[lookahead].request);
  const std::span<Line> set = tags_.set_of(place.index);
  Lookup lookup{
      .request = request,
      .access = {request.line, request.sectors, request.kind, request.eviction == Eviction::First && !request.writes(),
                 request.crossed, request.origin, request.footprint},
      .place = place,
      .set = set,
      .line = TagArray::find(set, request.line),
      .at_home = place.channel == channel_index_,
      .bytes = queue.front().bytes};
  if (entrance.lack) {
    tally_.add(metrics_.reservation_stalls[*entrance.lack], request.origin.kernel, now - entrance.lacking_since);
  }
  const bool from_sm = !request.crossed;
  const KernelSlot kernel = request.origin.kernel;
  const Eviction eviction = request.eviction;
  const bool hit = lookup.line != nullptr &&
                   (request.kind == Request::Kind::Store || shortfall(lookup.line, request.sectors).misses == 0);
  entrance.lack = ideals_.always_hits_l2(request.origin) && request.kind != Request::Kind::Instruction
                      ? serve_as_hit(lookup, now)
                  : request.kind == Request::Kind::Store ? store(lookup, now)
                  : request.writes()                     ? atomic(lookup, now)
                  : request.only_advises()               ? advise(lookup, now)
                                                         : read(lookup, now);
  if (entrance.lack) {
    entrance.lacking_since = now;
    entrance.retry = never;
    return;
  }
  if (eviction != Eviction::Unchanged) follow_priority(lookup);
  tags_.note_access(place.index, lookup.access, hit);
  if (const Packet& packet = queue.front(); from_sm) {
    tally_.add(metrics_.queue_cycles, kernel, now - packet.cycle);
    backlog.of(packet) -= packet.credits;
    input_.take(now, packet.bytes * input_ticks_);
  }
  queue.pop();
}

/// Finds the line a way, unless it has one.
std::optional<L2Slice::Lack> L2Slice::reserve(Lookup& lookup, Cycle now) {
  if (lookup.line != nullptr) return std::nullopt;
  Line* way = tags_.victim(lookup.set);
  if (way == nullptr) return Lack::Way;
  if (way->dirty != 0 && !channel_.has_room()) return Lack::DramQueue;
  evict(*way, lookup.access, now);
  lookup.line = way;
  return std::nullopt;
}

void L2Slice::evict(Line& way, const CacheAccess& access, Cycle now) {
  if (!way.empty()) tally_.add(metrics_.evictions, access.origin.kernel);
  if (way.dirty != 0) write_back(way, access.origin, now);
  tags_.replace(way, access);
}

[[gnu::always_inline]] inline std::optional<L2Slice::Lack> L2Slice::read(Lookup& lookup, Cycle now) {
  Request& request = lookup.request;
  const bool found = lookup.line != nullptr;
  const auto [absent, misses] = shortfall(lookup.line, request.sectors);
  if (absent != 0 && waiting_[request.crossed] >= config_.mshrs) return Lack::Mshr;
  if (misses != 0 && lookup.at_home && !channel_.has_room()) return Lack::DramQueue;
  if (!found && request.kind == Request::Kind::Load && tags_.policies().bypasses(lookup.set, lookup.access))
    return bypass(lookup, now);
  if (misses != 0 && !lookup.at_home && !(found && lookup.line->pending != 0)) {
    // A copy leaves one way of the set for the twin's requests, or each twin could fill up waiting for the other.
    const auto can_go = [](const Line& line) { return line.pending == 0; };
    if (std::count_if(lookup.set.begin(), lookup.set.end(), can_go) < 2) return Lack::Way;
  }
  if (const auto lack = reserve(lookup, now)) return lack;

  if (request.kind == Request::Kind::Prefetch) {
    if (!found && !request.crossed) tags_.note_prefetch(*lookup.line, request.origin.kernel);
  } else if (found) {
    tags_.note_read(*lookup.line, lookup.access);
  }
  if (request.crossed) lookup.line->copied = 1;
  count_read(lookup, misses);
  if (misses != 0) fetch(lookup, misses, now);
  port_.take(now, clock_ticks_);
  use_array(now, count_sectors(request.sectors) * sector_ticks_);
  follows_read_ = true;
  wait_or_reply(lookup, absent, now);
  return std::nullopt;
}

/// A short queue lies between the two, so narrow reads make up for the time that wide ones take of the array.
void L2Slice::use_array(Cycle now, Ticks duration) {
  constexpr Cycles most_lag = 8;  // A guess.
  data_.take(now, duration);
  if (data_.free_cycle() > now + most_lag) port_.take(data_.free_cycle() - most_lag, 0);
}

void L2Slice::hold_tags_and_array(Cycle now, Ticks duration) {
  port_.take(now, duration);
  use_array(now, duration);
}

[[gnu::always_inline]] inline void L2Slice::count_read(const Lookup& lookup, Sectors misses) {
  const Request& request = lookup.request;
  if (request.crossed || request.from_hub) return;
  const unsigned sectors = count_sectors(request.sectors), hits = sectors - count_sectors(misses);
  if (request.kind != Request::Kind::Load) return tally_.add(metrics_.fetch_sectors, request.origin, sectors);
  tally_.add(metrics_.read_sectors, request.origin, sectors);
  tally_.add(metrics_.read_hits, request.origin, hits);
  tally_.add(metrics_.read_misses, request.origin.kernel, sectors - hits);
  count_address(tally_, &AddressSheet::Cell::l2_misses, request.origin.buffer, request.line, sectors - hits);
  if (lookup.line != nullptr && lookup.line->persists) tally_.add(metrics_.persisting_hits, request.origin, hits);
  if (!tags_.policies().prefetches()) return;
  const Line& line = lookup.line != nullptr ? *lookup.line : lookup.set.front();
  for (const LineNumber ahead : tags_.policies().lines_to_prefetch(line, lookup.access, misses == 0))
    want({ahead, request.origin});
}

std::optional<L2Slice::Lack> L2Slice::bypass(Lookup& lookup, Cycle now) {
  Request& request = lookup.request;
  count_read(lookup, request.sectors);
  hold_tags_and_array(now, access_ticks(count_sectors(request.sectors)));
  tally_.add(metrics_.bypassed_sectors, request.origin.kernel, count_sectors(request.sectors));
  if (!lookup.at_home) {
    pass_on(request, 0, now);
    return std::nullopt;
  }
  ++waiting_[request.crossed];
  request.at_dram = request.age(now);
  const Sectors fetched = widened(request.sectors, config_.fetch_bytes);
  count_address(tally_, &AddressSheet::Cell::dram, request.origin.buffer, request.line, count_sectors(fetched));
  channel_.push({.address = topology_.mapping().row_of(lookup.place),
                 .origin = request.origin,
                 .sectors = fetched,
                 .slice = static_cast<std::uint8_t>(index_),
                 .request = &request},
                now);
  return std::nullopt;
}

void L2Slice::fetch(Lookup& lookup, Sectors sectors, Cycle now) {
  Request& request = lookup.request;
  if (lookup.at_home) {
    request.at_dram = request.age(now);
    if (request.fetch_sectors != 0) sectors = widen_as_advised(lookup, sectors);
    return fetch_from_dram(*lookup.line, lookup.place, widened(sectors, config_.fetch_bytes), request.origin, now);
  }
  // A copy is filled in the same units as a line at home.
  const Bytes unit = std::max<Bytes>(config_.fetch_bytes, request.fetch_sectors * config::sector_bytes);
  sectors = widened(sectors, unit) & ~(lookup.line->valid | lookup.line->pending);
  children_.prefetch_next();
  Request& child = *children_.take() = request;
  child.child = true;
  child.sectors = sectors;
  child.way_of_copy = tags_.index_of(*lookup.line);
  lookup.line->pending |= sectors;
  pass_on(child, 0, now);
}

void L2Slice::fetch_from_dram(Line& line, const Place& place, Sectors sectors, const Origin& origin, Cycle now) {
  sectors &= ~(line.valid | line.pending);
  line.pending |= sectors;
  count_address(tally_, &AddressSheet::Cell::dram, origin.buffer, line.number, count_sectors(sectors));
  channel_.push({.address = topology_.mapping().row_of(place),
                 .origin = origin,
                 .sectors = sectors,
                 .slice = static_cast<std::uint8_t>(index_),
                 .way = tags_.index_of(line) + 1},
                now);
}

void L2Slice::wait_or_reply(Lookup& lookup, Sectors needed, Cycle now) {
  Request& request = lookup.request;
  if (needed == 0) return reply(request, now);
  request.missing = needed;
  ++waiting_[request.crossed];
  Line& line = *lookup.line;
  if (line.waiters == 0) {
    request.next = &request;
    line.waiters = wait_lists_.add(&request);
  } else {
    Request*& newest = wait_lists_[line.waiters];
    request.next = newest->next;
    newest = newest->next = &request;
  }
}

void L2Slice::fill(const DramAccess& access, Cycle now) {
  tags_.policies().set_time(now);
  if (access.request == nullptr) {
    arrived(tags_[access.way - 1], access.sectors, now, nullptr);
  } else {
    --waiting_[access.request->crossed];
    reply(*access.request, now);
    retry(now);
  }
  find_next_event();
}

void L2Slice::arrived(Line& line, Sectors sectors, Cycle now, const Request* child) {
  tags_.fill(line, sectors);
  use_array(now, count_sectors(sectors) * fill_ticks_);
  retry(now);
  if (line.waiters == 0) return;
  Request* const newest = wait_lists_[line.waiters];
  Request *first_kept = nullptr, *last_kept = nullptr;
  for (Request *request = nullptr, *next = newest->next; request != newest;) {
    request = next;
    next = request->next;
    request->missing &= ~sectors;
    if (request->missing != 0) {
      last_kept = (last_kept == nullptr ? first_kept : last_kept->next) = request;
      continue;
    }
    if (child != nullptr) request->waited_for(*child, now);
    if (request->writes()) hold_tags_and_array(now, count_sectors(request->sectors) * atomic_miss_ticks_);
    --waiting_[request->crossed];
    reply(*request, now);
  }
  if (last_kept != nullptr) {
    last_kept->next = first_kept;
    wait_lists_[line.waiters] = last_kept;
  } else {
    wait_lists_.remove(line.waiters);
    line.waiters = 0;
  }
}

/// Returns the cycle of arrival.
Cycle L2Slice::cross_link(unsigned bytes, Cycle now) {
  // A message with no data. The card's link carries 6% less in each direction when both are busy than when one is.
  constexpr unsigned header_bytes = 8;
  const Cycle arrival =
      std::max(link_.take(now, std::max(bytes, header_bytes) * link_ticks_) + partition_latency_, first_crossing_);
  *twin_wake_ = std::min(*twin_wake_, arrival);
  return arrival;
}

void L2Slice::pass_on(Request& request, unsigned bytes, Cycle now) {
  request.crossed = true;
  passed_on_ += !request.child;
  tally_.add(metrics_.far_sectors, request.origin.kernel, count_sectors(request.sectors));
  twin_->asks_.push({cross_link(bytes, now), &request});
}

void L2Slice::reply(Request& request, Cycle now) {
  if (request.crossed) {
    twin_->answers_.push({cross_link(request.bytes_back(), now), &request});
  } else if (request.from_hub) [[unlikely]] {
    to_hub.push(request, now + config_.latency);
  } else {
    merger_.send(request, now, leaving(now));
  }
}

void L2Slice::take_answer(const Answer& answer, Cycle now) {
  Request* request = answer.request;
  if (request == nullptr) {
    port_.take(now, clock_ticks_);
    forget(answer.line, topology_.mapping().place(answer.line), answer.sectors);
  } else if (request->child) {
    arrived(tags_[request->way_of_copy], request->sectors, now, request);
    children_.give_back(request);
  } else {
    request->crossed = false;
    --passed_on_;
    retry(now);
    reply(*request, now);
  }
}

void L2Slice::prefetch(const Hint& hint, Cycle now) {
  tags_.policies().set_time(now);
  const Place place = topology_.mapping().place(hint.line);
  const std::span<Line> set = tags_.set_of(place.index);
  if (!channel_.has_room() || TagArray::find(set, hint.line) != nullptr) return;
  Line* way = tags_.victim(set);
  if (way == nullptr) return;
  Origin origin = hint.origin;
  origin.buffer = buffers_.find(hint.line).id;
  evict(*way,
        {.line = hint.line,
         .sectors = all_sectors,
         .kind = AccessKind::Prefetch,
         .streaming = hint.eviction == Eviction::First,
         .origin = origin},
        now);
  if (hint.eviction == Eviction::Last) tags_.set_persisting(set, *way, true);
  if (hint.advised) tally_.add(metrics_.widened_sectors, origin, config::sectors_per_line);
  tags_.note_prefetch(*way, origin.kernel);
  fetch_from_dram(*way, place, all_sectors, origin, now);
}

void L2Slice::warm(LineNumber line, const Place& place, Cycle now) {
  tags_.policies().set_time(now);
  const std::span<Line> set = tags_.set_of(place.index);
  Line* way = TagArray::find(set, line);
  if (way != nullptr && way->copied) twin_->forget(line, place, all_sectors);
  if (way == nullptr) way = tags_.victim(set);
  if (way != nullptr && way->pending == 0) tags_.place_clean(*way, line);
}

void L2Slice::forget(LineNumber line, const Place& place, Sectors sectors) {
  if (Line* way = TagArray::find(tags_.set_of(place.index), line)) way->valid &= ~sectors;
}

}  // namespace warpsight::timing
