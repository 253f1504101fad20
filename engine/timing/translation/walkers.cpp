#include "engine/timing/translation/walkers.h"

#include <algorithm>

namespace warpsight::timing {
namespace {

constexpr unsigned node_bits = 9, smallest_page_bits = 12, top_level = 48, gibibyte_level = 30;
constexpr Bytes table_entry_bytes = 8;
/// Far above the lines of programs and of local memory.
constexpr LineNumber first_table_line = 2 * first_local_line;

/// Directories cover 2 MiB, 1 GiB and so on, whatever the pages below them.
unsigned level_above(unsigned level) { return level + node_bits - (level - smallest_page_bits) % node_bits; }

std::uint64_t directory_tag(unsigned level, std::uint64_t index) { return index << 6 | level; }

}  // namespace

Walkers::Walkers(const HubWiring& hub, const PageSizes& sizes)
    : hub_(hub), config_(hub.config.tlb), sizes_(sizes), metrics_(hub.metrics), free_(config_.walkers) {}

Walkers::Walk* Walkers::find(TlbKey key) {
  const auto found = walks_.find(key);
  return found == walks_.end() ? nullptr : &found->second;
}

Walkers::Walk& Walkers::add(TlbKey key, const Origin& origin, Cycle missed, Cycle arrival) {
  waiting_.push_back(key);
  return walks_[key] = {.key = key, .origin = origin, .missed = missed, .arrival = arrival};
}

void Walkers::start() {
  for (; !waiting_.empty() && !free_.empty(); waiting_.pop_front()) {
    Walk& walk = walks_.at(waiting_.front());
    const auto walker = std::ranges::min_element(free_);
    const Cycle now = std::max(*walker, walk.arrival);
    free_.erase(walker);
    hub_.tally.add(metrics_.walks, walk.origin);
    hub_.tally.add(metrics_.queue_cycles, walk.origin.kernel, now - walk.arrival);
    if (config_.fixed_walk_latency != 0) {
      const Cycle last = std::max(walk.missed + (now - walk.arrival) + config_.fixed_walk_latency, now);
      end(walk, last, last);
    } else {
      walk.level = first_level_to_read(walk);
      read_level(walk, now);
    }
  }
}

unsigned Walkers::first_level_to_read(const Walk& walk) {
  unsigned level = leaf_of(walk);
  while (level < top_level && !is_cached(walk, level_above(level))) level = level_above(level);
  hub_.tally.add(metrics_.cache_hits, walk.origin.kernel, ceil_div(top_level - level, node_bits));
  return level;
}

/// On the card a process's first walks take no longer than later ones: allocating has brought the upper directories
/// in. So those are taken to be there for as long as the cache has room.
bool Walkers::is_cached(const Walk& walk, unsigned level) {
  const bool held = std::ranges::count(cache_, directory_tag(level, index_of(walk, level))) != 0 ||
                    (level >= gibibyte_level && cache_.size() < config_.walk_cache_entries);
  if (held) cache(walk, level);
  return held;
}

void Walkers::cache(const Walk& walk, unsigned level) {
  const std::uint64_t tag = directory_tag(level, index_of(walk, level));
  std::erase(cache_, tag);
  cache_.push_back(tag);
  if (cache_.size() > config_.walk_cache_entries) cache_.erase(cache_.begin());
}

void Walkers::read_level(Walk& walk, Cycle now) {
  constexpr unsigned level_shift = 35;
  const Bytes first = index_of(walk, walk.level) * table_entry_bytes;
  const Bytes end = first + table_entry_bytes * (walk.level == leaf_of(walk) ? config_.entry_pages : 1);
  for (Bytes at = first; at < end; at = round_up(at + 1, config::line_bytes)) {
    const Sectors sectors = sectors_between(at, end);
    Read& read = *reads_.take();
    read = Read{Request{.line = first_table_line + (LineNumber{walk.level} << level_shift) + at / config::line_bytes,
                        .kind = AccessKind::PageTable,
                        .sectors = sectors,
                        .origin = walk.origin},
                walk.key};
    read.origin.buffer = no_buffer;
    hub_.slices.send(read, now);
    hub_.tally.add(metrics_.reads, walk.origin.kernel);
    hub_.tally.add(metrics_.read_bytes, walk.origin.kernel, count_sectors(sectors) * config::sector_bytes);
    ++walk.reads;
  }
}

void Walkers::receive(Request& read, Cycle now) {
  Walk& walk = walks_.at(static_cast<Read&>(read).key);
  reads_.give_back(&static_cast<Read&>(read));
  if (--walk.reads != 0) return;
  if (walk.level == leaf_of(walk)) return end(walk, now, now + config_.walk_overhead);
  cache(walk, walk.level);
  walk.level = std::max(walk.level - node_bits, leaf_of(walk));
  read_level(walk, now);
}

void Walkers::end(Walk& walk, Cycle free, Cycle end) {
  free_.push_back(free);
  walk.end = end;
  hub_.tally.add(metrics_.cycles, walk.origin.kernel, end - walk.missed);
  ended_.push_back(std::move(walks_.extract(walk.key).mapped()));
}

bool Walkers::works_for(KernelSlot slot) const {
  return std::ranges::any_of(walks_, [&](const auto& entry) { return entry.second.origin.kernel == slot; });
}

}  // namespace warpsight::timing
