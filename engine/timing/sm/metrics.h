#pragma once

#include <string>
#include <vector>

#include "engine/api/metrics.h"
#include "engine/config/gpu_config.h"
#include "engine/timing/cache/tag_array.h"
#include "engine/timing/network/sm_link.h"
#include "engine/timing/sm/stall.h"
#include "support/check.h"

// Everything that an SM counts.

namespace warpsight::timing {

struct CoreMetrics : MetricGroup {
  CoreMetrics(MetricRegistry& all, const config::GpuConfig& config) : MetricGroup(all, domains::sm, "sm"), gpu(config) {
    WARPSIGHT_CHECK(unit_instructions.unit_column() == first_unit_column &&
                    flops.unit_column() + 1 == tensor_flops.unit_column() &&
                    flops.unit_column() + reads_after_flops == register_reads.unit_column());
    WARPSIGHT_CHECK(stalls_caused.instruction_column() == stalls_caused_column);
  }
  const config::GpuConfig& gpu;

  static constexpr unsigned lanes_in_bin = 4, reads_after_flops = 2;
  /// Every issue counts in these, which are declared first of all, so their columns are known when compiling: in an
  /// SM's row, and in an instruction's as far as it has them.
  static constexpr unsigned warp_instructions_column = 0, thread_instructions_column = 1, first_state_column = 2,
                            stalls_caused_column = first_state_column + stall_names.size(),
                            first_lanes_column = stalls_caused_column + 1,
                            first_unit_column = first_lanes_column + warp_size / lanes_in_bin + 1;

  std::vector<std::string> unit_names() const {
    std::vector<std::string> names;
    for (const config::UnitConfig& unit : gpu.sm.units) names.push_back(unit.name);
    return names;
  }

