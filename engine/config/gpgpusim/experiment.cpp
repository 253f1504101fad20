// GPGPU-Sim's options that decide what experiment is run. Each is honoured, or named with what comes nearest.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/config/gpgpusim/importer.h"
#include "engine/config/gpgpusim/values.h"

namespace warpsight::config::gpgpusim {
namespace {

struct Unmodelled {
  const char* name;
  const char* nearest;
};

/// These count when they are not 0.
constexpr Unmodelled changing_the_result[] = {
    {"gpgpu_perfect_mem",
     "memory takes its usual time; nearest is --set l2.size=4GiB --set xbar.latency=1 --set l2.latency=0 --set "
     "dram.latency=1"},
    {"l2_ideal", "L2 can miss; nearest is --set l2.size=4GiB --set dram.latency=1"},
    {"gpgpu_cache:dl2_texture_only", "L2 holds all data; nearest is --set l2.bypass=always"},
    {"gpgpu_max_cta", "all blocks run; use --max-instructions, --max-cycles or --max-kernels"},
    {"gpgpu_max_completed_cta", "all blocks run; use --max-instructions, --max-cycles or --max-kernels"},
    {"checkpoint_option", "no checkpoint is written; --max-kernels ends a run early"},
    {"resume_option", "the run starts at its beginning; --kernels times only later launches"},
    {"dram_elimnate_rw_turnaround", "the bus pauses between reads and writes; use --set dram.turnaround_ns=0"},
    {"dvfs_enabled", "clocks are fixed; use --set clock.core_mhz"}};

/// The same, but GPGPU-Sim's own files set them, so they say nothing of what a user is after.
constexpr Unmodelled in_stock_files[] = {
    {"gpgpu_perfect_inst_const_cache", "icache.size and constant.size come nearest"},
    {"gpgpu_simple_dram_model", "dram.activate_ns and dram.precharge_ns can be 0"},
    {"gpgpu_ptx_convert_to_ptxplus", "PTX is always lowered, unless lower.optimize=false"},
    {"power_simulation_enabled", "energy is always counted, by the costs under [energy] and not AccelWattch's"}};

}  // namespace

void Importer::describe_experiment(ImportReport& report) const {
  const auto value_of = [&](const char* name) { return integer_or(name, 0); };
  const auto as_written = [&](const char* name) { return fmt::format("-{} {}", get(name).name, get(name).value); };
  const auto honour = [&](const char* name, const std::string& option, std::string_view difference) {
    report.notes.push_back(fmt::format("{} stands for `run {}`{}", as_written(name), option, difference));
  };
  RunOptions& run = report.run;
  if ((run.max_cycles = static_cast<std::uint64_t>(value_of("gpgpu_max_cycle"))) != 0)
    honour("gpgpu_max_cycle", fmt::format("--max-cycles {}", run.max_cycles), ", which counts the time of copies too");
  if ((run.max_instructions = static_cast<std::uint64_t>(std::ceil(value_of("gpgpu_max_insn") / warp_size))) != 0) {
    honour("gpgpu_max_insn", fmt::format("--max-instructions {}", run.max_instructions),
           ", which counts a warp as 32 threads");
  }
  if ((run.functional = value_of("gpgpu_ptx_sim_mode") != 0)) honour("gpgpu_ptx_sim_mode", "--functional", "");
  if ((run.cold_caches = value_of("gpgpu_flush_l2_cache") != 0))
    honour("gpgpu_flush_l2_cache", "--cold-caches", ", which empties every cache before each launch");

  if (integer_or("gpgpu_perf_sim_memcpy", 1) == 0) {
    if (run.cold_caches) {
      honour("gpgpu_perf_sim_memcpy", "--cold-caches", " too");
    } else {
      report.warnings.push_back(as_written("gpgpu_perf_sim_memcpy") +
                                " has no effect: copies leave their data in L2; nearest is --cold-caches");
    }
  }
  if (integer_or("gpgpu_flush_l1_cache", 1) == 0)
    report.warnings.push_back(as_written("gpgpu_flush_l1_cache") + " has no effect: each launch starts with L1 empty");
  if (integer_or("gpgpu_concurrent_kernel_sm", 1) == 0) {
    report.notes.push_back(as_written("gpgpu_concurrent_kernel_sm") +
                           " has no effect: kernels that run at once may share an SM; nearest is launch.max_kernels=1");
  }
  for (const Unmodelled& option : changing_the_result) {
    if (value_of(option.name) != 0)
      report.warnings.push_back(fmt::format("{} has no effect: {}", as_written(option.name), option.nearest));
  }
  for (const Unmodelled& option : in_stock_files) {
    if (value_of(option.name) != 0)
      report.notes.push_back(fmt::format("{} has no effect: {}", as_written(option.name), option.nearest));
  }
  if (value_of("gpgpu_max_insn_issue_per_warp") > 1) {
    report.notes.push_back(as_written("gpgpu_max_insn_issue_per_warp") +
                           " has no effect: each of sm.schedulers issues one instruction a cycle");
  }
}

bool describes_the_experiment(std::string_view name) {
  for (const std::string_view honoured :
       {"gpgpu_max_cycle", "gpgpu_max_insn", "gpgpu_ptx_sim_mode", "gpgpu_flush_l2_cache", "gpgpu_flush_l1_cache",
        "gpgpu_perf_sim_memcpy", "gpgpu_max_insn_issue_per_warp", "gpgpu_concurrent_kernel_sm"}) {
    if (name == honoured) return true;
  }
  const auto is_it = [&](const Unmodelled& option) { return name == option.name; };
  return std::ranges::any_of(changing_the_result, is_it) || std::ranges::any_of(in_stock_files, is_it);
}

}  // namespace warpsight::config::gpgpusim
