#include "engine/config/settings.h"

namespace warpsight::config {
namespace {

using Settings = std::vector<Setting>;

constexpr double longest = 1e6;  // Cycles; keeps every sum of latencies far from overflow.
constexpr double tiny = 1e-3;

void add(Settings& all, const std::string& section, Settings settings) {
  for (Setting& setting : settings) {
    setting.key = section + '.' + setting.key;
    all.push_back(std::move(setting));
  }
}

Settings of(DeviceConfig& c) {
  return {{"name", &c.name, "What CUDA reports as the device's name"},
          {"architecture", &c.architecture, "Compute capability times ten", 10, 200},
          {"validated", &c.validated, "Whether the figures were checked against a real card"},
          {"cycle_error_percent", &c.cycle_error_percent, "If so, the mean error in cycles that was found", 0, 1000}};
}

Settings of(ClockConfig& c) {
  return {{"core_mhz", &c.core_mhz, "The SM clock, in which all cycles are counted", 1, 1e5},
          {"tensor_share", &c.tensor_share, "The share of that rate to which it falls while tensor cores work", 0.1, 1},
          {"tensor_hold", &c.tensor_hold, "For how long it stays so after their last product", 1, longest},
          {"l2_mhz", &c.l2_mhz, "The clock of the L2 slices", 1, 1e5},
          {"dram_mhz", &c.dram_mhz, "The clock of the DRAM channels", 1, 1e5},
          {"stated_core_mhz", &c.stated_core_mhz,
           "The SM clock for which the cycles outside the SMs are given; they are converted to clock.core_mhz", 1, 1e5},
          {"stated_l2_mhz", &c.stated_l2_mhz, "Likewise the clock of L2", 1, 1e5}};
}

Settings of(SmConfig& c) {
  return {
      {"count", &c.count, "Streaming multiprocessors", 1, 4096},
      {"clusters", &c.clusters, "Groups of SMs (GPCs) that share a crossbar port", 1, 4096},
      {"lone_sms", &c.lone_sms, "SMs of the last GPC, at most half, that take no cluster of over two blocks", 0, 4096},
      {"schedulers", &c.schedulers, "Sub-cores in an SM; each issues one warp instruction a cycle", 1, 16},
      {"scheduler", &c.scheduler, "Which ready warp issues"},
      {"max_warps", &c.max_warps, "Resident warps in an SM", 1, 256},
      {"max_blocks", &c.max_blocks, "Resident blocks in an SM", 1, 256},
      {"max_threads_per_block", &c.max_threads_per_block, "The largest block", 32, 1024},
      {"registers", &c.registers, "32-bit registers in an SM", 1024, 1 << 24},
      {"register_granule", &c.register_granule, "A warp's registers are allocated in multiples of this", 1, 8192},
      {"forwarding_latency", &c.forwarding_latency, "Extra wait for a result that comes from another pipe", 0, longest},
      {"result_cycles", &c.result_cycles,
       "Further time on the register file's write port for each register of a result that has no fixed latency", 0, 16},
      {"register_reads", &c.register_reads, "Registers that a sub-core can read in a cycle", 0.5, 64},
      {"operand_reuse", &c.operand_reuse, "Arithmetic need not read again what the last two instructions read"},
      {"register_banks", &c.register_banks,
       "If not 0, a sub-core's operands wait for so many banks, in place of sm.register_reads", 0, 64},
      {"bank_ports", &c.bank_ports, "Registers that such a bank can read in a cycle", 1, 16},
      {"operand_collectors", &c.operand_collectors, "Instructions of a sub-core that may wait for those banks", 1, 64},
      {"register_mapping", &c.register_mapping, "Which of those banks holds a register"},
      {"guard_latency", &c.guard_latency, "Extra wait for a predicate that is used as a guard", 0, longest},
      {"branch_latency", &c.branch_latency, "Extra wait after a taken branch", 0, longest},
      {"divergence_latency", &c.divergence_latency, "Extra wait when a warp's set of lanes changes", 0, longest},
      {"barrier_latency", &c.barrier_latency, "From the last arrival at a barrier to its release", 1, longest},
      {"barrier_interval", &c.barrier_interval, "Between two warps' arrivals at barriers", 0, longest},
      {"fence_latency", &c.fence_latency, "A fence's own cost, after the accesses that it waits for", 1, longest},
      {"yield_latency", &c.yield_latency, "After a wait for an mbarrier fails in a warp whose lanes have parted", 0,
       longest},
      {"warp_start_interval", &c.warp_start_interval, "Between the starts of two warps on an SM", 0, longest},
      {"queue_bytes", &c.queue_bytes,
       "What a sub-core can send to the memory queue, or get from shared memory, in a cycle", 1, 4096},
      {"mio_queue", &c.mio_queue, "Shared-memory and other queued instructions that a sub-core holds", 1, 256},
      {"lg_queue", &c.lg_queue, "Global, local and texture instructions that a sub-core holds", 1, 256},
      {"product_queue", &c.product_queue, "A warp's `wgmma` products that may be unfinished before it has to wait", 1,
       256},
      {"result_interval_beside_products", &c.result_interval_beside_products,
       "While a `wgmma` runs, between two registers that units with shares_tensor_port write", 0, 1000}};
}

Settings of(UnitConfig& c) {
  return {{"latency", &c.latency, "Until a dependent instruction may issue", 1, longest},
          {"interval", &c.interval, "Until the sub-core may issue to this unit again", 1, longest},
          {"extra_issue_cycles", &c.extra_issue_cycles, "Further cycles in which it may issue nothing else", 0, 64},
          {"opcodes", &c.opcodes, "Machine opcodes; the longest prefix of whole dot-separated parts decides"},
          {"pipe", &c.pipe, "Another unit whose issue port this one shares"},
          {"variable_latency", &c.variable_latency, "Waiting for a result counts as short_scoreboard, not as wait"},
          {"shares_tensor_port", &c.shares_tensor_port, "Its results use the register port that `wgmma` keeps busy"},
          {"shared_interval", &c.shared_interval,
           "If not 0, the work passes through the SM's memory queue and holds it this long", 0, longest}};
}

Settings of(SharedConfig& c) {
  return {{"latency", &c.latency, "Of a load without conflicts", 1, longest},
          {"conflict_latency", &c.conflict_latency, "What each pass for a bank conflict adds to the latency", 1, 1000},
          {"wide_latency", &c.wide_latency,
           "Like shared.conflict_latency, for each pass that a wide load needs, in L1 too", 1, 1000},
          {"remote_latency", &c.remote_latency, "Of a load from another block of the cluster", 1, longest},
          {"remote_out_bytes", &c.remote_out_bytes, "What an SM can send to other SMs in a cycle", 1, 4096},
          {"remote_in_bytes", &c.remote_in_bytes, "What it can take from them", 1, 4096},
          {"remote_gpc_bytes", &c.remote_gpc_bytes, "What all SMs of a GPC can send each other", 1, 1 << 20},
          {"cluster_barrier_latency", &c.cluster_barrier_latency,
           "From the end of the window in which the last warp reaches a cluster's barrier to its release", 0, longest},
          {"least_store_share", &c.least_store_share,
           "The share of the banks' time that `wgmma` always leaves to stores", tiny, 1},
          {"banks", &c.banks, "Four-byte banks; a power of two", 1, 64},
          {"carveouts", &c.carveouts, "The sizes that shared memory can take from the L1 array", 0, 1 << 26},
          {"reserved_per_block", &c.reserved_per_block, "What the system adds to each block", 0, 1 << 20},
          {"granule", &c.granule, "A block's share is allocated in multiples of this", 1, 1 << 20}};
}

Settings of(TmaConfig& c) {
  return {{"queue", &c.queue, "Bulk and tensor copies that an SM holds before their warps have to wait", 1, 4096},
          {"load_bytes", &c.load_bytes, "What it can put into shared memory in a cycle", 1, 4096},
          {"store_latency", &c.store_latency, "From a store's last line leaving the SM to the end of its group", 1,
           longest}};
}

Settings of(L1Config& c) {
  return {
      {"size", &c.size, "The array that L1 and shared memory divide", 1024, 1 << 26},
      {"reserved", &c.reserved, "The part of L1's share that holds no cached lines", 0, 1 << 26},
      {"capacity", &c.capacity, "What holds cached lines, whatever the carve-out; 0 for what that leaves of l1.size", 0,
       1 << 26},
      {"ways", &c.ways, "Lines in a set; the number of sets follows from the carve-out", 1, 256},
      {"latency", &c.latency, "Of a load that hits", 1, longest},
      {"texture_latency", &c.texture_latency, "What addressing and filtering add for a texture", 0, longest},
      {"lookups_per_cycle", &c.lookups_per_cycle, "Lines of one instruction that are looked up at once", 1, 32},
      {"mshrs", &c.mshrs, "Line requests that may wait for data", 1, 8192},
      {"read_credits", &c.read_credits, "Sectors that those may ask for in all", 4, 32768},
      {"write_credits", &c.write_credits, "Written sectors that may wait for L2 to acknowledge them", 4, 8192},
      {"miss_queue", &c.miss_queue, "Cycles of traffic that may wait for the crossbar before lookups stop", 0, longest},
      {"write_buffer_lines", &c.write_buffer_lines, "Lines whose stores may wait for others to join them", 0, 256},
      {"write_buffer_wait", &c.write_buffer_wait, "How long such a line waits for the next store", 1, longest},
      {"write_buffer_limit", &c.write_buffer_limit, "How long it waits at most", 1, longest},
      {"write_allocate", &c.write_allocate, "Stores, which always go on to L2, also leave their bytes here"},
      {"adaptive_carveout", &c.adaptive_carveout, "Each launch takes the carve-out that suits its blocks"},
      {"roomy_carveout", &c.roomy_carveout,
       "Up to this size it leaves room for more blocks than fit, as NVIDIA's driver does; 0 for never", 0, 1 << 26},
      {"carveout", &c.carveout, "The carve-out when it does not adapt", 0, 1 << 26},
      {"replacement", &c.replacement, "Which line of a set is evicted"},
      {"indexing", &c.indexing, "Which set holds a line"},
      {"bypass", &c.bypass, "Which missing reads get no line"},
      {"prefetcher", &c.prefetcher, "Which lines are fetched before they are read"}};
}

Settings of(InstructionCacheConfig& c) {
  return {{"size", &c.size, "The first level of an SM's instruction cache", 1024, 1 << 24},
          {"second_size", &c.second_size, "The second level", 1024, 1 << 24},
          {"second_latency", &c.second_latency, "Of a hit in that", 0, longest},
          {"prefetch_lines", &c.prefetch_lines, "Lines that are fetched beyond the one in use", 0, 64},
          {"launch_prefetch", &c.launch_prefetch, "Code that a launch brings into the second level", 0, 1 << 20}};
}

Settings of(ConstantCacheConfig& c) {
  return {
      {"size", &c.size, "The first level of an SM's constant cache", 512, 1 << 24},
      {"latency", &c.latency, "Of a hit in it", 1, longest},
      {"second_size", &c.second_size, "The second level", 512, 1 << 24},
      {"second_latency", &c.second_latency, "Of a hit in that", 1, longest},
      {"fetch_bytes", &c.fetch_bytes, "What a miss in it brings; a power of two", 128, 512},
      {"replay_interval", &c.replay_interval,
       "What each further address in a warp adds; also the interval between refills from the second level", 1, 1000}};
}

Settings of(TlbConfig& c) {
  return {
      {"ideal", &c.ideal, "Every lookup hits, at no cost. Managed memory still faults"},
      {"page_bytes", &c.page_bytes, "A page of the GPU's own memory; a power of two", 4096, 0x1p40},
      {"host_page_bytes", &c.host_page_bytes, "A page of pinned and registered host memory, likewise", 4096, 0x1p40},
      {"entry_pages", &c.entry_pages, "Neighbouring pages that one entry of a TLB, and one walk, covers", 1, 1024},
      {"l1_entries", &c.l1_entries, "Of each SM's own TLB", 1, 1 << 16},
      {"l1_ways", &c.l1_ways, "Its sets have so many, or else the most that divide its entries evenly", 1, 256},
      {"l1_mshrs", &c.l1_mshrs, "Different entries that an SM can wait for at once", 1, 1024},
      {"hit_under_miss", &c.hit_under_miss, "Later instructions and their requests pass one that waits for an entry"},
      {"l1_replacement", &c.l1_replacement, "Which entry of an SM's TLB gives way"},
      {"l2_entries", &c.l2_entries, "Of the TLB that all SMs share", 1, 1 << 22},
      {"l2_ways", &c.l2_ways, "As l1_ways", 1, 256},
      {"l2_latency", &c.l2_latency, "What a miss in an SM's TLB adds if it hits in the shared one", 0, longest},
      {"l2_lookups", &c.l2_lookups, "That the shared TLB makes in a cycle", tiny, 4096},
      {"l2_replacement", &c.l2_replacement, "Which entry of the shared TLB gives way"},
      {"l2_prefetcher", &c.l2_prefetcher, "Which entries are walked ahead of time, into the shared TLB"},
      {"walkers", &c.walkers, "Walks of the page tables that can be under way at once", 1, 4096},
      {"walk_cache_entries", &c.walk_cache_entries, "Entries of page directories that the walkers keep", 0, 4096},
      {"walk_overhead", &c.walk_overhead, "What a walk takes besides its reads", 0, longest},
      {"fixed_walk_latency", &c.fixed_walk_latency,
       "If not 0, a walk reads nothing, and ends so long after its miss unless it waits for a walker", 0, longest}};
}

Settings of(CrossbarConfig& c) {
  return {{"latency", &c.latency, "One way between an SM and its own L2 partition, on average", 1, longest},
          {"slice_spread", &c.slice_spread,
           "The share of that by which the farthest slice's replies take longer, and the nearest's less", 0, 0.4},
          {"sm_spread", &c.sm_spread, "Like xbar.slice_spread, for the farthest and the nearest SM", 0, 0.4},
          {"sm_write_bytes", &c.sm_write_bytes, "What an SM can send in a cycle", 1, 4096},
          {"byte_mask_bytes", &c.byte_mask_bytes,
           "What a write adds to that, unless it stores a whole line or is one lane's atomic", 0, 4096},
          {"sm_read_bytes", &c.sm_read_bytes, "What an SM can receive in a cycle", 1, 4096},
          {"cluster_requests", &c.cluster_requests, "Requests that a cluster can send in a cycle", tiny, 256},
          {"cluster_write_bytes", &c.cluster_write_bytes, "What a cluster can send in a cycle", 1, 8192},
          {"cluster_read_bytes", &c.cluster_read_bytes, "What a cluster can receive in a cycle", 1, 8192},
          {"slice_credits", &c.slice_credits,
           "Sectors of writes that may be on their way to a slice or wait before it, and four times as many reads", 1,
           65536},
          {"sm_credits", &c.sm_credits, "Sectors of an SM's writes that may wait for its cluster's link or for a slice",
           1, 65536},
          {"merge_limit", &c.merge_limit, "Equal reads of a cluster's SMs that L2 serves with one reply; 1 merges none",
           1, 64},
          {"merge_window", &c.merge_window, "The longest that a read stays open for others to join", 0, 1e6}};
}

Settings of(L2Config& c) {
  return {
      {"size", &c.size, "All slices together", 1024, 0x1p34},
      {"ways", &c.ways, "Lines in a set", 1, 256},
      {"slices_per_channel", &c.slices_per_channel, "Slices in front of each DRAM channel", 1, 16},
      {"partitions", &c.partitions, "With 2, each half keeps copies of the other's lines for its own SMs", 1, 2},
      {"latency", &c.latency, "Of a slice's pipeline", 0, longest},
      {"partition_latency", &c.partition_latency, "One way between the partitions", 1, longest},
      {"bytes_per_clock", &c.bytes_per_clock, "A slice's data port, in L2 clocks", 1, 4096},
      {"link_bytes_per_clock", &c.link_bytes_per_clock,
       "Each slice's share of its channel's link to the other partition, each way", 1, 4096},
      {"input_bytes_per_clock", &c.input_bytes_per_clock, "What a slice takes of SMs' writes, with their masks", 1,
       4096},
      {"fetch_bytes", &c.fetch_bytes, "The least that a miss reads from DRAM: 32, 64 or 128", 32, 128},
      {"mshrs", &c.mshrs, "Requests that may wait for data in a slice", 2, 8192},
      {"partial_ways", &c.partial_ways,
       "Lines of a set that may have partly written sectors; a further one has the oldest completed and written back",
       1, 256},
      {"dirty_ways", &c.dirty_ways, "Dirty lines in a set beyond which the oldest is written back, and kept", 1, 256},
      {"persisting_ways", &c.persisting_ways,
       "The most ways of a set that a program can set aside for lines that persist", 0, 255},
      {"default_persisting_ways", &c.default_persisting_ways, "Those that are set aside until it chooses", 0, 255},
      {"rewrite_clocks", &c.rewrite_clocks, "L2 clocks of a store to the bytes that the slice has just stored to", 0,
       1000},
      {"turnaround_clocks", &c.turnaround_clocks, "L2 clocks of a store to a part of a sector that follows a read", 0,
       1000},
      {"fill_clocks", &c.fill_clocks, "L2 clocks that a sector which has been fetched takes of the data port", 0, 1000},
      {"atomic_sector_clocks", &c.atomic_sector_clocks,
       "L2 clocks to change a sector, for an atomic or a store to a part of it", tiny, 1000},
      {"atomic_conflict_clocks", &c.atomic_conflict_clocks, "L2 clocks between atomics on one word", 0, 1000},
      {"atomic_real_clocks", &c.atomic_real_clocks, "Like l2.atomic_conflict_clocks, for floating-point atomics", 0,
       1000},
      {"atomic_miss_clocks", &c.atomic_miss_clocks,
       "For each sector of an atomic that has missed, when its data come and it is done again", 0, 4096},
      {"fetch_on_write", &c.fetch_on_write,
       "A partly written sector is completed from DRAM at once, not when it is read or evicted"},
      {"replacement", &c.replacement, "Which line of a set is evicted"},
      {"indexing", &c.indexing, "Which set holds a line"},
      {"bypass", &c.bypass, "Which missing reads get no line"},
      {"prefetcher", &c.prefetcher, "Which lines are fetched before they are read"}};
}

Settings of(DramConfig& c) {
  return {
      {"size", &c.size, "Device memory", 1 << 20, 0x1p40},
      {"channels", &c.channels, "Channels; each brings its own bandwidth and L2 slices", 1, 1024},
      {"bytes_per_clock", &c.bytes_per_clock, "A channel's data bus, in DRAM clocks", 1, 4096},
      {"transfers_per_clock", &c.transfers_per_clock,
       "On each pin; only for the bus width and clock that programs are told", 1, 64},
      {"banks", &c.banks, "Banks of a channel", 1, 256},
      {"pseudo_channels", &c.pseudo_channels, "Parts of a channel, each with its share of the bus and the banks", 1,
       16},
      {"bank_groups", &c.bank_groups, "Groups of banks in a pseudo-channel", 1, 64},
      {"groups_to_fill_bus", &c.groups_to_fill_bus,
       "How many times slower than its bus one group moves data (tCCD_L over tCCD_S)", 1, 16},
      {"row_bytes", &c.row_bytes, "A row of a bank; a power of two", 256, 1 << 16},
      {"queue", &c.queue, "Requests that the scheduler chooses from", 1, 1024},
      {"write_queue", &c.write_queue, "Writes that may wait; the scheduler sees the oldest", 1, 4096},
      {"write_batch", &c.write_batch, "Writes that are gathered before they interrupt reads, and the most in one batch",
       1, 4096},
      {"write_wait_ns", &c.write_wait_ns, "After so long without a read, fewer are written", 0, 1e5},
      {"latency", &c.latency, "What a read from an open row adds to an L2 hit", 1, longest},
      {"activate_ns", &c.activate_ns, "From opening a row to using it (tRCD)", 0, 1e4},
      {"precharge_ns", &c.precharge_ns, "Closing a row (tRP)", 0, 1e4},
      {"row_active_ns", &c.row_active_ns, "From opening a row to closing it (tRAS); 0 for tRC less tRP", 0, 1e4},
      {"row_cycle_ns", &c.row_cycle_ns, "Between opening two rows of a bank (tRC)", 0, 1e4},
      {"activate_interval_ns", &c.activate_interval_ns, "Between opening two rows of a channel (tRRD)", 0, 1e4},
      {"write_interval_ns", &c.write_interval_ns, "What a row that is opened for a write adds to that", 0, 1e4},
      {"group_activate_interval_ns", &c.group_activate_interval_ns, "Between opening two rows of a bank group (tRRD_L)",
       0, 1e4},
      {"four_activates_ns", &c.four_activates_ns, "A pseudo-channel opens at most four rows in this time (tFAW)", 0,
       1e4},
      {"read_data_ns", &c.read_data_ns, "From a read command to its data (CL); dram.latency includes this", 0, 1e4},
      {"write_data_ns", &c.write_data_ns, "From a write command to its data (WL)", 0, 1e4},
      {"write_to_read_ns", &c.write_to_read_ns, "From the end of a write's data to a read command (tWTR)", 0, 1e4},
      {"read_to_precharge_ns", &c.read_to_precharge_ns, "From a read command to closing the row (tRTP)", 0, 1e4},
      {"write_recovery_ns", &c.write_recovery_ns, "From the end of a write's data to closing the row (tWR)", 0, 1e4},
      {"row_idle_ns", &c.row_idle_ns, "How long an unused row stays open", 0, 1e9},
      {"turnaround_ns", &c.turnaround_ns, "The bus's pause between reads and writes", 0, 1e4},
      {"refresh_banks", &c.refresh_banks, "Banks that are refreshed together; all, if there are no more", 1, 256},
      {"refresh_ns", &c.refresh_ns, "How long a refresh blocks a bank (tRFC)", 0, 1e4},
      {"refresh_interval_ns", &c.refresh_interval_ns, "Between two refreshes of a bank (tREFI)", 100, 1e8},
      {"scheduler", &c.scheduler, "Which queued request is served"},
      {"mapping", &c.mapping, "Which slice, bank and row hold an address"}};
}

Settings of(LaunchConfig& c) {
  return {{"kernel_latency", &c.kernel_latency, "From a kernel's start to the dispatch of its first block"},
          {"profiler_latency", &c.profiler_latency, "What NVIDIA's profiler adds to that, and so does --cold-caches", 0,
           longest},
          {"block_latency", &c.block_latency, "What each block of the grid adds to that", 0, longest},
          {"device_latency", &c.device_latency, "In place of kernel_latency, for a launch from the device"},
          {"graph_latency", &c.graph_latency, "In place of kernel_latency if less, after another node of a graph"},
          {"dependent_latency", &c.dependent_latency,
           "In place of kernel_latency if less, for a programmatic dependent launch that starts early"},
          {"dispatch_latency", &c.dispatch_latency, "One way between the block scheduler and an SM", 1, longest},
          {"parameter_latency", &c.parameter_latency, "How long an SM's first read of a kernel's parameters takes", 0,
           longest},
          {"end_latency", &c.end_latency, "From a kernel's last block to its end, unless its writes take longer", 0,
           longest},
          {"block_interval", &c.block_interval, "Between the dispatch of two blocks", tiny, longest},
          {"frees_warps_early", &c.frees_warps_early,
           "A warp's slot and registers come free when it exits, not when its block ends"},
          {"stream_overlap", &c.stream_overlap,
           "Programmatic dependent launches of one stream that can be under way at once", 1, 65536},
          {"max_kernels", &c.max_kernels, "Kernels that may be resident at once", 1, 128},
          {"placement", &c.placement, "Which SM gets the next block"}};
}

Settings of(LinkConfig& c) {
  return {{"latency_ns", &c.latency_ns, "From the GPU's end of the link to the host's memory, and back", 0, 1e6},
          {"header_bytes", &c.header_bytes, "What each packet takes of the link besides its data", 0, 4096},
          {"least_bytes", &c.least_bytes, "A packet with data takes the link for at least as long as so many", 0, 4096},
          {"most_bytes", &c.most_bytes, "The data in a copy's packets, with which copy.host_gb_per_second is reached",
           128, 1 << 20}};
}

Settings of(ManagedConfig& c) {
  constexpr double second = 1e9;
  return {{"page_bytes", &c.page_bytes, "The least that faults and migrates; a power of two", 4096, 0x1p30},
          {"block_bytes", &c.block_bytes, "What is given room on the GPU and evicted as one, likewise", 4096, 0x1p30},
          {"capacity", &c.capacity, "If not 0, the most of the GPU's memory that managed memory gets", 0, 0x1p50},
          {"migration", &c.migration, "Which pages come to the GPU"},
          {"eviction", &c.eviction, "Which block leaves it when there is no room"},
          {"batch_faults", &c.batch_faults, "Faults that the driver serves at once", 1, 1 << 20},
          {"sm_faults", &c.sm_faults, "Pages for which one SM can have a fault waiting", 1, 4096},
          {"wake_ns", &c.wake_ns, "From a fault until a driver that was idle reads it", 0, second},
          {"first_ns", &c.first_ns, "The driver's work before a run's first batch of faults", 0, second},
          {"setup_ns", &c.setup_ns, "The driver's work before the GPU first gets a page of an allocation", 0, second},
          {"batch_ns", &c.batch_ns, "Its work for each batch", 0, second},
          {"fault_ns", &c.fault_ns, "For each fault in it", 0, second},
          {"block_ns", &c.block_ns, "For each block that a batch, a prefetch or an eviction changes", 0, second},
          {"page_ns", &c.page_ns,
           "For each page that it maps, unless it is a whole block's, and again if a batch takes it from the host", 0,
           second},
          {"unmap_ns", &c.unmap_ns,
           "For taking a block that has faulted, or a whole prefetch, out of the host's page tables", 0, second},
          {"host_page_ns", &c.host_page_ns, "For each 4 KiB that the host must make room for", 0, second},
          {"prefetch_ns", &c.prefetch_ns, "For each call of cudaMemPrefetchAsync", 0, second}};
}

Settings of(CopyConfig& c) {
  return {{"host_gb_per_second", &c.host_gb_per_second, "The link to the host, in each direction", tiny, 1e6},
          {"latency", &c.latency, "The fixed cost of a copy or a fill", 1, 1e9},
          {"lines_in_flight", &c.lines_in_flight, "That one copy engine can have under way", 1, 1 << 20},
          {"always_by_line", &c.always_by_line,
           "Copies pass through L2 and DRAM line by line even while no kernel runs, which is slow to simulate"},
          {"pageable_ns", &c.pageable_ns, "What pageable memory adds to the fixed cost", 0, 1e9},
          {"pageable_in_gb_per_second", &c.pageable_in_gb_per_second,
           "How fast the host moves pageable memory into the driver's staging buffer", tiny, 1e6},
          {"pageable_out_gb_per_second", &c.pageable_out_gb_per_second, "And out of it", tiny, 1e6},
          {"staging_bytes", &c.staging_bytes, "What that buffer must hold before it is passed on", 0, 0x1p40},
          {"untouched_in_ns", &c.untouched_in_ns, "The host's fault for each 4 KiB of a source that it never touched",
           0, 1e9},
          {"untouched_out_ns", &c.untouched_out_ns, "The same for a destination", 0, 1e9}};
}

Settings of(EnergyConfig& c) {
  return {
      {"fitted_to", &c.fitted_to, "The device.name of the card that these figures were fitted to"},
      {"limit_watts", &c.limit_watts, "The power above which the card would lower its clock; 0 for none", 0, 1e5},
      {"base_watts", &c.base_watts, "What the board draws at any clock", 0, 1e5},
      {"sm_watts", &c.sm_watts, "What the chip draws for each of its SMs, busy or not", 0, 1e3},
      {"channel_watts", &c.channel_watts, "What each DRAM channel draws, busy or not", 0, 1e3},
      {"core_mhz", &c.core_mhz, "The SM clock at which these figures hold", 1, 1e5},
      {"l2_mhz", &c.l2_mhz, "Likewise the clock of L2", 1, 1e5},
      {"dram_mhz", &c.dram_mhz, "Likewise the clock of DRAM", 1, 1e5},
      {"core_voltage", &c.core_voltage,
       "The SMs' voltage, as a share of that at which these figures hold; 0 to follow their clock", 0, 4},
      {"l2_voltage", &c.l2_voltage, "Likewise for L2 and the crossbar", 0, 4},
      {"dram_voltage", &c.dram_voltage, "Likewise for DRAM", 0, 4},
      {"voltage_slope", &c.voltage_slope, "By how many percent a voltage falls for each percent of its clock", 0, 4},
      {"least_voltage", &c.least_voltage, "The share below which it does not follow", tiny, 1}};
}

}  // namespace

std::vector<Setting> settings_of(GpuConfig& config) {
  Settings all;
  add(all, "device", of(config.device));
  add(all, "clock", of(config.clock));
  add(all, "sm", of(config.sm));
  for (UnitConfig& unit : config.sm.units) add(all, "sm.units." + unit.name, of(unit));
  add(all, "shared", of(config.shared));
  add(all, "tma", of(config.tma));
  add(all, "l1", of(config.l1));
  add(all, "icache", of(config.icache));
  add(all, "constant", of(config.constant));
  add(all, "tlb", of(config.tlb));
  add(all, "xbar", of(config.xbar));
  add(all, "l2", of(config.l2));
  add(all, "dram", of(config.dram));
  add(all, "launch", of(config.launch));
  add(all, "copy", of(config.copy));
  add(all, "link", of(config.link));
  add(all, "managed", of(config.managed));
  add(all, "energy", of(config.energy));
  add(all, "lower",
      {{"optimize", &config.lower.optimize, "Imitate the assembler's optimizations; results are the same"}});
  all.push_back(
      {"seed", &config.seed, "Moves what is arbitrary: the phase of DRAM refresh, and where pages lie", 0, UINT32_MAX});
  return all;
}

}  // namespace warpsight::config
