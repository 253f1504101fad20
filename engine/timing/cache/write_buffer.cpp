#include "engine/timing/cache/write_buffer.h"

#include <algorithm>

namespace warpsight::timing {

bool WriteBuffer::may_add(Sectors sectors) const {
  return entries_.size() < config_.write_buffer_lines ||
         may_send(entries_.empty() ? sectors : entries_.front().sectors);
}

void WriteBuffer::add(SentRequest& store, Cycle now) {
  if (config_.write_buffer_lines == 0) return send(store, now);
  link_.open(store);
  if (entries_.size() == config_.write_buffer_lines) {
    --holding_[bucket_of(entries_.front().line)];
    transmit(*entries_.front().store, now);
    entries_.erase(entries_.begin());
    if (entries_.size() > 1) prefetch_all(*entries_[1].store);
  }
  ++holding_[bucket_of(store.line)];
  const Cycle latest = now + config_.write_buffer_limit;
  entries_.push_back({store.line, &store, std::min(now + config_.write_buffer_wait, latest), latest, store.sectors});
  next_ = std::min(next_, entries_.back().quiet);
}

bool WriteBuffer::join(SentRequest& store, const Footprint& more, Sectors sectors, std::uint16_t warp, Cycle now) {
  Entry& entry = *std::find_if(entries_.begin(), entries_.end(), [&](const Entry& one) { return one.store == &store; });
  entry.quiet = std::min(now + config_.write_buffer_wait, entry.latest);
  entry.sectors = store.sectors |= sectors;
  store.wanted |= more;
  if (warp == store.origin.warp || (store.joiners != 0 && joiners_[store.joiners].warp == warp)) return false;
  store.joiners = joiners_.add({store.joiners, warp});
  return true;
}

/// While the link is busy, a store loses nothing by staying open.
void WriteBuffer::step(Cycle now) {
  const auto due = [&](const Entry& entry) { return std::min(std::max(entry.quiet, link_.drained()), entry.latest); };
  lacks_credit_ = false;
  const auto leaves = [&](const Entry& entry) {
    if (lacks_credit_ || due(entry) > now) return false;
    lacks_credit_ = !may_send(entry.sectors);
    return !lacks_credit_;
  };
  send_if(leaves, now);
  next_ = never;
  if (lacks_credit_) return;
  for (const Entry& entry : entries_) next_ = std::min(next_, due(entry));
}

}  // namespace warpsight::timing
