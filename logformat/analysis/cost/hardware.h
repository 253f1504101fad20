#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "logformat/schema/catalog.h"

namespace warpsight::log {

/// The rates and latencies in a log's configuration, in SM cycles. What the log lacks is as on an H100.
struct Hardware {
  struct Unit {
    std::string name;
    std::size_t pipe = 0;  ///< The unit whose entrance it uses.
    double latency = 4, interval = 1, issue_cycles = 1;
    bool uses_queue = false;  ///< The SM's memory queue.
  };

  explicit Hardware(const RunInfo& run);

  /// The first unit, which has no name, takes what no other lists.
  const Unit& unit_of(std::string_view opcode) const;

  double sms = 1, schedulers = 1, warps_per_sm = 1, blocks_per_sm = 1;
  std::vector<Unit> units{1};

  double shared_latency = 0, conflict_latency = 0, constant_latency = 0, replay_latency = 0;
  double l1_latency = 0, l2_latency = 0, dram_latency = 0;  ///< Each beyond the one before.
  double barrier_latency = 0, barrier_interval = 0;
  double dispatch_latency = 0, parameter_latency = 0, end_latency = 0, block_interval = 0;

  /// In a cycle, for one SM.
  double lookups = 1, sm_read_sectors = 1, sm_write_sectors = 1;
  /// In a cycle, for the whole chip.
  double l2_requests = 1, l2_read_sectors = 1, l2_write_sectors = 1, far_sectors = 1, dram_bytes = 1;

 private:
  void read_units(const std::map<std::string, std::string>& settings);

  std::map<std::string, std::size_t, std::less<>> by_opcode_;
};

}  // namespace warpsight::log
