#pragma once

#include <cstdlib>
#include <memory>
#include <span>
#include <vector>

#include "engine/timing/cache/policies.h"

namespace warpsight::timing {

struct PrefetchMetrics : MetricGroup {
  using MetricGroup::MetricGroup;
  Counter issued{*this, "prefetches", "lines", "Lines fetched ahead, by the prefetcher or by a prefetch instruction"};
  Counter useful{*this, "prefetches_useful", "lines", "Prefetched lines that had arrived when they were first read"};
  Counter late{*this, "prefetches_late", "lines", "Prefetched lines that were first read while on their way"};
  Counter unused{*this, "prefetches_unused", "lines", "Prefetched lines that were evicted unread"};
};

/// Zeros from calloc, which cost nothing until they are touched: a short run uses little of a large cache. They begin
/// on a line of the host's cache, so a set spans no more lines than it must.
template <class T>
class ZeroedArray {
 public:
  ZeroedArray() = default;
  explicit ZeroedArray(std::size_t count) : memory_(std::calloc(count * sizeof(T) + alignment, 1)) {
    if (memory_ == nullptr) throw std::bad_alloc();
    void* start = memory_.get();
    std::size_t room = count * sizeof(T) + alignment;
    items_ = static_cast<T*>(std::align(alignment, count * sizeof(T), start, room));
  }

  T* get() const { return items_; }
  T& operator[](std::size_t index) const { return items_[index]; }

 private:
  static constexpr std::size_t alignment = 256;
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };

  T* items_ = nullptr;
  std::unique_ptr<void, Free> memory_;
};

/// The tags of a sectored, set-associative cache, with its policies. It takes no time of its own.
class TagArray {
 public:
  TagArray(std::size_t most_lines, std::uint32_t ways, const CacheChoices& choices, PolicyMaker& maker,
           const PolicySite& site, const PrefetchMetrics& metrics);

  /// Its owner tells it the time before anything else, for the policies to see.
  CachePolicies& policies() { return policies_; }
  const CachePolicies& policies() const { return policies_; }

  /// Forgets everything if the number of sets changes.
  void resize(std::size_t lines);
  /// Forgets every sector but those that are being fetched.
  void clear();

  [[gnu::always_inline]] std::span<Line> set_of(LineNumber index) {
    return {&lines_[std::size_t{policies_.set_of(index)} * ways_], ways_};
  }

  static Line* find(std::span<Line> set, LineNumber number) {
    // The lower half of a number is compared where it lies, with no masking.
    return first_where(set, [number](const Line& line) {
      return __builtin_expect(static_cast<std::uint32_t>(line.number) == static_cast<std::uint32_t>(number), false) &&
             line.number == number;
    });
  }

  /// The way that a new line would take, or nullptr if all are waiting for data.
  Line* victim(std::span<Line> set) {
    if (Line* const unused = first_where(set, [](const Line& line) { return line.empty(); })) return unused;
    return any_persist_ ? victim_sparing_persistent(set) : policies_.victim(set, set);
  }

  /// At most so many lines of a set persist. If that is fewer than before, all become ordinary.
  void set_aside(std::uint32_t ways);
  /// If too many lines of the set would persist, the one that the replacement policy values least stops doing so.
  void set_persisting(std::span<Line> set, Line& line, bool persists);
  void end_persisting();

  /// The dirty line that the replacement policy would give up first, or nullptr if all are waiting for data.
  Line* victim_among_dirty(std::span<Line> set);
  /// Whether only some bytes of one of its sectors are here, and the rest not on their way.
  static bool is_partial(const Line& line) { return (line.dirty & ~(line.valid | line.pending)) != 0; }
  Line* victim_among_partial(std::span<Line> set);

  /// The caller has written `way` back if it was dirty.
  void replace(Line& way, const CacheAccess& access);
  /// Puts a whole line there for no kernel, so nothing is counted.
  void place_clean(Line& way, LineNumber line);
  void note_read(Line& line, const CacheAccess& access);
  void note_write(Line& line, const CacheAccess& access) { policies_.hit(line, access); }
  void note_prefetch(Line& line, KernelSlot kernel);
  void fill(Line& line, Sectors sectors);

  /// Makes the sectors valid that a store completes, and returns those that it leaves incomplete. The caller then marks
  /// at least those as dirty.
  Sectors write_bytes(Line& line, const CacheAccess& store);
  /// The incomplete sectors that have every byte that a read wants of them.
  Sectors written_for(const Line& line, const CacheAccess& read) const;

  /// Tells the watchers of a lookup that has been served. `index` is what picks its set.
  void note_access(LineNumber index, const CacheAccess& access, bool hit) {
    if (policies_.watched()) [[unlikely]]
      tell_access(index, access, hit);
  }

  std::uint32_t index_of(const Line& line) const { return static_cast<std::uint32_t>(&line - lines_.get()); }
  Line& operator[](std::uint32_t index) { return lines_[index]; }
  std::span<const Line> lines() const { return {lines_.get(), std::size_t{policies_.view().sets()} * ways_}; }

  void serialize(Archive& archive);

 private:
  template <class Test>
  static Line* first_where(std::span<Line> set, Test&& test) {
#pragma GCC unroll 8
    for (Line& line : set) {
      if (test(line)) return &line;
    }
    return nullptr;
  }

  void tell_access(LineNumber index, const CacheAccess& access, bool hit);
  Line* victim_sparing_persistent(std::span<Line> set);
  /// The replacement policy's choice among the lines that `may_go` accepts, or nullptr.
  template <class Test>
  Line* victim_among(std::span<Line> set, Test&& may_go);
  void give_way(Line& way, const CacheAccess& access, Sectors valid);

  std::uint32_t ways_, most_lines_, persisting_ways_ = 0;
  bool used_ = false, any_persist_ = false;
  ZeroedArray<Line> lines_;
  CachePolicies policies_;
  ZeroedArray<ByteMasks> written_;  ///< By way, for sectors that are dirty but not valid. Made at the first.
  std::vector<Line> candidates_;
  const PrefetchMetrics& metrics_;
  Tally& tally_;
};

inline void TagArray::note_read(Line& line, const CacheAccess& access) {
  policies_.hit(line, access);
  line.reused = 1;
  if (line.prefetched) [[unlikely]] {
    line.prefetched = 0;
    tally_.add(line.pending != 0 ? metrics_.late : metrics_.useful, access.origin.kernel);
  }
}

inline void TagArray::fill(Line& line, Sectors sectors) {
  line.valid |= sectors;
  line.pending &= ~sectors;
  used_ = true;
  policies_.tell(line, [&](CacheWatcher& watcher) { watcher.filled(line, sectors); });
}

}  // namespace warpsight::timing
