#pragma once

#include <array>

#include "engine/base/bits.h"
#include "engine/timing/network/request.h"

namespace warpsight::timing {

/// The stage before a slice that lets one access of the array serve equal reads of several SMs.
class Merger {
 public:
  explicit Merger(const config::CrossbarConfig& config) : limit_(config.merge_limit), window_(config.merge_window) {}

  /// Whether the read joins an open one. If not, it opens one of its own.
  bool joins(const Request& read, Cycle now) {
    if (limit_ == 1) return false;
    Open& open = open_[scatter(read.line, entries)];
    if (open.line == read.line && (read.sectors & ~open.sectors) == 0 && now < open.closes && open.readers < limit_) {
      ++open.readers;
      return true;
    }
    open = {read.line, now + window_, read.sectors, 1};
    return false;
  }

 private:
  static constexpr unsigned entries = 64;  // A guess.

  struct Open {
    LineNumber line = 0;
    Cycle closes = 0;
    Sectors sectors = 0;
    std::uint8_t readers = 0;
  };

  unsigned limit_;
  Cycles window_;
  std::array<Open, entries> open_{};
};

}  // namespace warpsight::timing
