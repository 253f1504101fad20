#include "engine/timing/cache/l1_cache.h"

namespace warpsight::timing {

L1Cache::L1Cache(const config::GpuConfig& config, PolicyMaker& policies, const L1Metrics& metrics, Tally& tally,
                 SmLink& link)
    : config_(config.l1),
      metrics_(metrics),
      tally_(tally),
      link_(link),
      tags_(config_.size / config::line_bytes, config_.ways,
            {config_.replacement, config_.indexing, config_.bypass, config_.prefetcher}, policies, metrics.prefetch,
            tally) {}

void L1Cache::start_kernel(Bytes carveout) {
  tags_.resize((config_.size - std::min(config_.size, carveout + config_.reserved)) / config::line_bytes);
  tags_.clear();
}

L1Cache::Result L1Cache::read(const LineAccess& wanted, const Operation& operation, OperationId id, Cycle now) {
  if (operation.caching == isa::Caching::BypassL1) return read_through(wanted, operation, id, now);
  const CacheAccess access{wanted.line, wanted.sectors, operation.caching == isa::Caching::Streaming, operation.origin};
  const std::span<Line> set = tags_.set_of(wanted.line);
  Line* line = TagArray::find(set, wanted.line);
  const auto [absent, misses] = shortfall(line, wanted.sectors);
  if (misses != 0 && !may_fetch(misses)) return {.lack = Lack::Mshr};
  if (line != nullptr) {
    tags_.note_read(*line, access);
  } else if (tags_.bypasses(access)) {
    return read_through(wanted, operation, id, now);
  } else {
    line = tags_.victim(set);
    if (line == nullptr) return {.lack = Lack::Way};
    tags_.replace(*line, access);
  }

  if (misses != 0) fetch(*line, misses, access, absent == misses ? id : 0, operation.issued, now);
  if (absent != misses) {
    line->waiters = waiters_.add({id, line->waiters, absent});
    tally_.add(metrics_.pending_hits, access.origin.kernel, count_sectors(absent & ~misses));
  }
  if (tags_.prefetcher() != nullptr) run_prefetcher(access, misses == 0, now);
  return {.sent = misses != 0, .awaited = absent != 0, .hits = static_cast<Sectors>(wanted.sectors & ~misses)};
}

L1Cache::Result L1Cache::read_through(const LineAccess& access, const Operation& operation, OperationId id, Cycle now) {
  if (!may_fetch(access.sectors)) return {.lack = Lack::Mshr};
  ++mshrs_;
  fetching_ += count_sectors(access.sectors);
  const bool for_l2 = operation.action == Operation::Action::Prefetch;
  Request& request = link_.make(for_l2 ? Request::Kind::Prefetch : Request::Kind::Load, access.line, access.sectors,
                                operation.origin, operation.issued);
  request.operation = for_l2 ? 0 : id;
  request.streaming = operation.caching == isa::Caching::Streaming;
  link_.send(request, now);
  if (!for_l2 && operation.path != Operation::Path::Bulk) {
    tally_.add(metrics_.bypassed_sectors, operation.origin.kernel, count_sectors(access.sectors));
  }
  return {.sent = true, .awaited = !for_l2};
}

void L1Cache::fetch(Line& line, Sectors sectors, const CacheAccess& access, OperationId id, Cycle issued, Cycle now) {
  ++mshrs_;
  fetching_ += count_sectors(sectors);
  line.pending |= sectors;
  Request& request = link_.make(Request::Kind::Load, access.line, sectors, access.origin, issued);
  request.cached = true;
  request.streaming = access.streaming;
  request.operation = id;
  request.way = tags_.index_of(line);
  link_.send(request, now);
}

void L1Cache::run_prefetcher(const CacheAccess& access, bool hit, Cycle now) {
  wanted_.clear();
  tags_.prefetcher()->read(access, hit, wanted_);
  for (const LineNumber line : wanted_) prefetch(line_of(line * config::line_bytes), all_sectors, access.origin, now);
}

L1Cache::Result L1Cache::prefetch(LineNumber number, Sectors sectors, const Origin& origin, Cycle now) {
  const std::span<Line> set = tags_.set_of(number);
  if (!may_fetch(sectors) || TagArray::find(set, number) != nullptr) return {};
  Line* line = tags_.victim(set);
  if (line == nullptr) return {};
  const CacheAccess access{number, sectors, false, origin};
  tags_.replace(*line, access);
  tags_.note_prefetch(*line, origin.kernel);
  fetch(*line, sectors, access, 0, now, now);
  return {.sent = true};
}

L1Cache::Result L1Cache::write(const LineAccess& wanted, const Operation& operation, OperationId id, Cycle now) {
  if (written_ + count_sectors(wanted.sectors) > config_.write_credits) return {.lack = Lack::WriteCredit};
  written_ += count_sectors(wanted.sectors);

  const bool is_store = operation.action == Operation::Action::Write;
  const bool keeps = is_store && operation.caching != isa::Caching::BypassL1;
  const CacheAccess access{wanted.line, wanted.sectors, operation.caching == isa::Caching::Streaming, operation.origin};
  const std::span<Line> set = tags_.set_of(wanted.line);
  const Sectors whole = whole_sectors(wanted.bytes);
  if (Line* line = TagArray::find(set, wanted.line)) {
    line->valid = keeps ? line->valid | whole : line->valid & ~wanted.sectors;
    if (keeps) tags_.note_write(*line, access);
    if (is_store && operation.path != Operation::Path::Bulk) {
      tally_.add(operation.path == Operation::Path::Local ? metrics_.local_store_hits : metrics_.store_hits,
                 operation.origin.kernel, count_sectors(wanted.sectors));
    }
  } else if (keeps && whole != 0 && config_.write_allocate) {
    if (Line* way = tags_.victim(set)) {
      tags_.replace(*way, access);
      way->valid = whole;
    }
  }

  const bool returns = operation.action == Operation::Action::Atomic;
  const Request::Kind kind = is_store  ? Request::Kind::Store
                             : returns ? Request::Kind::Atomic
                                       : Request::Kind::Reduction;
  // A bulk store's group ends only when the data is in L2.
  const bool awaited = returns || operation.path == Operation::Path::Bulk;
  Request& request = link_.make(kind, wanted.line, wanted.sectors, operation.origin, operation.issued);
  request.operation = awaited ? id : 0;
  request.streaming = access.streaming;
  request.repeats = wanted.repeats;
  request.bytes = wanted.bytes;
  link_.send(request, now);
  return {.sent = true, .awaited = awaited};
}

}  // namespace warpsight::timing