  Counter warp_instructions{*this,
                            "warp_instructions",
                            "instructions",
                            "Machine instructions issued, once for a whole warp",
                            {by_instruction, "smsp__inst_executed"}};
  Counter thread_instructions{*this,
                              "thread_instructions",
                              "instructions",
                              "The active lanes of issued instructions, whether or not the guard holds; in a trace, "
                              "only those whose guard holds",
                              {by_instruction, "smsp__thread_inst_executed"}};
  Counter warp_states{*this,
                      "warp_states",
                      "warp-cycles",
                      "What each resident warp did in each cycle: issue, or wait for a reason. By line, a barrier and "
                      "a drain count for what they wait for",
                      {by_instruction, "smsp__warps_issue_stalled", {stall_names.begin(), stall_names.end()}}};
  Counter stalls_caused{*this,
                        "stalls_caused",
                        "warp-cycles",
                        "Scoreboard stalls, counted for the instruction that is waited for",
                        {by_instruction}};
  Counter active_lanes{*this,
                       "active_lanes",
                       "instructions",
                       "Issued instructions by their number of active lanes",
                       {.categories = {"0", "1-4", "5-8", "9-12", "13-16", "17-20", "21-24", "25-28", "29-32"}}};
  Counter unit_instructions{*this,
                            "unit_instructions",
                            "instructions",
                            "Issued instructions by execution unit",
                            {.categories = unit_names()}};
  Counter flops{*this, "flops", "operations",
                "Floating-point operations outside the tensor cores; a fused multiply-add is two"};
  Counter tensor_flops{*this, "tensor_flops", "operations", "Operations of matrix instructions"};
  Counter register_reads{*this, "register_reads", "registers",
                         "Reads of the register file, each of 32 bits for a whole warp; a reused operand needs none"};
  Counter register_writes{*this, "register_writes", "registers", "Writes to it, likewise"};
  Counter register_conflicts{*this,
                             "register_conflicts",
                             "registers",
                             "Reads that found their bank busy, if sm.register_banks is not 0",
                             {by_instruction}};
  Counter collector_stalls{*this,
                           "collector_stalls",
                           "cycles",
                           "Time for which a sub-core then had no free operand collector, and could not issue",
                           {by_instruction}};
  Counter tensor_active_cycles{*this,
                               "tensor_active_cycles",
                               "cycles",
                               "Time for which tensor cores multiplied, summed over the sub-cores",
                               {by_instruction}};
  Counter result_port_cycles{*this,
                             "result_port_cycles",
                             "cycles",
                             "Time for which results waited for the register port that `wgmma` keeps busy",
                             {by_instruction}};
  Counter lone_cycles{*this,
                      "lone_cycles",
                      "cycles",
                      "Time for which one warp of a block ran alone, as the others were at a barrier or had exited",
                      {by_instruction}};
  Counter active_cycles{*this,
                        "active_cycles",
                        "cycles",
                        "Time with a resident block, counted for the oldest block's kernel",
                        {.profiler_name = "sm__cycles_active"}};
  Counter blocks_started{*this, "blocks_started", "blocks", "Blocks that arrived"};
  Counter blocks_completed{*this, "blocks_completed", "blocks", "Blocks whose last warp ended"};
  Ratio ipc{*this,
            "ipc",
            "instructions/cycle",
            "Warp instructions that an SM issues in a cycle",
            {"sm.warp_instructions"},
            {},
            {.per_unit = true, .peak = static_cast<double>(gpu.sm.schedulers)}};
  Ratio tensor_use{*this,
                   "tensor_use",
                   "share",
                   "The share of the time for which an SM's tensor cores multiply",
                   {"sm.tensor_active_cycles"},
                   {},
                   {.scale = 1.0 / gpu.sm.schedulers, .per_unit = true, .peak = 1}};
  Ratio occupancy{*this,
                  "occupancy",
                  "share",
                  "Resident warps, of the most that an SM can hold, while it is active",
                  {"sm.warp_states"},
                  {"sm.active_cycles"},
                  {.scale = 1.0 / gpu.sm.max_warps, .peak = 1}};
  Ratio lane_use{*this,
                 "lane_use",
                 "share",
                 "Lanes that are active in an issued instruction",
                 {"sm.thread_instructions"},
                 {"sm.warp_instructions"},
                 {.scale = 1.0 / warp_size, .peak = 1}};
};

struct L1Metrics : MetricGroup {
  L1Metrics(MetricRegistry& all) : MetricGroup(all, domains::sm, "l1") {}
  Counter load_requests{*this,
                        "load_requests",
                        "instructions",
                        "Warp instructions that read global memory",
                        {by_both, "l1tex__t_requests_pipe_lsu_mem_global_op_ld"}};
  Counter load_sectors{*this,
                       "load_sectors",
                       "sectors",
                       "The 32-byte sectors that global loads touch",
                       {by_both, "l1tex__t_sectors_pipe_lsu_mem_global_op_ld"}};
  Counter load_hits{*this,
                    "load_hits",
                    "sectors",
                    "Sectors of global loads that L1 held or was already fetching",
                    {by_both, "l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_hit"}};
  Counter load_misses{*this, "load_misses", "sectors", "Sectors of global loads that L1 asked L2 for"};
  Counter store_requests{*this,
                         "store_requests",
                         "instructions",
                         "Warp instructions that store to global memory",
                         {by_both, "l1tex__t_requests_pipe_lsu_mem_global_op_st"}};
  Counter store_sectors{*this,
                        "store_sectors",
                        "sectors",
                        "The sectors that global stores touch",
                        {by_both, "l1tex__t_sectors_pipe_lsu_mem_global_op_st"}};
  Counter store_hits{*this, "store_hits", "sectors", "Stored sectors whose line L1 held"};
  Counter merged_store_sectors{*this, "merged_store_sectors", "sectors",
                               "Global and local stores that joined one to the same sector, and so never reached L2"};
  Counter ideal_sectors{*this,
                        "ideal_sectors",
                        "sectors",
                        "What global loads and stores would touch if their lanes' bytes lay side by side",
                        {by_both}};
  Counter extra_lookups{*this,
                        "extra_lookups",
                        "lines",
                        "Lines that accesses touched, beyond those that their lanes' bytes would fill",
                        {by_instruction}};
  Counter bank_conflicts{*this,
                         "bank_conflicts",
                         "passes",
                         "Extra passes of global accesses, because lanes wanted the same place in different lines",
                         {by_instruction}};
  Counter atomic_sectors{*this,
                         "atomic_sectors",
                         "sectors",
                         "Sectors of global atomics and reductions, which pass through to L2",
                         {by_instruction}};
  Counter local_load_sectors{*this,
                             "local_load_sectors",
                             "sectors",
                             "Reads of local memory: spills and per-thread arrays",
                             {by_instruction, "l1tex__t_sectors_pipe_lsu_mem_local_op_ld"}};
  Counter local_load_hits{*this, "local_load_hits", "sectors",
                          "Sectors of local loads that L1 held or was already fetching"};
  Counter local_store_sectors{*this,
                              "local_store_sectors",
                              "sectors",
                              "Stores to local memory",
                              {by_instruction, "l1tex__t_sectors_pipe_lsu_mem_local_op_st"}};
  Counter local_store_hits{*this, "local_store_hits", "sectors", "Sectors of local stores whose line L1 held"};
  Counter bulk_load_sectors{*this,
                            "bulk_load_sectors",
                            "sectors",
                            "Read by bulk and tensor copies, which pass by the cache",
                            {by_instruction}};
  Counter bulk_store_sectors{
      *this, "bulk_store_sectors", "sectors", "Written by bulk and tensor copies", {by_instruction}};
  Counter pending_hits{*this, "pending_hits", "sectors", "Hits of any kind that merged with a fetch under way"};
  Counter bypassed_sectors{*this, "bypassed_sectors", "sectors",
                           "Misses that got no line, by the instruction's wish or the bypass policy's"};
  Counter mshr_cycles{*this, "mshr_cycles", "cycles", "Time for which reads held an MSHR, counted as they return"};
  Counter reservation_stalls{*this,
                             "reservation_stalls",
                             "cycles",
                             "Time for which a lookup held up its queue, by what it lacked",
                             {.categories = {"mshr", "way", "write_credit"}}};
  PrefetchMetrics prefetch{registry, domain, prefix};
  Ratio hit_rate{
      *this,      "hit_rate", "share", "Sectors of global loads that hit", {"l1.load_hits"}, {"l1.load_sectors"},
      {.peak = 1}};
  Ratio mshrs_in_use{
      *this, "mshrs_in_use",    "requests", "Mean number of an SM's reads that wait for L2", {"l1.mshr_cycles"},
      {},    {.per_unit = true}};
};

struct LatencyMetrics : MetricGroup {
  LatencyMetrics(MetricRegistry& all) : MetricGroup(all, domains::sm, "mem") {}

