// GPGPU-Sim's options for caches and DRAM.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/config/gpgpusim/importer.h"
#include "engine/config/gpgpusim/values.h"
#include "support/text.h"

namespace warpsight::config::gpgpusim {
namespace {

constexpr double kib = 1024;
constexpr double most_mshrs = 8192, most_ways = 256, longest_dram_queue = 1024;

const char* replacement_of(const Cache& cache) { return cache.eviction == 'F' ? "fifo" : "lru"; }
const char* indexing_of(const Cache& cache) { return cache.indexing == 'L' ? "modulo" : "hash"; }

}  // namespace

void Importer::import_l1_size() {
  if (!changed({"gpgpu_unified_l1d_size", "gpgpu_shmem_option", "gpgpu_cache:dl1", "gpgpu_shmem_size",
                "gpgpu_adaptive_cache_config"})) {
    return;
  }
  const GpuConfig& config = draft_.so_far();
  const Cache l1 = find("gpgpu_cache:dl1") != nullptr ? cache(get("gpgpu_cache:dl1")) : Cache{.present = false};
  const bool adaptive = integer_or("gpgpu_adaptive_cache_config", config.l1.adaptive_carveout ? 1 : 0) != 0;
  set("l1.adaptive_carveout", adaptive);
  set("l1.roomy_carveout", 0.0);
  if (l1.present) set("l1.reserved", 0.0);
  if (adaptive) {
    if (const Option* size = find("gpgpu_unified_l1d_size")) set("l1.size", integer(*size) * kib);
    if (const Option* choices = find("gpgpu_shmem_option")) {
      std::vector<Scalar> sizes;
      for (const double size : numbers(*choices, ',', 1, "a list of sizes in KB")) sizes.emplace_back(size * kib);
      set("shared.carveouts", sizes);
    }
    set("l1.carveout", static_cast<double>(config.shared.max_per_sm()));
  } else {
    const double cached = l1.present ? l1.bytes() : static_cast<double>(config.l1.size - config.l1.carveout);
    const double shared = integer_or("gpgpu_shmem_size", static_cast<double>(config.l1.carveout));
    set("l1.size", cached + shared);
    set("l1.carveout", shared);
    set("shared.carveouts", shared);
  }
  if (!l1.present) return;

  // GPGPU-Sim resizes L1 by its ways and we by its sets, so the ways must divide every size that it can have.
  auto ways = static_cast<Bytes>(std::min(l1.ways, most_ways));
  for (const Bytes carveout : config.shared.carveouts) {
    if (carveout < config.l1.size) ways = std::gcd(ways, (config.l1.size - carveout) / line_bytes);
  }
  set("l1.ways", static_cast<double>(ways));
  if (config.l1.size == config.shared.max_per_sm()) {
    set("l1.size", static_cast<double>(config.l1.size + ways * line_bytes));
    adjust("shared memory cannot take all of L1, so l1.size is " + format_size(config.l1.size));
  }
}

void Importer::import_l1() {
  if (changed({"gpgpu_cache:dl1", "gpgpu_gmem_skip_l1d"})) {
    const Option* option = find("gpgpu_cache:dl1");
    const Cache l1 = option != nullptr ? cache(*option) : Cache{.write_allocation = 'W'};
    const bool skipped = !l1.present || integer_or("gpgpu_gmem_skip_l1d", 0) != 0;
    set("l1.bypass", skipped ? "always" : "none");
    set("l1.write_allocate", !skipped && l1.write_allocation != 'N');
    if (changed({"gpgpu_cache:dl1"}) && l1.present) {
      if (l1.writes_back) adjust("L1 writes through, and never back");
      set("l1.replacement", replacement_of(l1));
      set("l1.indexing", indexing_of(l1));
      if (l1.mshrs != 0) set("l1.mshrs", std::min(l1.mshrs, most_mshrs));
    }
  }
  copy_integer("gpgpu_l1_latency", "l1.latency");
  copy_integer("gpgpu_l1_banks", "l1.lookups_per_cycle");
  copy_integer("gpgpu_smem_latency", "shared.latency");
  copy_integer("gpgpu_shmem_num_banks", "shared.banks");
  if (changed({"gpgpu_cache:il1"})) set("icache.size", cache(get("gpgpu_cache:il1")).bytes());
  if (changed({"gpgpu_const_cache:l1"})) set("constant.size", cache(get("gpgpu_const_cache:l1")).bytes());
}

void Importer::import_l2() {
  const GpuConfig& config = draft_.so_far();
  // In GPGPU-Sim each slice keeps its size when their number changes.
  auto slice_bytes = static_cast<double>(config.l2.size) / config.l2_slices();
  copy_integer("gpgpu_n_mem", "dram.channels");
  copy_integer("gpgpu_n_sub_partition_per_mchannel", "l2.slices_per_channel");
  if (changed({"gpgpu_cache:dl2"})) {
    Cache l2 = cache(get("gpgpu_cache:dl2"));
    if (!l2.present) l2 = {.present = false, .sectored = true, .sets = 1, .line_bytes = line_bytes, .ways = 8};
    slice_bytes = l2.bytes();
    if (!l2.present) set("l2.bypass", "always");
    if (!l2.present) adjust("each slice keeps a few lines for writes, and reads pass it by");
    set("l2.ways", std::min(l2.ways, most_ways));
    if (l2.ways > most_ways) adjust("L2 has 256 ways, and more sets");
    set("l2.replacement", replacement_of(l2));
    set("l2.indexing", indexing_of(l2));
    if (l2.mshrs != 0) set("l2.mshrs", std::min(l2.mshrs, most_mshrs));
    set("l2.fetch_bytes", l2.sectored ? sector_bytes : std::clamp<double>(l2.line_bytes, sector_bytes, line_bytes));
    set("l2.fetch_on_write", l2.write_allocation == 'F' || l2.write_allocation == 'W');
    set("l2.bytes_per_clock", l2.port_bytes != 0 ? l2.port_bytes : l2.line_bytes);
  }
  if (changed({"gpgpu_cache:dl2", "gpgpu_n_mem", "gpgpu_n_sub_partition_per_mchannel"})) {
    set("l2.size", std::round(slice_bytes * config.l2_slices()));
  }
  copy_integer("gpgpu_n_chiplet_partition", "l2.partitions");
  if (changed({"gpgpu_lrc_max_merged", "gpgpu_lrc_enabled"})) {
    const bool merges = integer_or("gpgpu_lrc_enabled", config.xbar.merge_limit > 1 ? 1 : 0) != 0;
    set("xbar.merge_limit", merges ? integer_or("gpgpu_lrc_max_merged", 4) : 1);
  }
  if (changed({"gpgpu_l2_rop_latency"})) {
    // GPGPU-Sim's network takes almost no time, and this delay stands for the whole round trip.
    const double round_trip = integer(get("gpgpu_l2_rop_latency"));
    set("xbar.latency", std::max(1.0, std::floor(round_trip * 0.4)));
    set("l2.latency", std::max(0.0, round_trip - 2.0 * config.xbar.latency));
  }
}

void Importer::import_dram() {
  const GpuConfig& config = draft_.so_far();
  if (changed({"gpgpu_dram_buswidth", "gpgpu_n_mem_per_ctrlr", "dram_data_command_freq_ratio"})) {
    const double ratio = integer_or("dram_data_command_freq_ratio", 2);
    const double width = integer_or("gpgpu_dram_buswidth", config.dram.bytes_per_clock / 2.0);
    set("dram.bytes_per_clock", integer_or("gpgpu_n_mem_per_ctrlr", 1) * width * ratio);
    set("dram.transfers_per_clock", ratio);
  }
  if (changed({"gpgpu_dram_timing_opt", "gpgpu_clock_domains", "gpgpu_dram_burst_length",
               "dram_data_command_freq_ratio"}) &&
      find("gpgpu_dram_timing_opt") != nullptr)
    import_dram_timing();
  if (changed({"dram_latency"})) set("dram.latency", std::max(1.0, integer(get("dram_latency"))));
  if (changed({"gpgpu_dram_scheduler"})) {
    const double scheduler = integer(get("gpgpu_dram_scheduler"));
    if (scheduler > 1) refuse(get("gpgpu_dram_scheduler"), "0 (in order) or 1 (open rows first)");
    set("dram.scheduler", scheduler == 0 ? "fcfs" : "frfcfs");
  }
  if (changed({"gpgpu_frfcfs_dram_sched_queue_size"})) {
    const double size = integer(get("gpgpu_frfcfs_dram_sched_queue_size"));
    set("dram.queue", size == 0 ? longest_dram_queue : std::min(size, longest_dram_queue));  // 0 means no limit.
  }
}

void Importer::import_dram_timing() {
  const DramTiming timing = dram_timing(get("gpgpu_dram_timing_opt"));
  const double mhz = draft_.so_far().clock.dram_mhz;
  const auto set_clocks = [&](const char* key, double clocks) { set(key, std::round(clocks / mhz * 1e6) / 1e3); };
  const double burst = std::max(
      integer_or("gpgpu_dram_burst_length", 4) / std::max(integer_or("dram_data_command_freq_ratio", 2), 1.0), 1.0);
  if (timing.ccd > burst) adjust(fmt::format("CCD is taken as the {} clocks of a burst", burst));
  constexpr double most_groups = 16, clocks_to_turn_bus = 2;
  set("dram.banks", timing.banks);
  set("dram.pseudo_channels", 1.0);
  set("dram.bank_groups", std::max(timing.groups, 1.0));
  set("dram.groups_to_fill_bus", std::clamp(timing.ccdl / burst, 1.0, most_groups));
  set_clocks("dram.activate_ns", timing.rcd);
  set_clocks("dram.precharge_ns", timing.rp);
  set_clocks("dram.row_active_ns", timing.ras);
  set_clocks("dram.row_cycle_ns", timing.rc);
  set_clocks("dram.activate_interval_ns", timing.rrd);
  set_clocks("dram.read_data_ns", timing.cl);
  set_clocks("dram.write_data_ns", timing.wl);
  set_clocks("dram.write_to_read_ns", timing.cdlr);
  set_clocks("dram.turnaround_ns", clocks_to_turn_bus);
  set_clocks("dram.read_to_precharge_ns", std::max(timing.rtpl, burst));
  set_clocks("dram.write_recovery_ns", timing.wr);
  // GPGPU-Sim has none of these rules, and leaves rows open.
  for (const char* key :
       {"dram.write_interval_ns", "dram.group_activate_interval_ns", "dram.four_activates_ns", "dram.refresh_ns"})
    set(key, 0.0);
  set("dram.row_idle_ns", 1e9);
}

void Importer::import_addresses() {
  if (changed({"gpgpu_memory_partition_indexing"})) {
    set("dram.mapping", integer(get("gpgpu_memory_partition_indexing")) == 0 ? "interleaved" : "hashed");
  }
  if (!changed({"gpgpu_mem_addr_mapping", "gpgpu_memory_partition_indexing"}) ||
      find("gpgpu_mem_addr_mapping") == nullptr) {
    return;
  }
  const Option& option = get("gpgpu_mem_addr_mapping");
  const std::vector<std::string> parts = split(lowercase(option.value), ';');
  if (parts.size() > 2 || parts.back().find_first_not_of("0rbcsd.| ") != std::string::npos) {
    refuse(option, "dramid@BIT; and then a letter of 0RBCSD for each address bit");
  }
  const auto column_bits = std::ranges::count_if(parts.back(), [](char bit) { return bit == 'c' || bit == 's'; });
  set("dram.row_bytes", std::exp2(static_cast<double>(column_bits)));
  if (constexpr std::string_view channel_bit = "dramid@"; parts.front().starts_with(channel_bit)) {
    const double bit = integer({option.name, parts.front().substr(channel_bit.size()), option.where});
    if (draft_.so_far().dram.mapping.name == "hashed")
      set("policies.hashed.run_bytes", std::exp2(std::clamp(bit, 7.0, 16.0)));
  }
}

}  // namespace warpsight::config::gpgpusim
