#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "engine/timing/cache/read_only_cache.h"

namespace warpsight::timing {

/// An SM's two levels of instruction cache, both direct-mapped. The first runs a few lines ahead of the warps.
class InstructionCache {
 public:
  /// The lines of one kernel.
  struct Code {
    LineNumber first = 0, last = 0;
    Cycle launched = 0;  ///< When the part that a launch prefetches is in the second level.
  };

  explicit InstructionCache(const config::InstructionCacheConfig& config)
      : config_(config),
        first_(std::bit_floor(config.size / config::line_bytes)),
        second_(config.second_size / config::line_bytes) {}

  void launch(const Code& code) {
    const LineNumber end = std::min(code.last + 1, code.first + config_.launch_prefetch / config::line_bytes);
    for (LineNumber line = code.first; line < end; ++line) second_.set(line, ReadOnlyCache::State::Present);
  }

  /// When `line` is in the first level, or `never` if it must come from L2. Calls `ask(line)` for each that must.
  template <class Ask>
  Cycle fetch(LineNumber line, const Code& code, Cycle now, Ask&& ask) {
    last_fetched_ = line;
    const LineNumber ahead = std::min<LineNumber>(config_.prefetch_lines, first_.size() - 1);
    const LineNumber last = std::min(line + ahead, code.last);
    if (entry(line).line != line || entry(last).line != last) [[unlikely]] {
      for (LineNumber wanted = line; wanted <= last; ++wanted) {
        if (entry(wanted).line != wanted) entry(wanted) = {wanted, from_second(wanted, code, now, ask)};
      }
      used_ = true;
    }
    return entry(line).ready;
  }

  /// Around the line that was fetched last, which is where most warps are.
  void warm_host_cache() {
    for (const LineNumber ahead : {0U, 4U, 8U}) prefetch(&entry(last_fetched_ + ahead));
  }

  void receive(LineNumber line, Cycle now) {
    second_.set(line, ReadOnlyCache::State::Present);
    if (entry(line).line == line) entry(line).ready = std::min(entry(line).ready, now);
  }

  /// Both levels hold what a fetch of `line` would have brought.
  void warm(LineNumber line, const Code& code);

  void clear() {
    if (used_) std::fill(first_.begin(), first_.end(), Entry{});
    used_ = false;
    second_.clear();
  }

  void list_contents(CacheContents::OnSm& contents) const;
  void fill(const CacheContents::OnSm& contents);
  void serialize(Archive& archive);

 private:
  struct Entry {
    LineNumber line = ~LineNumber{0};
    Cycle ready = 0;
  };

  Entry& entry(LineNumber line) { return first_[line & (first_.size() - 1)]; }

  template <class Ask>
  Cycle from_second(LineNumber line, const Code& code, Cycle now, Ask&& ask) {
    using State = ReadOnlyCache::State;
    if (second_.state(line) == State::Present) return std::max(now + config_.second_latency, code.launched);
    if (second_.state(line) == State::Absent) {
      second_.set(line, State::Pending);
      ask(line);
    }
    return never;
  }

  const config::InstructionCacheConfig& config_;
  std::vector<Entry> first_;
  LineNumber last_fetched_ = 0;  ///< Only a hint to the host.
  ReadOnlyCache second_;
  bool used_ = false;
};

}  // namespace warpsight::timing