  enum class Stage : std::uint8_t { InSm, ToL2, InL2, InDram, Back };
  static constexpr unsigned first_bin_bits = 6, last_bin = 7;

  Counter load_latency{
      *this,
      "load_latency",
      "instructions",
      "Global, local and texture loads by their cycles from issue to result",
      {.categories = {"0-63", "64-127", "128-255", "256-511", "512-1023", "1024-2047", "2048-4095", "4096+"}}};
  Counter load_cycles{*this, "load_cycles", "cycles", "The sum of the latencies in mem.load_latency", {by_instruction}};
  Counter miss_cycles{*this,
                      "miss_cycles",
                      "cycles",
                      "Where the reads that L1 sent to L2 spent their time; `dram` runs until the reply leaves L2",
                      {.categories = {"sm", "to_l2", "l2", "dram", "to_sm"}}};
  Ratio mean_latency{*this,
                     "mean_load_latency",
                     "cycles",
                     "Mean time from a load's issue to its result",
                     {"mem.load_cycles"},
                     {"mem.load_latency"}};
};

struct SharedMetrics : MetricGroup {
  SharedMetrics(MetricRegistry& all) : MetricGroup(all, domains::sm, "shared") {}
  Counter accesses{*this, "accesses", "instructions", "Warp instructions that access shared memory", {by_instruction}};
  Counter bank_conflicts{*this,
                         "bank_conflicts",
                         "passes",
                         "Extra passes, because lanes wanted different words of one bank",
                         {by_instruction, "l1tex__data_bank_conflicts_pipe_lsu_mem_shared"}};
  Counter load_passes{
      *this, "load_passes", "passes", "Turns that loads took of the banks, conflicts included", {by_instruction}};
  Counter store_passes{
      *this, "store_passes", "passes", "Turns that stores and atomics took of the banks", {by_instruction}};
  Counter remote_accesses{*this,
                          "remote_accesses",
                          "instructions",
                          "Accesses to the shared memory of another block of the cluster",
                          {by_instruction}};
  Counter remote_bytes{*this,
                       "remote_bytes",
                       "bytes",
                       "Data that accesses and bulk copies moved between the SMs of a cluster",
                       {by_instruction}};
  Counter remote_wait_cycles{*this,
                             "remote_wait_cycles",
                             "cycles",
                             "Time for which data between SMs waited behind other data",
                             {by_instruction}};
  Counter product_bytes{
      *this, "product_bytes", "bytes", "Operands that `wgmma` read from shared memory", {by_instruction}};
  Counter mbarrier_waits{
      *this, "mbarrier_waits", "instructions", "Each `mbarrier.try_wait` that held its warp", {by_instruction}};
  Counter mbarrier_wait_cycles{*this,
                               "mbarrier_wait_cycles",
                               "warp-cycles",
                               "Time for which `mbarrier.try_wait` held warps, counted as they go on",
                               {by_instruction}};
};

struct TmaMetrics : MetricGroup {
  TmaMetrics(MetricRegistry& all) : MetricGroup(all, domains::sm, "tma") {}
  Counter copies{*this, "copies", "instructions", "Bulk and tensor copies", {by_instruction}};
  Counter busy_cycles{
      *this, "busy_cycles", "cycles", "Time that the copy unit spent sending a copy's requests", {by_instruction}};
  Counter queue_cycles{
      *this, "queue_cycles", "cycles", "Time for which copies waited for the copy unit", {by_instruction}};
  Counter multicast_bytes{*this,
                          "multicast_bytes",
                          "bytes",
                          "Data that multicast copies gave to other SMs with no further read of L2",
                          {by_instruction}};
};

struct TextureMetrics : MetricGroup {
  TextureMetrics(MetricRegistry& all) : MetricGroup(all, domains::sm, "tex") {}
  Counter sectors{*this, "sectors", "sectors", "Sectors that texture and surface reads touch", {by_instruction}};
  Counter hits{*this, "hits", "sectors", "Sectors of texture reads that L1 held or was already fetching"};
  Ratio hit_rate{*this, "hit_rate", "share", "Texture sectors that hit", {"tex.hits"}, {"tex.sectors"}, {.peak = 1}};
};

struct ConstantMetrics : MetricGroup {
  ConstantMetrics(MetricRegistry& all) : MetricGroup(all, domains::sm, "const") {}
  Counter accesses{
      *this, "accesses", "accesses", "Distinct addresses of each load from constant memory", {by_instruction}};
  Counter hits{*this, "hits", "accesses", "Constant accesses that hit in the first level"};
  Ratio hit_rate{*this,          "hit_rate",         "share",    "Constant accesses that hit",
                 {"const.hits"}, {"const.accesses"}, {.peak = 1}};
};

struct FetchMetrics : MetricGroup {
  FetchMetrics(MetricRegistry& all) : MetricGroup(all, domains::sm, "icache") {}
  Counter misses{*this, "misses", "times", "A warp had to wait for a line of instructions"};
};

struct SmMetrics {
  SmMetrics(MetricRegistry& all, const config::GpuConfig& config)
      : core(all, config),
        l1(all),
        latency(all),
        shared(all),
        tma(all),
        texture(all),
        constant(all),
        fetch(all),
        link(all) {}

  CoreMetrics core;
  L1Metrics l1;
  LatencyMetrics latency;
  SharedMetrics shared;
  TmaMetrics tma;
  TextureMetrics texture;
  ConstantMetrics constant;
  FetchMetrics fetch;
  LinkMetrics link;
};

}  // namespace warpsight::timing
