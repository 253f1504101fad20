#include "engine/timing/cache/l1_cache.h"

namespace warpsight::timing {
namespace {

CacheAccess access_of(const LineAccess& wanted, const Operation& operation, AccessKind kind) {
  return {.line = wanted.line,
          .sectors = wanted.sectors,
          .kind = kind,
          .streaming = operation.caching == isa::Caching::Streaming,
          .origin = operation.origin,
          .footprint = &wanted.footprint};
}

/// Data that streams through L1 does so through L2 too, unless the program says otherwise.
LineAdvice advice_for_l2(const LineAccess& wanted, const Operation& operation) {
  const bool streams = operation.caching == isa::Caching::Streaming && wanted.advice.eviction == Eviction::Unchanged;
  return {streams ? Eviction::First : wanted.advice.eviction, wanted.advice.fetch_sectors};
}

}  // namespace

L1Cache::L1Cache(const config::GpuConfig& config, PolicyMaker& policies, const L1Metrics& metrics, unsigned sm,
                 Tally& tally, SmLink& link)
    : config_(config.l1),
      metrics_(metrics),
      tally_(tally),
      link_(link),
      tags_((config_.capacity != 0 ? config_.capacity : config_.size) / config::line_bytes, config_.ways,
            {config_.replacement, config_.indexing, config_.bypass, config_.prefetcher}, policies,
            {domains::sm, sm, tally}, metrics.prefetch),
      write_buffer_(config, link),
      observers_(policies.make_observers<L1Observer>({domains::sm, sm, tally, &tags_.policies().view()})) {
  tags_.set_aside(config_.ways / 2);  // A guess.
  for (const Instance<L1Observer>& observer : observers_) tags_.policies().watch(observer);
}

void L1Cache::start_kernel(Bytes carveout, Cycle now) {
  tags_.policies().set_time(now);
  if (config_.capacity == 0)
    tags_.resize((config_.size - std::min(config_.size, carveout + config_.reserved)) / config::line_bytes);
  tags_.clear();
}

[[gnu::always_inline]] inline L1Cache::Result L1Cache::read(const LineAccess& wanted, const Operation& operation,
                                                            OperationIndex id, Cycle now) {
  tags_.policies().set_time(now);
  if (operation.caching == isa::Caching::BypassL1) return read_through(wanted, operation, id, now);
  const CacheAccess access = access_of(wanted, operation, AccessKind::Load);
  const std::span<Line> set = tags_.set_of(wanted.line);
  Line* line = TagArray::find(set, wanted.line);
  const Sectors written = line != nullptr && line->dirty != 0 ? tags_.written_for(*line, access) : 0;
  const auto [absent, misses] = shortfall(line, wanted.sectors & ~written);
  if (misses != 0 && !may_fetch(misses)) return {.lack = Lack::Mshr};
  if (line != nullptr) {
    tags_.note_read(*line, access);
  } else if (tags_.policies().bypasses(set, access)) {
    return read_through(wanted, operation, id, now);
  } else {
    line = tags_.victim(set);
    if (line == nullptr) return {.lack = Lack::Way};
    tags_.replace(*line, access);
  }

  if (operation.caching != isa::Caching::Normal)
    tags_.set_persisting(set, *line, operation.caching == isa::Caching::Lasting);
  if (misses != 0)
    fetch(*line, misses, access, advice_for_l2(wanted, operation), absent == misses ? id : 0, operation.issued, now);
  if (absent != misses) {
    line->waiters = waiters_.add({id, line->waiters, absent});
    tally_.add(metrics_.pending_hits, access.origin.kernel, count_sectors(absent & ~misses));
  }
  tags_.note_access(access.line, access, misses == 0);
  if (tags_.policies().prefetches()) {
    for (const LineNumber ahead : tags_.policies().lines_to_prefetch(*line, access, misses == 0))
      prefetch(ahead, all_sectors, access.origin, now);
  }
  return {.sent = misses != 0,
          .requested = misses != 0,
          .awaited = absent != 0,
          .hits = static_cast<Sectors>(wanted.sectors & ~misses)};
}

/// The caller sends it.
[[gnu::always_inline]] inline SentRequest& L1Cache::start_read(Request::Kind kind, const CacheAccess& access,
                                                               Sectors sectors, LineAdvice advice, Cycle issued,
                                                               Cycle now) {
  write_buffer_.flush(access.line, now);
  ++mshrs_;
  fetching_ += count_sectors(sectors);
  SentRequest& request = link_.make(kind, access.line, sectors, access.origin, issued);
  request.set_advice(advice);
  request.wanted = *access.footprint;
  return request;
}

[[gnu::always_inline]] inline L1Cache::Result L1Cache::read_through(const LineAccess& wanted,
                                                                    const Operation& operation, OperationIndex id,
                                                                    Cycle now) {
  if (!may_fetch(wanted.sectors)) return {.lack = Lack::Mshr};
  const CacheAccess access = access_of(wanted, operation, AccessKind::Load);
  tags_.note_access(access.line, access, false);
  SentRequest& request = start_read(Request::Kind::Load, access, wanted.sectors, wanted.advice, operation.issued, now);
  request.operation = id;
  request.multicast = operation.multicast;
  link_.send(request, now);
  if (operation.path != Operation::Path::Bulk) {
    tally_.add(metrics_.bypassed_sectors, operation.origin.kernel, count_sectors(wanted.sectors));
  }
  return {.sent = true, .requested = true, .awaited = true};
}

L1Cache::Result L1Cache::prefetch_into_l2(const LineAccess& wanted, const Operation& operation, Cycle now) {
  if (!may_fetch(wanted.sectors)) return {.lack = Lack::Mshr};
  link_.send(start_read(Request::Kind::Prefetch, access_of(wanted, operation, AccessKind::Prefetch), wanted.sectors,
                        wanted.advice, operation.issued, now),
             now);
  return {.sent = true, .requested = true};
}

[[gnu::always_inline]] inline void L1Cache::fetch(Line& line, Sectors sectors, const CacheAccess& access,
                                                  LineAdvice advice, OperationIndex id, Cycle issued, Cycle now) {
  line.pending |= sectors;
  SentRequest& request = start_read(Request::Kind::Load, access, sectors, advice, issued, now);
  request.cached = true;
  request.operation = id;
  request.way = tags_.index_of(line);
  link_.send(request, now);
}

L1Cache::Result L1Cache::prefetch(LineNumber number, Sectors sectors, const Origin& origin, Cycle now) {
  tags_.policies().set_time(now);
  const std::span<Line> set = tags_.set_of(number);
  if (!may_fetch(sectors) || TagArray::find(set, number) != nullptr) return {};
  Line* line = tags_.victim(set);
  if (line == nullptr) return {};
  const CacheAccess access{.line = number, .sectors = sectors, .kind = AccessKind::Prefetch, .origin = origin};
  tags_.replace(*line, access);
  tags_.note_prefetch(*line, origin.kernel);
  fetch(*line, sectors, access, {}, 0, now, now);
  return {.sent = true, .requested = true};
}

/// A store leaves its bytes here. Any other write makes the copy stale.
void L1Cache::update_copy(const CacheAccess& access, const Operation& operation) {
  const bool is_store = operation.action == Operation::Action::Write;
  const bool keeps = is_store && operation.caching != isa::Caching::BypassL1;
  const std::span<Line> set = tags_.set_of(access.line);
  Line* line = TagArray::find(set, access.line);
  const bool hit = line != nullptr;
  if (hit && is_store && operation.path != Operation::Path::Bulk) {
    tally_.add(operation.path == Operation::Path::Local ? metrics_.local_store_hits : metrics_.store_hits,
               operation.origin.kernel, count_sectors(access.sectors));
  }
  if (line != nullptr && keeps) {
    tags_.note_write(*line, access);
  } else if (line != nullptr) {
    line->valid &= ~access.sectors;
    line->dirty &= ~access.sectors;
  } else if (keeps && config_.write_allocate) {
    line = tags_.victim(set);
    if (line != nullptr) tags_.replace(*line, access);
  }
  if (line != nullptr && keeps) {
    const Sectors incomplete = tags_.write_bytes(*line, access);
    line->dirty = (line->dirty | incomplete) & ~line->valid;
  }
  tags_.note_access(access.line, access, hit);
}

[[gnu::always_inline]] inline L1Cache::Result L1Cache::write(const LineAccess& wanted, const Operation& operation,
                                                             OperationIndex id, Cycle now) {
  const bool is_store = operation.action == Operation::Action::Write;
  const bool bulk = operation.path == Operation::Path::Bulk;
  const bool buffered = is_store && !bulk;
  SentRequest* const open = buffered ? write_buffer_.find(wanted.line, operation.origin.kernel) : nullptr;
  if (open == nullptr && !(buffered ? write_buffer_.may_add(wanted.sectors) : write_buffer_.may_send(wanted.sectors)))
    return {.lack = Lack::WriteCredit};

  const bool returns = operation.action == Operation::Action::Atomic;
  const AccessKind kind = is_store ? AccessKind::Store : returns ? AccessKind::Atomic : AccessKind::Reduction;
  const CacheAccess access = access_of(wanted, operation, kind);
  tags_.policies().set_time(now);
  update_copy(access, operation);
  if (open != nullptr) {
    tally_.add(metrics_.merged_store_sectors, operation.origin.kernel, count_sectors(wanted.sectors & open->sectors));
    return {.sent = true,
            .acknowledged = write_buffer_.join(*open, wanted.footprint, wanted.sectors, operation.origin.warp, now)};
  }

  SentRequest& request = link_.make(kind, wanted.line, wanted.sectors, operation.origin, operation.issued);
  request.operation = returns ? id : 0;
  request.set_advice(advice_for_l2(wanted, operation));
  request.real = operation.real;
  request.repeats = wanted.repeats;
  request.wanted = wanted.footprint;
  if (buffered) {
    write_buffer_.add(request, now);
  } else {
    write_buffer_.send(request, now);
  }
  return {.sent = true, .acknowledged = true, .requested = true, .awaited = returns};
}

}  // namespace warpsight::timing
