#pragma once

#include <span>
#include <vector>

#include "engine/api/cache_policies.h"
#include "engine/timing/policy.h"

namespace warpsight::timing {

struct CacheChoices {
  const config::Choice &replacement, &indexing, &bypass, &prefetcher;
};

/// The policies and watchers of one cache, held to their contracts. It keeps the view that they have of the cache.
class CachePolicies : CacheView {
 public:
  CachePolicies(const Line* lines, std::uint32_t most_lines, std::uint32_t ways, const CacheChoices& choices,
                PolicyMaker& maker, PolicySite site);
  CachePolicies(const CachePolicies&) = delete;
  CachePolicies& operator=(const CachePolicies&) = delete;

  const CacheView& view() const { return *this; }
  void set_time(Cycle now) { now_ = now; }

  /// Has a policy hear of this cache from now on, if it is a CacheWatcher.
  template <class Interface>
  void watch(const Instance<Interface>& instance) {
    if (auto* watcher = dynamic_cast<CacheWatcher*>(instance.policy.get()))
      watchers_.push_back({watcher, instance.entry});
  }
  bool watched() const { return !watchers_.empty(); }

  /// Calls `event(watcher)` for each. `line` is the one that it is about, or else the first of its set.
  template <class Event>
  void tell(const Line& line, Event&& event) {
    for (const Watcher& watcher : watchers_) {
      current_ = &line;
      guarded(*watcher.entry, [&] { event(*watcher.object); });
    }
  }

  void warm_host_cache() const {
    prefetch(replacement_.policy.get());
    prefetch(indexing_.policy.get());
  }

  void resize(std::uint32_t sets);
  [[gnu::always_inline]] std::uint32_t set_of(LineNumber line) const {
    const std::uint32_t set = indexing_.ask([&](const Indexing& indexing) { return indexing.set_of(line); });
    if (set >= sets_) refuse_set(set);
    return set;
  }

  void inserted(Line& line, const CacheAccess& access) {
    current_ = &line;
    replacement_.ask([&](Replacement& replacement) { replacement.inserted(line, access); });
  }
  void hit(Line& line, const CacheAccess& access) {
    current_ = &line;
    replacement_.ask([&](Replacement& replacement) { replacement.hit(line, access); });
  }
  /// `candidates` is `set` or a copy of it.
  Line* victim(std::span<const Line> set, std::span<Line> candidates);

  bool may_bypass() const { return static_cast<bool>(bypass_); }
  bool bypasses(std::span<const Line> set, const CacheAccess& access) {
    current_ = set.data();
    return bypass_ && bypass_.ask([&](Bypass& bypass) { return bypass.bypasses(access); });
  }

  bool prefetches() const { return static_cast<bool>(prefetcher_); }
  /// What the prefetcher wants after this read. Valid until the next call.
  std::span<const LineNumber> lines_to_prefetch(const Line& line, const CacheAccess& read, bool hit);

  /// Not the policies themselves, which PolicyMaker saves.
  void serialize(Archive& archive);

 private:
  struct Watcher {
    CacheWatcher* object;
    const PolicyEntry* entry;
  };

  [[noreturn]] void refuse_set(std::uint32_t set) const;

  Instance<Replacement> replacement_;
  Instance<Indexing> indexing_;
  std::vector<Watcher> watchers_;
  Instance<Bypass> bypass_;
  Instance<Prefetcher> prefetcher_;
  std::vector<LineNumber> wanted_;
};

}  // namespace warpsight::timing
