#include "engine/config/clocks.h"

namespace warpsight::config {
namespace {

// The shares of the crossbar, L2 and the GPCs' links are measured: the rows domain.* of h200-microbench-clock.csv.
// That launches keep their time is a guess.
constexpr ClockedSetting all_clocked[] = {
    {.key = "xbar.latency", .sm_share = 0.5, .l2_share = 0.5},
    {.key = "xbar.cluster_requests", .l2_share = 1, .is_rate = true},
    {.key = "xbar.cluster_write_bytes", .l2_share = 1, .is_rate = true},
    {.key = "xbar.cluster_read_bytes", .l2_share = 1, .is_rate = true},
    {.key = "l2.latency", .l2_share = 1},
    {.key = "l2.partition_latency", .l2_share = 1},
    {.key = "launch.parameter_latency", .sm_share = 0.5, .l2_share = 0.5},
    {"dram.latency"},
    {"tlb.walk_overhead"},
    {"tlb.fixed_walk_latency"},
    {"copy.latency"},
    {"launch.kernel_latency"},
    {"launch.profiler_latency"},
    {"launch.block_latency"},
    {"launch.device_latency"},
    {"launch.graph_latency"},
    {"launch.dependent_latency"},
    {"launch.dispatch_latency"},
    {"launch.end_latency"},
    {"launch.block_interval"},
};

}  // namespace

double ClockedSetting::at_actual_clocks(double value, const ClockConfig& clock) const {
  const double for_time = clock.core_mhz / clock.stated_core_mhz;
  const double for_l2 = for_time * clock.stated_l2_mhz / clock.l2_mhz;
  const double factor = sm_share + l2_share * for_l2 + (1 - sm_share - l2_share) * for_time;
  return is_rate ? value / factor : value * factor;
}

std::span<const ClockedSetting> clocked_settings() { return all_clocked; }

}  // namespace warpsight::config
