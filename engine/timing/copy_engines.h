#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <utility>
#include <vector>

#include "engine/api/tally.h"
#include "engine/timing/gpu.h"

namespace warpsight::timing {

struct CopyMetrics : MetricGroup {
  CopyMetrics(MetricRegistry& all) : MetricGroup(all, domains::chip, "copy") {}
  Counter bytes{*this, "bytes", "bytes", "Moved by copies and fills, which count as no cache's or DRAM's traffic"};
  Counter to_device{*this, "to_device_bytes", "bytes", "The part of copy.bytes that came from the host"};
  Counter to_host{*this, "to_host_bytes", "bytes", "The part of copy.bytes that went to the host"};
};

/// Times copies by latency and bandwidth. One engine serves each direction of the host link, and one the device.
class CopyEngines {
 public:
  struct Transfer {
    Copy copy;
    std::uint64_t order = 0;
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
    Engine& engine = engines_[over_link ? static_cast<unsigned>(copy.direction) : 2];
    const Cycle data_starts = std::max(now + config_.copy.latency, engine.free);
    engine.free =
        data_starts + static_cast<Cycle>(static_cast<double>(copy.bytes) / bytes_per_second * config_.core_hz());
    engine.transfers.push_back({copy, started_++, data_starts, engine.free});
    next_end_ = std::min(next_end_, engine.free);
  }

  Cycle next_end() const { return next_end_; }
  void serialize(Archive& archive);

  /// Those that may have moved data by `now`, in the order in which they were started.
  std::vector<Transfer*> moving(Cycle now) {
    std::vector<Transfer*> found;
    for (Engine& engine : engines_) {
      for (Transfer& transfer : engine.transfers) {
        if (transfer.data_starts > now) break;
        found.push_back(&transfer);
      }
    }
    std::ranges::sort(found, {}, &Transfer::order);
    return found;
  }

  /// In the same order.
  std::vector<Transfer> take_ended(Cycle now) {
    std::vector<Transfer> ended;
    next_end_ = never;
    for (Engine& engine : engines_) {
      std::deque<Transfer>& transfers = engine.transfers;
      for (; !transfers.empty() && transfers.front().end <= now; transfers.pop_front())
        ended.push_back(transfers.front());
      if (!transfers.empty()) next_end_ = std::min(next_end_, transfers.front().end);
    }
    std::ranges::sort(ended, {}, &Transfer::order);
    return ended;
  }

 private:
  struct Engine {
    std::deque<Transfer> transfers;
    Cycle free = 0;
  };

  const config::GpuConfig& config_;
  std::array<Engine, 3> engines_;
  std::uint64_t started_ = 0;
  Cycle next_end_ = never;
};

}  // namespace warpsight::timing
