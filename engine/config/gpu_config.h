#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "engine/base/units.h"
#include "support/error.h"

// A checked description of one GPU. Each setting's key, range and meaning stand in settings.cpp, and its value for a
// real card in configs/. Latencies and intervals are cycles of the SM clock unless a name says otherwise.

namespace warpsight::config {

inline constexpr unsigned sector_bytes = 32;
inline constexpr unsigned sectors_per_line = 4;
inline constexpr unsigned line_bytes = sector_bytes * sectors_per_line;
inline constexpr unsigned max_units = 32;
inline constexpr unsigned max_warps_per_scheduler = 32;

/// A policy's name. Policies register with the timing model, so it is the one to check it.
struct Choice {
  std::string name;
  std::string key;
  Location where;
};

struct DeviceConfig {
  std::string name;
  std::uint32_t architecture = 0;  ///< 90 for compute capability 9.0.
  bool validated = false;
  double cycle_error_percent = 0;
};

struct ClockConfig {
  double core_mhz = 0, l2_mhz = 0, dram_mhz = 0;
  double stated_core_mhz = 0, stated_l2_mhz = 0;  ///< Once loaded, the same as the first two: see clocks.h.
  double tensor_share = 1;
  Cycles tensor_hold = 1;
};

struct UnitConfig {
  std::string name;
  Cycles latency = 1;
  Cycles interval = 1;
  std::vector<std::string> opcodes;
  std::string pipe;
  bool variable_latency = false;
  bool shares_tensor_port = false;
  Cycles shared_interval = 0;
  Cycles extra_issue_cycles = 0;
};

struct SmConfig {
  std::uint32_t count = 0, clusters = 0, lone_sms = 0, schedulers = 0;
  Choice scheduler;
  std::uint32_t max_warps = 0, max_blocks = 0, max_threads_per_block = 0;
  std::uint32_t registers = 0, register_granule = 0;
  Cycles forwarding_latency = 0, guard_latency = 0, branch_latency = 0, divergence_latency = 0;
  Cycles barrier_latency = 0, barrier_interval = 0, fence_latency = 0, yield_latency = 0;
  Cycles warp_start_interval = 0;
  double result_cycles = 0, register_reads = 0, queue_bytes = 0;
  bool operand_reuse = true;
  std::uint32_t register_banks = 0, bank_ports = 1, operand_collectors = 1;
  Choice register_mapping;
  std::uint32_t mio_queue = 0, lg_queue = 0, product_queue = 0;
  Cycles result_interval_beside_products = 0;
  std::vector<UnitConfig> units;
};

struct SharedConfig {
  Cycles latency = 0, conflict_latency = 0, wide_latency = 0, remote_latency = 0;
  Cycles cluster_barrier_latency = 0;
  double remote_out_bytes = 0, remote_in_bytes = 0, remote_gpc_bytes = 0, least_store_share = 0;
  std::uint32_t banks = 0;
  std::vector<Bytes> carveouts;  ///< Ascending.
  Bytes reserved_per_block = 0, granule = 0;

  Bytes max_per_sm() const { return carveouts.back(); }
};

struct TmaConfig {
  std::uint32_t queue = 0;
  Cycles store_latency = 0;
  double load_bytes = 4096;
};

struct L1Config {
  Bytes size = 0, reserved = 0;
  Bytes capacity = 0;  ///< If not 0, what holds lines, whatever the carve-out.
  std::uint32_t ways = 0;
  Cycles latency = 0, texture_latency = 0;
  std::uint32_t lookups_per_cycle = 0, mshrs = 0, read_credits = 0, write_credits = 0;
  std::uint32_t write_buffer_lines = 0;
  Cycles miss_queue = 0, write_buffer_wait = 0, write_buffer_limit = 0;
  bool write_allocate = true, adaptive_carveout = true;
  Bytes carveout = 0, roomy_carveout = 0;
  Choice replacement, indexing, bypass, prefetcher;
};

struct InstructionCacheConfig {
  Bytes size = 0, second_size = 0, launch_prefetch = 0;
  Cycles second_latency = 0;
  std::uint32_t prefetch_lines = 0;
};

struct ConstantCacheConfig {
  Bytes size = 0, second_size = 0, fetch_bytes = 0;
  Cycles latency = 0, second_latency = 0, replay_interval = 0;
};

struct TlbConfig {
  bool ideal = false, hit_under_miss = false;
  Bytes page_bytes = 0, host_page_bytes = 0;
  std::uint32_t entry_pages = 0, l1_entries = 0, l1_ways = 0, l1_mshrs = 0, l2_entries = 0, l2_ways = 0;
  std::uint32_t walkers = 0, walk_cache_entries = 0;
  Cycles l2_latency = 0, walk_overhead = 0, fixed_walk_latency = 0;
  double l2_lookups = 0;
  Choice l1_replacement, l2_replacement, l2_prefetcher;
};

struct CrossbarConfig {
  Cycles latency = 0, merge_window = 0;
  Bytes byte_mask_bytes = 0;
  double sm_write_bytes = 0, sm_read_bytes = 0, cluster_write_bytes = 0, cluster_read_bytes = 0;
  double cluster_requests = 0, slice_spread = 0, sm_spread = 0;
  std::uint32_t slice_credits = 0, sm_credits = 0, merge_limit = 0;
};

struct L2Config {
  Bytes size = 0, fetch_bytes = 0;
  std::uint32_t ways = 0, slices_per_channel = 0, partitions = 0, mshrs = 0, dirty_ways = 0;
  std::uint32_t partial_ways = 0, persisting_ways = 0, default_persisting_ways = 0;
  Cycles latency = 0, partition_latency = 0;
  double bytes_per_clock = 0, link_bytes_per_clock = 0, input_bytes_per_clock = 0;
  double atomic_sector_clocks = 0, atomic_conflict_clocks = 0, atomic_real_clocks = 0, rewrite_clocks = 0;
  double fill_clocks = 0, turnaround_clocks = 0;
  double atomic_miss_clocks = 0;
  bool fetch_on_write = false;
  Choice replacement, indexing, bypass, prefetcher;

