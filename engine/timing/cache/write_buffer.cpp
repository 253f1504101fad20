#include "engine/timing/cache/write_buffer.h"

#include <algorithm>

namespace warpsight::timing {

void WriteBuffer::add(Request& store, Cycle now) {
  link_.open(store);
  if (config_.write_buffer_lines == 0) return link_.transmit(store, now);
  if (entries_.size() == config_.write_buffer_lines) {
    link_.transmit(*entries_.front().store, now);
    entries_.erase(entries_.begin());
  }
  const Cycle latest = now + config_.write_buffer_limit;
  entries_.push_back({store.line, &store, std::min(now + config_.write_buffer_wait, latest), latest});
  next_ = std::min(next_, entries_.back().quiet);
}

bool WriteBuffer::join(Request& store, const Footprint& more, Sectors sectors, std::uint16_t warp, Cycle now) {
  Entry& entry = *std::find_if(entries_.begin(), entries_.end(), [&](const Entry& one) { return one.store == &store; });
  entry.quiet = std::min(now + config_.write_buffer_wait, entry.latest);
  store.sectors |= sectors;
  store.footprint |= more;
  if (warp == store.origin.warp || (store.joiners != 0 && joiners_[store.joiners].warp == warp)) return false;
  store.joiners = joiners_.add({store.joiners, warp});
  return true;
}

/// While the link is busy, a store loses nothing by staying open.
void WriteBuffer::step(Cycle now) {
  const auto due = [&](const Entry& entry) { return std::min(std::max(entry.quiet, link_.drained()), entry.latest); };
  send_if([&](const Entry& entry) { return due(entry) <= now; }, now);
  next_ = never;
  for (const Entry& entry : entries_) next_ = std::min(next_, due(entry));
}

}  // namespace warpsight::timing
