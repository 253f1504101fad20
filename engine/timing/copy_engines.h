#pragma once

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "engine/base/tally.h"
#include "engine/timing/gpu.h"

namespace warpsight::timing {

struct CopyMetrics : MetricGroup {
  CopyMetrics(MetricRegistry& all) : MetricGroup(all, Domain::Chip, "copy") {}
  Counter bytes{*this, "bytes", "bytes", "Moved by copies and fills, which count nowhere else"};
};

/// Times copies by latency and bandwidth. One engine serves each direction of the host link, and one the device.
class CopyEngines {
 public:
  struct Transfer {
    Copy copy;
    Cycle data_starts = 0, end = 0;
    Bytes counted = 0;

    /// What has moved by `now` and was not returned before.
    Bytes take_progress(Cycle now) {
      const Bytes moved = now >= end ? copy.bytes
                          : now <= data_starts
                              ? 0
                              : static_cast<Bytes>(__uint128_t{copy.bytes} * (now - data_starts) / (end - data_starts));
      return moved - std::exchange(counted, moved);
    }
  };

  explicit CopyEngines(const config::GpuConfig& config) : config_(config) {}

  void start(const Copy& copy, Cycle now) {
    using Direction = Copy::Direction;
    const bool over_link = copy.direction == Direction::ToDevice || copy.direction == Direction::ToHost;
    const double bytes_per_second =
        over_link ? config_.copy.host_gb_per_second * 1e9
                  : config_.dram_peak_bytes_per_second() / (copy.direction == Direction::Fill ? 1 : 2);
    Cycle& free = engine_free_[over_link ? static_cast<unsigned>(copy.direction) : 2];
    const Cycle data_starts = std::max(now + config_.copy.latency, free);
    free = data_starts + static_cast<Cycle>(static_cast<double>(copy.bytes) / bytes_per_second * config_.core_hz());
    transfers.push_back({copy, data_starts, free});
  }

  Cycle next_end() const {
    Cycle next = never;
    for (const Transfer& transfer : transfers) next = std::min(next, transfer.end);
    return next;
  }

  std::vector<Transfer> transfers;  ///< The owner removes those that have ended.

 private:
  const config::GpuConfig& config_;
  std::array<Cycle, 3> engine_free_{};
};

}  // namespace warpsight::timing