  Bytes way_bytes() const { return size / ways; }
};

struct DramConfig {
  Bytes size = 0, row_bytes = 0;
  std::uint32_t channels = 0, bytes_per_clock = 0, banks = 0, refresh_banks = 0, queue = 0;
  std::uint32_t write_queue = 0, write_batch = 0, transfers_per_clock = 0;
  Cycles latency = 0;
  std::uint32_t pseudo_channels = 1, bank_groups = 1;
  double groups_to_fill_bus = 1;
  double activate_ns = 0, precharge_ns = 0, row_active_ns = 0, row_cycle_ns = 0;
  double activate_interval_ns = 0, write_interval_ns = 0, group_activate_interval_ns = 0, four_activates_ns = 0;
  double read_data_ns = 0, write_data_ns = 0, turnaround_ns = 0, write_to_read_ns = 0;
  double read_to_precharge_ns = 0, write_recovery_ns = 0;
  double row_idle_ns = 0, write_wait_ns = 0, refresh_ns = 0, refresh_interval_ns = 0;
  Choice scheduler, mapping;
};

struct LaunchConfig {
  Cycles kernel_latency = 0, block_latency = 0, device_latency = 0, dispatch_latency = 0, end_latency = 0;
  Cycles graph_latency = 0, dependent_latency = 0, parameter_latency = 0, profiler_latency = 0;
  double block_interval = 0;
  std::uint32_t max_kernels = 0, stream_overlap = 65536;
  bool frees_warps_early = false;
  Choice placement;
};

struct LinkConfig {
  double latency_ns = 0;
  Bytes header_bytes = 0, least_bytes = 0, most_bytes = 0;
};

struct ManagedConfig {
  Bytes page_bytes = 0, block_bytes = 0, capacity = 0;
  std::uint32_t batch_faults = 0, sm_faults = 0;
  double wake_ns = 0, setup_ns = 0, batch_ns = 0, fault_ns = 0, block_ns = 0, page_ns = 0, unmap_ns = 0;
  double first_ns = 0, host_page_ns = 0, prefetch_ns = 0;
  Choice migration, eviction;
};

struct CopyConfig {
  double host_gb_per_second = 0;
  Cycles latency = 0;
  std::uint32_t lines_in_flight = 0;
  bool always_by_line = false;
  Bytes staging_bytes = 0;
  double pageable_ns = 0, pageable_in_gb_per_second = 0, pageable_out_gb_per_second = 0;
  double untouched_in_ns = 0, untouched_out_ns = 0;
};

struct LowerConfig {
  bool optimize = true;
};

/// A value under `[policies.POLICY]`. The policy declares which keys it has.
struct PolicyValue {
  double value = 0;
  Location where;
};

struct EnergyConfig {
  std::string fitted_to;
  double limit_watts = 0, base_watts = 0, sm_watts = 0, channel_watts = 0;
  double core_mhz = 1, l2_mhz = 1, dram_mhz = 1;  ///< At which the costs hold.
  double core_voltage = 0, l2_voltage = 0, dram_voltage = 1, voltage_slope = 0, least_voltage = 1;
  std::map<std::string, PolicyValue> picojoules;  ///< By "COUNTER" or "COUNTER.CATEGORY".
};

struct GpuConfig {
  std::string name;  ///< Of the preset or the last file.
  DeviceConfig device;
  ClockConfig clock;
  SmConfig sm;
  SharedConfig shared;
  TmaConfig tma;
  L1Config l1;
  InstructionCacheConfig icache;
  ConstantCacheConfig constant;
  TlbConfig tlb;
  CrossbarConfig xbar;
  L2Config l2;
  DramConfig dram;
  LaunchConfig launch;
  CopyConfig copy;
  LinkConfig link;
  ManagedConfig managed;
  EnergyConfig energy;
  LowerConfig lower;
  std::map<std::string, PolicyValue> policies;  ///< By "POLICY.KEY", or "l2.POLICY.KEY" for one instance.
  std::uint32_t seed = 0;                       ///< Moves what is arbitrary. A policy that draws lots starts from it.

  double core_hz() const { return clock.core_mhz * 1e6; }
  unsigned l2_slices() const { return dram.channels * l2.slices_per_channel; }
  /// The most shared memory that a block can have. Kernels can opt in to more than 48 KiB from Volta on.
  Bytes max_shared_per_block() const {
    const Bytes per_sm = l1.adaptive_carveout ? shared.max_per_sm() : l1.carveout;
    const Bytes fits = per_sm > shared.reserved_per_block ? per_sm - shared.reserved_per_block : 0;
    return device.architecture < 70 && fits > 48_KiB ? 48_KiB : fits;
  }
  double dram_peak_bytes_per_second() const { return clock.dram_mhz * 1e6 * dram.bytes_per_clock * dram.channels; }
};

}  // namespace warpsight::config
