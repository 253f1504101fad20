#include "engine/timing/sm/memory_pipeline.h"

#include <algorithm>
#include <bit>

#include "engine/base/bits.h"
#include "engine/timing/address_maps.h"
#include "engine/timing/sm/register_file.h"

namespace warpsight::timing {
namespace {

constexpr unsigned constant_line_bytes = 64;
/// In an SM. The profiler shows `mio_throttle` when 32 warps begin to have more than one each.
constexpr unsigned constant_loads_in_flight = 28;

/// The host is asked for the tags of so many lookups that are still to come.
constexpr std::uint32_t sets_ahead = 4;

/// A thread may have 512 KiB.
constexpr LineNumber local_lines_in_warp = 512_KiB * warp_size / config::line_bytes;

Operation::Action action_of(isa::Kind kind) {
  switch (kind) {
    case isa::Kind::Store: return Operation::Action::Write;
    case isa::Kind::Atomic: return Operation::Action::Atomic;
    case isa::Kind::Reduction: return Operation::Action::Reduce;
    case isa::Kind::Prefetch: return Operation::Action::Prefetch;
    default: return Operation::Action::Read;
  }
}

bool reads_through_l1(const Operation& operation) {
  return operation.action == Operation::Action::Read && operation.path != Operation::Path::OnChip &&
         operation.path != Operation::Path::Bulk;
}

[[gnu::always_inline]] inline void map_lookup(AddressSheet* sheet, const Operation& operation, const LineAccess& line,
                                              Sectors hits) {
  if (sheet == nullptr || operation.origin.buffer == no_buffer || operation.action == Operation::Action::Prefetch)
    return;
  AddressSheet::Cell& cell = sheet->cell(operation.origin.buffer, line.line);
  const unsigned sectors = count_sectors(line.sectors);
  cell.accesses += sectors;
  if (operation.action == Operation::Action::Read) cell.l1_misses += sectors - count_sectors(hits);
}

}  // namespace

MemoryPipeline::MemoryPipeline(const SmWiring& wiring, unsigned sm, Tally& tally, SmLink& link,
                               OperationListener& listener)
    : config_(wiring.config),
      metrics_(wiring.metrics),
      buffers_(wiring.buffers),
      tally_(tally),
      link_(link),
      listener_(listener),
      ways_back_(config_.sm.schedulers),
      l1_(wiring.config, wiring.policies, wiring.metrics.l1, sm, tally, link),
      constants_(config_.constant.size / constant_line_bytes),
      second_constants_(config_.constant.second_size / config::line_bytes) {}

void MemoryPipeline::clear_caches(Cycle now) {
  l1_.invalidate(now);
  constants_.clear();
  second_constants_.clear();
}

void MemoryPipeline::warm_parts() const {
  operations.warm_host_cache();
  queue_.operations.warm_head();
  queue_.operations.warm_tail();
  queue_.lines.warm_head(sets_ahead + 2);
  queue_.lines.warm_tail();
  prefetch(ways_back_.data());
  l1_.warm_host_cache();
}

void MemoryPipeline::warm_lookups(Cycle until) {
  l1_.write_buffer().warm_stores(until);
  each_due(until, [](const Operation& operation) { prefetch_all(operation); });
  for (std::uint32_t index = 0; index < std::min(queue_.lines.size(), sets_ahead); ++index)
    l1_.warm_set(queue_.lines[index].line);
}

void MemoryPipeline::start_on_chip(OperationIndex id, const Decoded& decoded) {
  Operation& operation = operations[id];
  operation.passes = decoded.queue_interval;
  operation.latency = decoded.latency;
  enqueue(queue_, id);
}

void MemoryPipeline::start_shared(Operation& operation, const Decoded& decoded, const isa::Access& access) {
  const BankUse use = bank_use(access, config_.shared.banks, !operation.is_atomic() || decoded.merges_lanes);
  const bool remote = access.space == isa::Space::RemoteShared;
  operation.passes = use.passes;
  if (operation.action == Operation::Action::Read)
    operation.returns = static_cast<std::uint8_t>(use.passes - use.conflicts);
  operation.latency = (remote ? config_.shared.remote_latency : config_.shared.latency) +
                      use.conflicts * config_.shared.conflict_latency +
                      (use.passes - use.conflicts - 1) * config_.shared.wide_latency;
  tally_.add(metrics_.shared.accesses, operation.origin);
  tally_.add(operation.writes() ? metrics_.shared.store_passes : metrics_.shared.load_passes, operation.origin,
             use.passes);
  if (use.conflicts != 0) tally_.add(metrics_.shared.bank_conflicts, operation.origin, use.conflicts);
  if (operation.issued < banks_lent_until_ && operation.writes()) {
    const double share = std::max(1 - lent_share_, config_.shared.least_store_share);
    const auto lent = static_cast<double>(banks_lent_until_ - operation.issued);
    operation.passes += static_cast<Cycles>(std::min(use.passes / share, lent) * (1 - share));
  }
}

/// A store that needs several lookups is still at work when the next access comes. A load of other bytes of one of its
/// sectors then misses, unless the queue has held it up (the rows local_array.*.tally.32_places, against
/// write_then_read).
bool MemoryPipeline::overtakes_store(const LineAccess& load) const {
  const auto store = std::ranges::find(scattered_store_, load.line, &LineAccess::line);
  for (unsigned sector = 0; store != scattered_store_.end() && sector < config::sectors_per_line; ++sector) {
    const std::uint32_t written = store->footprint.bytes[sector];
    if (written != 0 && (load.footprint.bytes[sector] & ~written) != 0) return true;
  }
  return false;
}

void MemoryPipeline::start_access(OperationIndex id, const Decoded& decoded, const isa::Instruction& instruction,
                                  const isa::Access& access, const Adviser& adviser) {
  Operation& operation = operations[id];
  operation.action = action_of(decoded.kind);
  if (access.space == isa::Space::Shared || access.space == isa::Space::RemoteShared) {
    start_shared(operation, decoded, access);
    return enqueue(queue_, id);
  }

  operation.caching = instruction.caching;
  operation.latency = config_.l1.latency;
  std::span<const LineAccess> lines;
  if (access.space == isa::Space::Local) {
    operation.path = Operation::Path::Local;
    const LineNumber warp = LineNumber{operation.origin.sm} * config_.sm.schedulers * warp_size + operation.origin.warp;
    lines = coalescer_.local(access, first_local_line + warp * local_lines_in_warp);
  } else {
    const bool texture = decoded.kind == isa::Kind::Texture;
    operation.path = texture ? Operation::Path::Texture : Operation::Path::Global;
    if (texture) operation.latency += config_.l1.texture_latency;
    operation.real = decoded.real;
    lines = operation.is_atomic() ? coalescer_.atomic(access) : coalescer_.plain(access);
    operation.origin.buffer = buffers_.find(lines.front().line).id;
  }

  for (std::size_t index = 0; index < lines.size() && queue_.lines.size() + index < sets_ahead; ++index)
    l1_.warm_set(lines[index].line);
  unsigned sectors = 0;
  for (const LineAccess& line : lines) {
    LineAccess& queued = queue_.lines.push(line);
    queued.advice = adviser.at(line.line);
    queued.overtakes = !scattered_store_.empty() && queue_.operations.size() <= 1 && overtakes_store(line);
    sectors += count_sectors(line.sectors);
  }
  scattered_store_.clear();
  if (operation.path == Operation::Path::Local && operation.writes() &&
      lines.size() > std::size_t{config_.l1.lookups_per_cycle} * ceil_div(access.bytes, 4U))
    scattered_store_.assign(lines.begin(), lines.end());
  operation.lines = static_cast<std::uint32_t>(lines.size());
  count_request(operation, access, sectors);
  if (operation.lines > operation.passes)
    tally_.add(metrics_.l1.extra_lookups, operation.origin, operation.lines - operation.passes);
  if (operation.path == Operation::Path::Global && operation.action == Operation::Action::Read) {
    // Unlike shared memory, L1 takes all the passes of a wide load even if the lanes want the same data.
    const unsigned passes = width_passes(access);
    operation.passes = std::max(operation.passes, passes);
    operation.latency += (passes - 1) * (config_.shared.wide_latency - 1);
  }
  // The cache lies in the banks of shared memory, so words at the same place in different lines take turns.
  if (operation.path == Operation::Path::Global && lines.size() > 1 && decoded.kind != isa::Kind::AsyncCopy) {
    const BankUse use = bank_use(access, config_.shared.banks, true);
    operation.passes = std::max(operation.passes, use.passes);
    if (use.conflicts != 0) tally_.add(metrics_.l1.bank_conflicts, operation.origin, use.conflicts);
  }
  enqueue(queue_, id);
}

void MemoryPipeline::count_request(Operation& operation, const isa::Access& access, unsigned sectors) {
  const unsigned ideal = std::min(sectors, ceil_div(count_bits(access.lanes) * access.bytes, config::sector_bytes));
  operation.passes = ceil_div(ideal, config::sectors_per_line);  // The data array moves a line's worth in a cycle.
  const bool reads = operation.action == Operation::Action::Read;
  if (operation.path != Operation::Path::Global || !(reads || operation.action == Operation::Action::Write)) return;
  tally_.add(reads ? metrics_.l1.load_requests : metrics_.l1.store_requests, operation.origin);
  tally_.add(metrics_.l1.ideal_sectors, operation.origin, ideal);
}

/// The cache serves one address at a time, for the whole SM. An instruction goes round again for each further address,
/// and waits for each miss before it does.
Cycle MemoryPipeline::start_constant(OperationIndex id, const Decoded& decoded, const isa::Access& access) {
  using State = ReadOnlyCache::State;
  Operation& operation = operations[id];
  const config::ConstantCacheConfig& cache = config_.constant;
  std::array<Address, warp_size> distinct;
  unsigned count = 0;
  for_each_bit(access.lanes, [&](unsigned lane) {
    const auto end = distinct.begin() + count;
    if (std::find(distinct.begin(), end, access.addresses[lane]) == end) distinct[count++] = access.addresses[lane];
  });

  unsigned hits = 0, refills = 0;
  std::uint64_t refilled = 0;
  operation.awaited = 1;
  for (const Address address : std::span(distinct.data(), count)) {
    if (constants_.state(address / constant_line_bytes) == State::Present) {
      ++hits;
      continue;
    }
    const LineNumber line = line_of(address);
    const State second = second_constants_.state(line);
    if (second == State::Present) {
      constants_.set(address / constant_line_bytes, State::Present);
      ++refills;
      refilled = refilled * 31 + line;
      continue;
    }
    ++operation.awaited;
    constant_waiters_.push_back({line, id});
    if (second == State::Pending) continue;
    const LineNumber lines = cache.fetch_bytes / config::line_bytes;
    for (LineNumber wanted = line / lines * lines, end = wanted + lines; wanted < end; ++wanted) {
      if (second_constants_.state(wanted) != State::Absent) continue;
      second_constants_.set(wanted, State::Pending);
      link_.send(link_.make(Request::Kind::Constant, wanted, all_sectors, operation.origin, operation.issued),
                 operation.issued);
    }
  }
  tally_.add(metrics_.constant.accesses, operation.origin, count);
  tally_.add(metrics_.constant.hits, operation.origin.kernel, hits);
  const Cycle now = operation.issued;
  const Cycles hit = decoded.variable_latency ? cache.latency : decoded.latency;
  const Cycles miss = std::max(cache.second_latency, hit) - hit;
  operation.latency = hit + (count - 1) * cache.replay_interval + std::max(refills, hits != count ? 1U : 0U) * miss;
  Cycle room = now;
  // The uniform datapath reads constants by a way of its own.
  if (decoded.variable_latency) {
    const Ticks each = ticks_at(decoded.interval) / config_.sm.schedulers;
    // Loads that miss the same lines at the same time go round together, and share the refills.
    const bool follows = refills != 0 && std::exchange(last_refilled_, refilled) == refilled && now < last_refill_end_;
    if (refills != 0 && !follows) last_refill_end_ = now + operation.latency;
    const Cycles work = cycle_of(count * each), refilling = follows ? 0 : refills * cache.replay_interval;
    const Cycle start =
        std::max(constant_port_.take(now, count * each) + work - cycle_of(each),
                 refilling == 0 ? now : second_constant_port_.take(now, ticks_at(refilling)) + refilling);
    operation.latency = std::max<Cycles>(operation.latency, start - now + hit);
    room = start - std::min<Cycle>(start, Cycle{std::max(work, refilling)} * constant_loads_in_flight);
  }
  part_done(id, now + 1, now);
  return room;
}

void MemoryPipeline::warm_constants(LineNumber line, Sectors sectors) {
  const LineNumber lines = config_.constant.fetch_bytes / config::line_bytes;
  for (LineNumber wanted = line / lines * lines, end = wanted + lines; wanted < end; ++wanted)
    second_constants_.set(wanted, ReadOnlyCache::State::Present);
  for_each_bit(unsigned{sectors}, [&](unsigned sector) {
    const Address address = line * config::line_bytes + sector * config::sector_bytes;
    constants_.set(address / constant_line_bytes, ReadOnlyCache::State::Present);
  });
}

void MemoryPipeline::receive_constants(LineNumber line, Cycle now) {
  second_constants_.set(line, ReadOnlyCache::State::Present);
  std::erase_if(constant_waiters_, [&](const ConstantWaiter& waiter) {
    if (waiter.line == line) part_done(waiter.operation, now, now);
    return waiter.line == line;
  });
}

void MemoryPipeline::enqueue(Queue& queue, OperationIndex id) {
  Operation& operation = operations[id];
  operation.awaited = 1;
  if (queue.operations.empty()) queue.next = std::max(queue.free, operation.issued + 1);
  queue.operations.push(id);
}

void MemoryPipeline::step(Cycle now) {
  // The loads that have come back take turns at the banks with the sub-cores.
  while (!returned_.empty() && queue_.free <= now && (queue_.next > now || passed_over_ >= ways_back_.size()))
    read_returned(now);
  if (queue_.next <= now) {
    passed_over_ += !returned_.empty();
    advance(queue_, now);
  }
  if (bulk_.next <= now) advance(bulk_, now);
  if (l1_.write_buffer().next_event() <= now) l1_.write_buffer().step(now);
}

/// On the card that is 0.4 cycles for each: the rows banks.miss_* and banks.store_* against banks.hit_*, and what a
/// further block adds to tiles.barriers against tiles.sums.
void MemoryPipeline::disturb_banks() {
  constexpr Ticks each = ticks_of(0.4);
  lost_ += each;
  if (lost_ < ticks_at(1)) return;
  lost_ -= ticks_at(1);
  ++queue_.free;
  if (queue_.next != never) queue_.next = std::max(queue_.next, queue_.free);
}

void MemoryPipeline::resume(Cycle now) {
  for (Queue* queue : {&queue_, &bulk_}) {
    if (!queue->behind_miss || link_.translator.holds_up()) continue;
    queue->behind_miss = false;
    if (!queue->operations.empty()) queue->next = std::min(queue->next, std::max(queue->free, now));
  }
}

void MemoryPipeline::advance(Queue& queue, Cycle now) {
  if (queue.behind_miss && (queue.head_since == never || &queue == &bulk_)) [[unlikely]] {
    queue.next = never;
    return;
  }
  const OperationIndex id = queue.operations.front();
  if (queue.head_since == never) queue.head_since = now;
  queue.free = now + 1;
  if (operations[id].lines != 0 && look_up_lines(queue, id, now)) {
    queue.next = queue.lack ? never : queue.free;
    return;
  }
  Operation& operation = operations[id];
  // A load that missed has only been at the tags, which work beside the banks. It takes its passes when it returns.
  const bool missed = reads_through_l1(operation) && operation.awaited > 1;
  if (missed) operation.passes -= std::min<Cycles>(operation.passes - 1, now - queue.head_since);
  const Cycle last_pass = missed ? now : std::max(now, queue.head_since + operation.passes - 1);
  queue.free = std::max(queue.free, last_pass + 1);
  const Cycle started = std::exchange(queue.head_since, never);
  queue.operations.pop();
  queue.next = queue.operations.empty() ? never : queue.free;
  if (&queue == &bulk_) return part_done(id, leave_copy_unit(operation, started, now), now);
  if (operation.path != Operation::Path::OnChip && (missed || operation.writes())) disturb_banks();
  listener_.left_queue(operation, now);
  Cycle ready = operation.path == Operation::Path::OnChip ? now : last_pass;
  if (operation.returns > 1) {
    Port& way_back = ways_back_[operation.origin.warp % ways_back_.size()];
    ready = way_back.take(now, operation.returns * ticks_of(register_bytes / config_.sm.queue_bytes));
  }
  part_done(id, ready, now);
}

bool MemoryPipeline::look_up_lines(Queue& queue, OperationIndex id, Cycle now) {
  Operation& operation = operations[id];
  if (queue.lack)
    tally_.add(metrics_.l1.reservation_stalls[*queue.lack], operation.origin.kernel, now - queue.lacking_since);
  for (unsigned lookups = 0; operation.lines != 0 && lookups < config_.l1.lookups_per_cycle; ++lookups) {
    const LineAccess& line = queue.lines.front();
    if (&queue == &queue_ && queue.lines.size() > sets_ahead) l1_.warm_set(queue.lines[sets_ahead].line);
    const L1Cache::Result result = look_up(line, operation, id, now);
    queue.lack.reset();
    if (result.lack != L1Cache::Lack::Nothing) {
      queue.lack = result.lack;
      queue.lacking_since = now;
      break;
    }
    count_lookup(operation, line.sectors, result.hits);
    map_lookup(tally_.addresses(), operation, line, result.hits);
    if (detail != nullptr && !result.requested && operation.issued >= detail_from && operation.issued < detail_to) {
      detail->requests.push_back({.issue_cycle = operation.issued,
                                  .sm = operation.origin.sm,
                                  .warp = operation.origin.warp,
                                  .address = line.line * config::line_bytes,
                                  .sectors = line.sectors,
                                  .l1_cycle = now,
                                  .done_cycle = now + operation.latency - 1});
    }
    if (&queue == &bulk_ && operation.action == Operation::Action::Read) {
      bulk_loads_.take(now, ticks_of(count_sectors(line.sectors) * config::sector_bytes / config_.tma.load_bytes));
      queue.free = std::max(queue.free, bulk_loads_.free_cycle());
    }
    operation.awaited += result.awaited;
    --operation.lines;
    queue.lines.pop();
    if (!result.sent) continue;
    queue.behind_miss = link_.translator.holds_up();
    queue.free = std::max(queue.free + config_.l1.miss_queue, link_.drained()) - config_.l1.miss_queue;
    if (&queue == &bulk_ || queue.free > now + 1) break;
  }
  return operation.lines != 0;
}

[[gnu::always_inline]] inline L1Cache::Result MemoryPipeline::look_up(const LineAccess& line, Operation& operation,
                                                                      OperationIndex id, Cycle now) {
  if (operation.action == Operation::Action::Read)
    return line.overtakes ? l1_.read_through(line, operation, id, now) : l1_.read(line, operation, id, now);
  if (operation.action == Operation::Action::Prefetch) {
    return operation.caching == isa::Caching::BypassL1 ? l1_.prefetch_into_l2(line, operation, now)
                                                       : l1_.prefetch(line.line, line.sectors, operation.origin, now);
  }
  const L1Cache::Result result = l1_.write(line, operation, id, now);
  if (result.acknowledged) listener_.write_sent(operation.origin.warp);
  return result;
}

[[gnu::always_inline]] inline void MemoryPipeline::count_lookup(const Operation& operation, Sectors sector_mask,
                                                                Sectors hit_mask) {
  using Path = Operation::Path;
  const L1Metrics& l1 = metrics_.l1;
  const Origin& origin = operation.origin;
  const unsigned sectors = count_sectors(sector_mask), hits = count_sectors(hit_mask);
  switch (operation.action) {
    case Operation::Action::Prefetch: return;
    case Operation::Action::Atomic:
    case Operation::Action::Reduce: return tally_.add(l1.atomic_sectors, origin, sectors);
    case Operation::Action::Write:
      return tally_.add(operation.path == Path::Local  ? l1.local_store_sectors
                        : operation.path == Path::Bulk ? l1.bulk_store_sectors
                                                       : l1.store_sectors,
                        origin, sectors);
    case Operation::Action::Read: break;
  }
  if (operation.path == Path::Global) {
    tally_.add(l1.load_sectors, origin, sectors);
    if (hits != 0) tally_.add(l1.load_hits, origin, hits);
    tally_.add(l1.load_misses, origin.kernel, sectors - hits);
  } else if (operation.path == Path::Bulk) {
    tally_.add(l1.bulk_load_sectors, origin, sectors);
  } else {
    const bool local = operation.path == Path::Local;
    tally_.add(local ? l1.local_load_sectors : metrics_.texture.sectors, origin, sectors);
    tally_.add(local ? l1.local_load_hits : metrics_.texture.hits, origin.kernel, hits);
  }
}

void MemoryPipeline::part_done(OperationIndex id, Cycle ready, Cycle now) {
  Operation& operation = operations[id];
  operation.ready = std::max(operation.ready, ready);
  if (--operation.awaited != 0) return;
  const Cycle result = operation.ready + operation.latency - 1;  // A latency includes the cycle from issue to queue.
  if (reads_through_l1(operation)) {
    const Cycle latency = result - operation.issued;
    const auto bin =
        std::min<unsigned>(std::bit_width(latency >> LatencyMetrics::first_bin_bits), LatencyMetrics::last_bin);
    tally_.add(metrics_.latency.load_latency[bin], operation.origin.kernel);
    tally_.add(metrics_.latency.load_cycles, operation.origin, latency);
  }
  listener_.finished(id, result, now);
}

[[gnu::always_inline]] inline void MemoryPipeline::count_miss_stages(const SentRequest& reply, Cycle now) {
  using Stage = LatencyMetrics::Stage;
  std::uint64_t* counts = tally_.kernel_row(reply.origin.kernel);
  const auto add = [&](Stage stage, Cycles cycles) {
    counts[metrics_.latency.miss_cycles[stage].unit_column()] += cycles;
  };
  const Cycles at_dram = reply.at_dram != 0 ? reply.at_dram : reply.left_l2;
  // A read that joined another may have missed the start of L2's pipeline.
  const Cycles pipeline = std::min(config_.l2.latency, reply.age(now) - reply.left_l2);
  add(Stage::InSm, reply.at_l1);
  add(Stage::ToL2, reply.at_l2 - reply.at_l1);
  add(Stage::InL2, at_dram - reply.at_l2 + pipeline);
  add(Stage::InDram, reply.left_l2 - at_dram);
  add(Stage::Back, reply.age(now) - reply.left_l2 - pipeline);
}

/// A load that missed reads the banks when the last of its data is there.
void MemoryPipeline::read_returned(Cycle now) {
  const OperationIndex id = returned_.front();
  returned_.pop();
  passed_over_ = 0;
  queue_.free = now + operations[id].passes - 1;
  if (queue_.next != never) queue_.next = std::max(queue_.next, queue_.free);
  part_done(id, queue_.free, now);
}

void MemoryPipeline::receive(const SentRequest& reply, Cycle now) {
  if (reply.kind == Request::Kind::Constant) return receive_constants(reply.line, now);
  if (reply.kind == Request::Kind::Load) count_miss_stages(reply, now);
  l1_.receive(reply, now, [&](OperationIndex id) {
    if (operations[id].awaited > 1 || !reads_through_l1(operations[id])) return part_done(id, now, now);
    returned_.push(id);
    queue_.free = std::max(queue_.free, now);
  });
  if (reply.writes()) {
    l1_.write_buffer().acknowledge(reply, now, [&](unsigned warp) { listener_.write_acknowledged(warp, now); });
  }
  if (queue_.lack) queue_.next = std::max(now, queue_.free);
  if (bulk_.lack) bulk_.next = std::max(now, bulk_.free);
}

}  // namespace warpsight::timing
