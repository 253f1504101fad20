#pragma once

#include <array>

#include "engine/base/bits.h"
#include "engine/timing/network/request.h"

namespace warpsight::timing {

/// The stage before a slice that lets one access of the array serve equal reads of several SMs of one cluster.
class Merger {
 public:
  explicit Merger(const config::CrossbarConfig& config) : limit_(config.merge_limit), window_(config.merge_window) {}

  /// Whether the read joins an open one. If not, it opens one of its own.
  bool joins(const Request& read, Cycle now) {
    if (limit_ == 1) return false;
    const std::uint64_t key = key_of(read);
    Open& open = open_[scatter(key, entries)];
    if (open.key == key && (read.sectors & ~open.sectors) == 0 && now < open.closes && open.readers < limit_) {
      ++open.readers;
      return true;
    }
    open = {key, now + window_, read.sectors, 1};
    return false;
  }

  void warm_host_cache(const Request& read) const { prefetch_all(open_[scatter(key_of(read), entries)]); }

 private:
  static std::uint64_t key_of(const Request& read) {
    return read.line | std::uint64_t{read.origin.cluster} << line_number_bits;
  }

  static constexpr unsigned entries = 128;  // A guess.

  struct Open {
    std::uint64_t key = 0;
    Cycle closes = 0;
    Sectors sectors = 0;
    std::uint8_t readers = 0;
  };

  unsigned limit_;
  Cycles window_;
  std::array<Open, entries> open_{};
};

}  // namespace warpsight::timing
