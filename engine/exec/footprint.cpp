#include "engine/exec/footprint.h"

#include <bit>
#include <numeric>

namespace warpsight::exec {
namespace {

/// A stable radix sort on the bits that differ. A comparison sort would take longer than the launches did.
void sort_by_time(std::vector<Footprint::Touch>& touches) {
  constexpr unsigned digit_bits = 11;
  std::uint64_t differing = 0;
  for (const Footprint::Touch& touch : touches) differing |= touch.use ^ touches.front().use;
  std::vector<Footprint::Touch> sorted(touches.size());
  for (differing = differing >> Footprint::Touch::flag_bits << Footprint::Touch::flag_bits; differing != 0;) {
    const int shift = std::countr_zero(differing);
    const auto digit = [shift](const Footprint::Touch& touch) { return touch.use >> shift & ((1 << digit_bits) - 1); };
    std::array<std::uint32_t, 1 << digit_bits> starts{};
    for (const Footprint::Touch& touch : touches) ++starts[digit(touch)];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), std::uint32_t{0});
    for (const Footprint::Touch& touch : touches) sorted[starts[digit(touch)]++] = touch;
    touches.swap(sorted);
    differing = differing >> shift >> digit_bits << digit_bits << shift;
  }
}

/// In halves of a use. A line that is written has often been read too, and takes no more room for that.
std::uint64_t halves_of(std::uint64_t place) {
  const Footprint::Way way = Footprint::Touch{place}.way();
  return way == Footprint::Way::Write || way == Footprint::Way::Atomic ? 1 : 2;
}

}  // namespace

Footprint::Region& Footprint::Shard::region(std::uint64_t key) {
  std::unique_ptr<Region>& found = regions[key];
  if (!found) found = std::make_unique<Region>();
  return *found;
}

void Footprint::absorb(Footprint&& other) {
  for (unsigned index = 0; index < shards; ++index) {
    for (auto& [key, added] : other.shards_[index].regions) {
      std::unique_ptr<Region>& own = shards_[index].regions[key];
      if (!own) {
        own = std::move(added);
        continue;
      }
      Region& region = *own;
      region.lines = 0;
      region.earliest = ~std::uint64_t{0};
      region.latest = std::max(region.latest, added->latest);
      for (unsigned line = 0; line < region_lines; ++line) {
        const std::uint64_t use = region.uses[line] = joined(region.uses[line], added->uses[line]);
        region.lines += use != 0;
        region.earliest = std::min(region.earliest, use - 1);
      }
    }
  }
  other = {};
}

std::uint64_t Footprint::horizon(std::uint64_t count) const {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> starts;
  for (const Shard& shard : shards_) {
    for (const auto& entry : shard.regions)
      starts.emplace_back(entry.second->earliest, entry.second->lines * halves_of(entry.first));
  }
  std::ranges::sort(starts, std::greater{});
  std::uint64_t later = 0;
  for (const auto& [earliest, halves] : starts) {
    if ((later += halves) >= 2 * count) return earliest >> Touch::flag_bits << Touch::flag_bits;
  }
  return 0;
}

void Footprint::keep_latest(std::uint64_t count) {
  const std::uint64_t from = horizon(count);
  for (Shard& shard : shards_) {
    shard.recent.fill({});
    std::erase_if(shard.regions, [from](const auto& entry) { return entry.second->latest < from; });
  }
}

std::vector<Footprint::Touch> Footprint::latest(std::uint64_t count) const {
  const std::uint64_t from = std::max<std::uint64_t>(horizon(count), 1);
  std::vector<std::pair<std::uint64_t, const Region*>> by_address;
  std::size_t most = 0;
  for (const Shard& shard : shards_) {
    for (const auto& [key, region] : shard.regions) {
      if (region->latest < from) continue;
      by_address.emplace_back(key, region.get());
      most += region->lines;
    }
  }
  std::ranges::sort(by_address);
  std::vector<Touch> touches;
  touches.reserve(most);
  for (const auto& [key, region] : by_address) {
    const std::uint64_t first = (key >> Touch::manner_bits) * region_lines, manner = key % (1 << Touch::manner_bits);
    for (unsigned line = 0; line < region_lines; ++line) {
      if (const std::uint64_t use = region->uses[line]; use >= from)
        touches.push_back({(first + line) << Touch::manner_bits | manner, use});
    }
  }
  sort_by_time(touches);
  auto first = touches.end();
  for (std::uint64_t halves = 0; first != touches.begin() && halves < 2 * count;) halves += halves_of((--first)->place);
  touches.erase(touches.begin(), first);
  return touches;
}

void Footprint::serialize(Archive& archive) {
  for (Shard& shard : shards_) {
    std::vector<std::uint64_t> keys;
    for (const auto& entry : shard.regions) keys.push_back(entry.first);
    archive(keys);
    for (const std::uint64_t key : keys) archive(shard.region(key));
  }
}

std::size_t Footprint::regions() const {
  std::size_t count = 0;
  for (const Shard& shard : shards_) count += shard.regions.size();
  return count;
}

}  // namespace warpsight::exec
