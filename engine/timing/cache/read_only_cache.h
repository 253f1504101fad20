#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "engine/api/cache.h"
#include "engine/base/archive.h"
#include "engine/timing/cache_contents.h"

namespace warpsight::timing {

/// The tags of a direct-mapped cache of instructions or constants. Both are laid out densely, so ways would add little.
class ReadOnlyCache {
 public:
  enum class State : std::uint8_t { Absent, Pending, Present };

  explicit ReadOnlyCache(std::size_t lines) : tags_(std::bit_floor(std::max<std::size_t>(lines, 1))) {}

  State state(std::uint64_t line) const {
    const std::uint64_t tag = tags_[line & (tags_.size() - 1)];
    return tag >> state_bits == line ? static_cast<State>(tag & ((1 << state_bits) - 1)) : State::Absent;
  }

  void set(std::uint64_t line, State state) {
    tags_[line & (tags_.size() - 1)] = line << state_bits | static_cast<unsigned>(state);
    used_ = true;
  }

  void clear() {
    if (used_) std::fill(tags_.begin(), tags_.end(), 0);
    used_ = false;
  }

  std::vector<std::uint64_t> present_lines() const;
  void serialize(Archive& archive);

 private:
  static constexpr unsigned state_bits = 2;

  std::vector<std::uint64_t> tags_;
  bool used_ = false;
};

}  // namespace warpsight::timing
