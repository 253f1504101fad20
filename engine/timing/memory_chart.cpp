#include "engine/timing/memory_chart.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/timing/energy/chart.h"

namespace warpsight::timing {
namespace {

std::string bytes_of_sectors(const char* sectors) { return fmt::format("{} * ({})", config::sector_bytes, sectors); }

std::vector<log::MemoryPart> parts_of(const config::GpuConfig& config) {
  return {
      {"SMs",
       fmt::format("{} streaming multiprocessors", config.sm.count),
       0,
       0,
       2,
       {{"IPC", "sm.ipc", ""},
        {"occupancy", "sm.occupancy", "share"},
        {"latency", "mem.mean_load_latency", ""},
        {"registers", fmt::format("{} * (sm.register_reads + sm.register_writes) / seconds", 4 * warp_size), "B/s"}}},
      {"L1", "Each SM's cache of global, local and texture data", 10, 0, 1, {{"hits", "l1.hit_rate", "share"}}},
      {"Shared",
       "Each SM's shared memory. Conflicts are the passes of its banks that a better layout would save",
       10,
       1,
       1,
       {{"conflicts", "shared.bank_conflicts / (shared.load_passes + shared.store_passes)", "share"}}},
      {"TLBs",
       fmt::format("Translate what leaves an SM. Each SM's has {} entries, and the shared one {}. Walks read the page "
                   "tables through L2",
                   config.tlb.l1_entries, config.tlb.l2_entries),
       15,
       0,
       2,
       {{"misses", "tlb.miss_rate", "share"}, {"walks", "tlb.walks", ""}, {"wait", "tlb.mean_wait", ""}}},
      {"Crossbar",
       "Joins SMs and L2 slices. Equal reads of one GPC are merged, and share a reply",
       20,
       0,
       2,
       {{"merged", "l2.merge_rate", "share"}}},
      {"L2",
       fmt::format("{} slices, with {:g} MiB in all", config.l2_slices(), static_cast<double>(config.l2.size) / 1_MiB),
       30,
       0,
       2,
       {{"hits", "l2.hit_rate", "share"}, {"queue", "l2.queue_depth", ""}}},
      {"DRAM",
       fmt::format("{} channels, whose buses serve both reads and writes", config.dram.channels),
       40,
       0,
       1,
       {{"busy", "dram.utilization", "share"},
        {"row hits", "dram.row_hit_rate", "share"},
        {"queue", "dram.queue_depth", ""}}},
      {"Host",
       "The CPU's memory, across its link. Managed memory faults, and is evicted, to here",
       50,
       0,
       2,
       {{"faults", "memory.page_faults", ""}, {"evicted", "memory.evictions", ""}}}};
}

std::vector<log::MemoryLink> links_of(const config::GpuConfig& config) {
  const double sms = config.sm.count, gpcs = config.sm.clusters;
  const unsigned pass_bytes = 4 * config.shared.banks;
  const double l1 = sms * config::line_bytes, banks = sms * pass_bytes;
  const double to_sms = std::min<double>(sms * config.xbar.sm_read_bytes, gpcs * config.xbar.cluster_read_bytes);
  const double from_sms = std::min<double>(sms * config.xbar.sm_write_bytes, gpcs * config.xbar.cluster_write_bytes);
  const double slice_clocks = config.l2_slices() * config.clock.l2_mhz / config.clock.core_mhz;
  const double dram = config.dram_peak_bytes_per_second() / config.core_hz();
  const double host = config.copy.host_gb_per_second * 1e9 / config.core_hz();
  return {{"L1", "SMs", "loads", "The whole sectors that global, local and texture loads touch",
           bytes_of_sectors("l1.load_sectors + l1.local_load_sectors + tex.sectors"), l1},
          {"SMs", "L1", "stores", "The whole sectors that global and local stores and atomics touch",
           bytes_of_sectors("l1.store_sectors + l1.local_store_sectors + l1.atomic_sectors"), l1},
          {"Shared", "SMs", "loads", "The banks' whole width for each pass of a load, and the operands of wgmma",
           fmt::format("{} * shared.load_passes + shared.product_bytes", pass_bytes), banks},
          {"SMs", "Shared", "stores", "The banks' whole width for each pass of a store or an atomic",
           fmt::format("{} * shared.store_passes", pass_bytes), banks},
          {"TLBs", "L1", "fills", "Sectors of loads that L1 asked L2 for, with those of cp.async",
           bytes_of_sectors("l1.load_misses + l1.local_load_sectors - l1.local_load_hits + tex.sectors - tex.hits"),
           to_sms},
          {"L1", "TLBs", "writes", "Stores and atomics, after those to one sector have joined",
           "xbar.request_bytes - " + bytes_of_sectors("l1.bulk_store_sectors"), from_sms},
          {"TLBs", "Shared", "TMA loads", "Bulk and tensor copies, which pass by L1",
           bytes_of_sectors("l1.bulk_load_sectors"), to_sms},
          {"Shared", "TLBs", "TMA stores", "Bulk and tensor copies to global memory",
           bytes_of_sectors("l1.bulk_store_sectors"), from_sms},
          {"Crossbar", "TLBs", "replies", "All data that SMs received, with code and constants", "xbar.reply_bytes",
           to_sms},
          {"TLBs", "Crossbar", "requests", "All data that SMs sent", "xbar.request_bytes", from_sms},
          {"L2", "Crossbar", "reads", "Data that SMs read, after merging", bytes_of_sectors("l2.read_sectors"),
           slice_clocks * config.l2.bytes_per_clock},
          {"Crossbar", "L2", "writes", "Stores and atomics", bytes_of_sectors("l2.write_sectors + l2.atomic_sectors"),
           slice_clocks * config.l2.input_bytes_per_clock},
          {"DRAM", "L2", "reads", "What L2 fetched", "dram.read_bytes", dram},
          {"L2", "DRAM", "writes", "Dirty sectors that L2 wrote back", "dram.write_bytes", dram},
          {"Host", "DRAM", "copies in", "Copies and migrations to the device", "link.to_device_bytes - link.read_bytes",
           host, true},
          {"DRAM", "Host", "copies out", "Copies and migrations to the host", "link.to_host_bytes - link.write_bytes",
           host, true},
          {"Host", "L2", "mapped reads", "What kernels read where it lies on the host", "link.read_bytes", host},
          {"L2", "Host", "mapped writes", "What kernels wrote there", "link.write_bytes", host}};
}

}  // namespace

void describe_memory(const config::GpuConfig& config, MetricRegistry& metrics) {
  for (log::MemoryPart& part : parts_of(config)) {
    add_power(config, part);
    metrics.add_to_chart(std::move(part));
  }
  for (log::MemoryLink& link : links_of(config)) metrics.add_to_chart(std::move(link));
}

}  // namespace warpsight::timing
