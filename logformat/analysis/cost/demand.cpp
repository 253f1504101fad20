#include "logformat/analysis/cost/demand.h"

#include <algorithm>
#include <cmath>

namespace warpsight::log {
namespace {

double or_zero(double numerator, double denominator) { return denominator > 0 ? numerator / denominator : 0; }

/// Looks each name up once, since a program may have tens of thousands of instructions.
class CountReader {
 public:
  explicit CountReader(const Layout& layout) : layout_(layout) {}

  double sum(CountsView counts, const char* metric) {
    const auto [known, is_new] = numbers_.try_emplace(metric);
    if (is_new) known->second = layout_.find_metric(metric);
    return layout_.sum(counts, known->second);
  }

  double states(CountsView counts, std::initializer_list<const char*> names) {
    double time = 0;
    for (const char* name : names) {
      const auto [known, is_new] = numbers_.try_emplace(name);
      if (is_new) known->second = layout_.find_column("sm.warp_states", name);
      if (known->second != none) time += static_cast<double>(counts[known->second]);
    }
    return time;
  }

 private:
  const Layout& layout_;
  std::map<const char*, std::uint32_t> numbers_;
};

void read_accesses(Demand& demand, CountsView counts, CountReader& read) {
  using Space = Demand::Space;
  const double global = read.sum(counts, "l1.load_sectors") + read.sum(counts, "l1.store_sectors");
  const double local = read.sum(counts, "l1.local_load_sectors") + read.sum(counts, "l1.local_store_sectors");
  const double atomic = read.sum(counts, "l2.atomic_sectors"), shared = read.sum(counts, "shared.accesses");
  const double bulk = read.sum(counts, "l1.bulk_load_sectors") + read.sum(counts, "l1.bulk_store_sectors");
  const double constant = read.sum(counts, "const.accesses");
  demand.l2_reads = std::max(read.sum(counts, "l2.read_sectors") + read.sum(counts, "l2.merged_sectors"),
                             read.sum(counts, "l1.load_sectors") - read.sum(counts, "l1.load_hits"));
  demand.l2_writes = read.sum(counts, "l2.write_sectors") + atomic;
  demand.far_sectors = read.sum(counts, "l2.read_sectors") - read.sum(counts, "l2.read_hits") + demand.l2_writes;
  demand.dram_bytes = read.sum(counts, "dram.read_bytes") + read.sum(counts, "dram.write_bytes");
  demand.atomic_cycles = read.sum(counts, "l2.atomic_cycles");
  demand.page_faults = read.sum(counts, "memory.page_faults");
  demand.host_bytes = read.sum(counts, "link.read_bytes") + read.sum(counts, "link.write_bytes");
  demand.space = bulk > 0 || demand.is("LDGSTS")                               ? Space::Copy
                 : local > 0 || demand.is("STL")                               ? Space::Local
                 : global + atomic > 0 || demand.is("TEX") || demand.is("TLD") ? Space::Global
                 : shared > 0                                                  ? Space::Shared
                 : constant > 0                                                ? Space::Constant
                                                                               : Space::None;
  if (demand.space == Space::Shared) {
    const std::string& opcode = demand.info->opcode;
    const bool widest = opcode.ends_with(".128") || opcode.ends_with(".4");
    demand.requests = shared;
    demand.passes = shared * (widest ? 3 : opcode.ends_with(".64") ? 1.5 : 1);  // Lanes that pair up halve them.
    demand.conflicts = read.sum(counts, "shared.bank_conflicts");
  } else if (demand.space == Space::Constant) {
    demand.requests = demand.passes = std::min(constant, demand.issues);
    demand.conflicts = constant - demand.passes;
  } else if (demand.leaves_sm()) {
    demand.requests =
        global > 0 ? read.sum(counts, "l1.load_requests") + read.sum(counts, "l1.store_requests") : demand.issues;
    demand.sectors = std::max(global + local + atomic + bulk, demand.l2_reads);
    demand.ideal_sectors = global > 0 ? read.sum(counts, "l1.ideal_sectors")
                           : bulk > 0 ? bulk
                                      : std::min(demand.sectors, demand.issues * std::ceil(demand.lanes / 8));
    demand.passes = std::max(demand.requests, demand.ideal_sectors / 4);
    demand.lookups = demand.passes + read.sum(counts, "l1.extra_lookups");
    demand.conflicts = read.sum(counts, "l1.bank_conflicts");
  } else if (demand.unit->uses_queue) {
    demand.passes = demand.issues;
  }
}

/// Time in which other warps of the block could only wait for an instruction.
struct Idling {
  double own = 0, at_barrier = 0, lone = 0;
};

/// Neighbours that ran equally often are judged together, as a warp waits at one for the result of another.
void weigh_idling(std::vector<Demand>& demands, const std::vector<Idling>& idling, const Spread& spread,
                  const Hardware& hardware) {
  constexpr double many_idle = 2.5, mostly_alone = 0.6;
  double entries = spread.blocks;  // Into code that a warp runs alone.
  std::vector<std::pair<std::size_t, double>> alone;
  for (std::size_t first = 0, end = 0; first < demands.size(); first = end) {
    Idling run;
    for (; end < demands.size() && demands[end].issues == demands[first].issues; ++end)
      run = {run.own + idling[end].own, run.at_barrier + idling[end].at_barrier, run.lone + idling[end].lone};
    const double idle = or_zero(run.at_barrier, run.own), lone = or_zero(run.lone, run.own);
    if (lone >= mostly_alone) entries = std::min(entries, entries_near(demands, first));
    for (std::size_t index = first; index < end; ++index) {
      demands[index].weight = std::max(idle, 1.0);
      demands[index].is_serial = idle >= many_idle || lone >= mostly_alone;
      if (lone >= mostly_alone) alone.emplace_back(index, lone);
    }
  }
  // If only a few blocks run it, the places of all the others lie idle too.
  const double held_up = std::max(spread.block_warps, or_zero(spread.room(hardware) * spread.launches, entries));
  for (const auto& [index, share] : alone) demands[index].weight = std::max(demands[index].weight, share * held_up);
}

}  // namespace

double entries_near(const std::vector<Demand>& demands, std::size_t place) {
  constexpr std::size_t near = 6;
  double entries = HUGE_VAL;
  for (std::size_t other = place - std::min(place, near); other < std::min(place + near, demands.size()); ++other) {
    if (demands[other].issues > 0) entries = std::min(entries, demands[other].issues);
  }
  return entries;
}

double Spread::room(const Hardware& hardware) const {
  return std::min(launched_warps(), hardware.sms * blocks_per_sm * block_warps);
}

double Demand::calm_latency(const Hardware& hardware) const {
  const double extra = or_zero(conflicts, requests);
  if (space == Space::Shared) return hardware.shared_latency + extra * hardware.conflict_latency;
  if (space == Space::Constant) return hardware.constant_latency + extra * hardware.replay_latency;
  if (!leaves_sm()) return unit->latency;
  const double from_l2 = is_atomic() ? 1 : std::min(or_zero(l2_reads, sectors), 1.0);
  const double from_dram = std::min(or_zero(dram_bytes / 32, sectors), from_l2);
  return hardware.l1_latency + extra + from_l2 * (hardware.l2_latency + or_zero(lookups, requests)) +
         from_dram * hardware.dram_latency;
}

double Demand::calm_time(const Hardware& hardware) const {
  return steady_time + startup_time + copy_wait + exposed * calm_latency(hardware);
}

std::vector<Demand> read_demands(const Layout& layout, const ProgramInfo& program,
                                 const std::map<std::uint32_t, Counts>& instructions, CountsView total,
                                 const Spread& spread, const Hardware& hardware) {
  CountReader read{layout};
  const double mean_latency = or_zero(read.sum(total, "mem.load_cycles"), read.sum(total, "mem.load_latency"));
  // The wait for a `wgmma` counts as one at a barrier, though no warp is idle in it.
  const bool has_products = read.sum(total, "shared.product_bytes") > 0;
  std::vector<Demand> demands;
  std::vector<Idling> idling;
  for (const auto& [index, counts] : instructions) {
    Demand demand{.index = index, .info = &program.instructions[index]};
    demand.unit = &hardware.unit_of(demand.info->opcode);
    demand.issues = read.sum(counts, "sm.warp_instructions");
    demand.lanes = or_zero(read.sum(counts, "sm.thread_instructions"), demand.issues);
    demand.pipe_cycles = std::max(demand.issues * demand.unit->interval, read.sum(counts, "sm.tensor_active_cycles"));
    read_accesses(demand, counts, read);

    const double all = read.sum(counts, "sm.warp_states"), caused = read.sum(counts, "sm.stalls_caused");
    const double at_barrier = has_products ? 0 : read.states(counts, {"barrier"});
    demand.steady_time = read.states(counts, {"selected", "wait", "branch_resolving", "sleeping", "membar"}) +
                         (has_products ? read.states(counts, {"barrier", "gmma", "dispatch_stall"}) : 0);
    demand.startup_time = read.states(counts, {"no_instruction", "constant_miss"});
    demand.time = all - at_barrier - read.states(counts, {"long_scoreboard", "short_scoreboard"}) + caused;
    if (demand.is("BAR") && !has_products) {  // Even warps that come together pass it one by one.
      const double passing =
          demand.issues * (hardware.barrier_latency + hardware.barrier_interval * spread.block_warps / 2);
      demand.steady_time += passing;
      demand.time += passing;
    }
    // A warp that waits for a group of copies already stands at the next instruction.
    const bool follows_wait = !demands.empty() && demands.back().is("DEPBAR");
    Demand& waiter = follows_wait ? demands.back() : demand;
    waiter.copy_wait =
        follows_wait ? read.states(counts, {"long_scoreboard"}) : read.sum(counts, "shared.mbarrier_wait_cycles");
    waiter.time += waiter.copy_wait;

    const double own_latency = or_zero(read.sum(counts, "mem.load_cycles"), demand.requests);
    const double seen = own_latency > 0 ? own_latency : demand.loads_global() ? mean_latency : 0;
    demand.exposed = std::min(or_zero(caused, std::max(seen, demand.calm_latency(hardware))), demand.issues);
    demands.push_back(demand);
    const bool is_barrier = demand.is("BAR") || demand.is("UCGABAR") || demand.is("ACQBULK");
    idling.push_back({all - at_barrier, is_barrier ? 0 : at_barrier, read.sum(counts, "sm.lone_cycles")});
  }
  if (!has_products) weigh_idling(demands, idling, spread, hardware);
  return demands;
}

}  // namespace warpsight::log
