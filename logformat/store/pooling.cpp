#include "logformat/store/pooling.h"

#include <algorithm>

namespace warpsight::log {

std::uint32_t LaunchPools::add(const KernelInfo& kernel) {
  return holders_[kernel.id] = firsts_.try_emplace({kernel.program, kernel.stream}, kernel.id).first->second;
}

std::uint32_t LaunchPools::holder_of(std::uint32_t id) const {
  const auto entry = holders_.find(id);
  return entry == holders_.end() ? id : entry->second;
}

SparseRow LaunchPools::pooled(const SparseRow& row) const {
  SparseRow moved = row, sums;
  for (SparseCount& count : moved) count.kernel = holder_of(count.kernel);
  std::sort(moved.begin(), moved.end(), comes_before);
  for (const SparseCount& count : moved) {
    if (sums.empty() || comes_before(sums.back(), count)) {
      sums.push_back(count);
    } else {
      sums.back().value += count.value;
    }
  }
  return sums;
}

Sample LaunchPools::pooled(const Sample& sample) {
  Sample sums{sample.end_cycle, sample.values, {}, pooled(sample.instructions), pooled(sample.buffers)};
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::size_t> places;
  for (const KernelCounts& counts : sample.kernels) {
    const auto [place, is_new] = places.try_emplace({holder_of(counts.kernel), counts.stream}, sums.kernels.size());
    if (is_new) sums.kernels.push_back({place->first.first, counts.stream, Counts(counts.columns.size())});
    add_counts(sums.kernels[place->second].columns, counts.columns);
  }
  for (const std::uint32_t id : ended_) holders_.erase(id);
  ended_.clear();
  return sums;
}

SparseRow share_out_pools(SparseRow counts, const Catalog& catalog, Range range) {
  struct PooledLaunch {
    std::uint32_t id;
    std::uint64_t cycles_so_far;  ///< Its own, and those of the members before it.
  };
  std::map<std::uint32_t, std::vector<PooledLaunch>> pools;
  for (const LaunchRecord& kernel : catalog.kernels) {
    const Range stay{std::max(kernel.start_cycle, range.from), std::min(kernel.end.end_cycle, range.to)};
    if (kernel.counted_with == none || stay.from >= stay.to) continue;
    std::vector<PooledLaunch>& pool = pools[kernel.counted_with];
    pool.push_back({kernel.id, stay.cycles() + (pool.empty() ? 0 : pool.back().cycles_so_far)});
  }
  if (pools.empty()) return counts;

  SparseRow shares;
  for (const SparseCount& count : counts) {
    const auto pool = pools.find(count.kernel);
    if (pool == pools.end()) {
      shares.push_back(count);
      continue;
    }
    const auto all = static_cast<long double>(std::max<std::uint64_t>(pool->second.back().cycles_so_far, 1));
    std::uint64_t given = 0;
    for (const PooledLaunch& member : pool->second) {
      const auto due = static_cast<std::uint64_t>(std::min(member.cycles_so_far / all, 1.0L) * count.value + 0.25L);
      if (due > given) shares.push_back({member.id, count.subject, count.column, due - given});
      given = std::max(given, due);
    }
  }
  std::sort(shares.begin(), shares.end(), comes_before);
  return shares;
}

}  // namespace warpsight::log
