#pragma once

#include <map>
#include <vector>

#include "logformat/analysis/cost/hardware.h"
#include "logformat/schema/layout.h"

namespace warpsight::log {

/// What one instruction asked of the chip, in all launches of its kernel.
struct Demand {
  enum class Space : std::uint8_t { None, Shared, Constant, Global, Local, Copy };

  bool is(std::string_view prefix) const { return info->opcode.starts_with(prefix); }
  bool is_atomic() const { return is("ATOM") || is("RED.") || is("REDG") || info->opcode == "RED"; }
  bool is_product() const { return info->opcode.find("MMA") < info->opcode.find('.'); }
  bool is_double() const { return is("D") && !is("DEPBAR") && !is_product(); }
  bool converts_double() const { return is("F2F") && info->opcode.find("64") != std::string::npos; }
  bool leaves_sm() const { return space >= Space::Global; }
  bool loads_global() const { return space == Space::Global && !is_atomic() && !is("ST") && !is("SUST"); }
  /// Warp-cycles, for the cycles that the instruction and its result take when nothing competes with it.
  double calm_time(const Hardware& hardware) const;
  /// From its issue to its result, likewise.
  double calm_latency(const Hardware& hardware) const;

  std::uint32_t index = 0;
  const InstructionInfo* info = nullptr;
  const Hardware::Unit* unit = nullptr;
  Space space = Space::None;

  double issues = 0;
  double lanes = 0;  ///< Active ones, in the mean.
  double pipe_cycles = 0;

  /// In warp-cycles. The wait for a result counts for the instruction that gives it.
  double time = 0;
  double steady_time = 0;   ///< The part that no other warp causes: its issue, fixed latencies and branches.
  double startup_time = 0;  ///< The wait for code and parameters.
  double copy_wait = 0;     ///< For asynchronous copies, or whatever else an `mbarrier` stands for.
  double exposed = 0;       ///< How many whole latencies of its own were waited for.
  double weight = 1;        ///< More if other warps sit idle while it runs.
  bool is_serial = false;   ///< Most of its block does.

  double requests = 0, sectors = 0, ideal_sectors = 0, lookups = 0;
  double passes = 0, conflicts = 0;  ///< Of the banks, or of the constant cache. The former exclude the latter.
  double l2_reads = 0, l2_writes = 0, far_sectors = 0;  ///< Sectors.
  double dram_bytes = 0;
  double atomic_cycles = 0;
  double hot_cycles = 0;  ///< At the busiest slice or channel, if that is far busier than the others.
  double page_faults = 0, host_bytes = 0;
};

/// How a kernel's work lay on the chip, in all its launches.
struct Spread {
  double launches = 0, blocks = 0;
  double block_warps = 1, block_threads = 1;
  double blocks_per_sm = 1;
  double cycles = 0;         ///< In which it had blocks on the chip, or writes under way.
  double active_cycles = 0;  ///< Of those, the ones with blocks.
  double sms = 1;            ///< That held a block, in the mean over the latter.
  double warps = 1;          ///< Resident ones, likewise.

  double launched_warps() const { return blocks * block_warps / launches; }
  /// That a launch could have resident at once.
  double room(const Hardware& hardware) const;
};

/// How often warps entered the code around an instruction, if that is a loop: the least that any near it ran.
double entries_near(const std::vector<Demand>& demands, std::size_t place);

/// In the order of the program. `total` is the sum of all counts.
std::vector<Demand> read_demands(const Layout& layout, const ProgramInfo& program,
                                 const std::map<std::uint32_t, Counts>& instructions, CountsView total,
                                 const Spread& spread, const Hardware& hardware);

}  // namespace warpsight::log
