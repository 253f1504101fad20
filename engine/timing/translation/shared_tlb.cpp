#include "engine/timing/translation/shared_tlb.h"

#include <algorithm>

namespace warpsight::timing {

SharedTlb::SharedTlb(const HubWiring& hub, const PageSizes& sizes, Answer answer)
    : config_(hub.config.tlb),
      sizes_(sizes),
      tally_(hub.tally),
      metrics_(hub.metrics),
      tlb_(config_.l2_entries, config_.l2_ways, config_.l2_replacement, config_.l2_prefetcher, hub.policies,
           {domains::chip, 0, hub.tally}),
      ready_(config_.l2_entries),
      walkers_(hub, sizes),
      answer_(std::move(answer)) {}

void SharedTlb::end_walks(Cycle edge) {
  for (const Walkers::Walk& walk : walkers_.take_ended()) {
    const bool unasked = walk.sms.empty();
    const std::uint32_t way =
        tlb_.insert(walk.key, walk.origin, edge, unasked ? AccessKind::Prefetch : AccessKind::Load);
    tlb_[way].prefetched = unasked;
    ready_[way] = walk.end;
    for (const unsigned sm : walk.sms) answer_(sm, walk.key, walk.end);
  }
}

void SharedTlb::look_up(const Translator::Message& lookup) {
  const TlbKey key = lookup.subject;
  const Origin& origin = lookup.origin;
  const Cycle turn = port_.take(lookup.cycle, ticks_of(1 / config_.l2_lookups)), now = turn + config_.l2_latency;
  tally_.add(metrics_.queue_cycles, origin.kernel, turn - lookup.cycle);
  const bool waits = lookup.kind == Translator::Message::Kind::SharedMiss;
  const std::optional<std::uint32_t> way = tlb_.find(key);
  if (way) {
    tlb_.hit(*way, origin, now);
    if (tlb_[*way].prefetched) tally_.add(ready_[*way] > now ? metrics_.late : metrics_.useful, origin.kernel);
    tlb_[*way].prefetched = 0;
    if (waits) answer_(origin.sm, key, std::max(now, ready_[*way]));
  } else if (waits) {
    Walkers::Walk* walk = walkers_.find(key);
    if (walk != nullptr && walk->sms.empty()) tally_.add(metrics_.late, origin.kernel);
    if (walk == nullptr) walk = &walkers_.add(key, origin, lookup.cycle, now);
    walk->sms.push_back(origin.sm);
  }
  const bool hit = way ? ready_[*way] <= now : !waits;
  if (!hit) tally_.add(metrics_.misses, origin);
  prefetch(lookup, hit, now);
}

/// It leaves the walkers to the SMs, while those keep them busy.
void SharedTlb::prefetch(const Translator::Message& lookup, bool hit, Cycle now) {
  for (const TlbKey key : tlb_.keys_to_prefetch(lookup.subject, hit, lookup.origin, now)) {
    if (!sizes_.is_key(key) || tlb_.find(key) || walkers_.find(key) != nullptr || walkers_.walks() >= config_.walkers)
      continue;
    walkers_.add(key, lookup.origin, lookup.cycle, now);
    tally_.add(metrics_.prefetches, lookup.origin.kernel);
  }
}

void SharedTlb::start_walks() { walkers_.start(); }

void SharedTlb::warm(Pages kind, LineNumber first, LineNumber end, Cycle now) {
  if (config_.ideal) return;
  const TlbKey last = sizes_.key_of(kind, end - 1);
  const TlbKey count = std::min<TlbKey>(last - sizes_.key_of(kind, first) + 1, config_.l2_entries);
  for (TlbKey key = last + 1 - count; key <= last; ++key) {
    if (const std::optional<std::uint32_t> way = tlb_.find(key)) {
      tlb_.hit(*way, {}, now);
    } else {
      ready_[tlb_.insert(key, {}, now, AccessKind::Copy)] = now;
    }
  }
}

std::vector<TlbKey> SharedTlb::keys() const {
  std::vector<TlbKey> held;
  for (const Line& entry : tlb_.entries()) {
    if (!entry.empty()) held.push_back(entry.number);
  }
  return held;
}

}  // namespace warpsight::timing
