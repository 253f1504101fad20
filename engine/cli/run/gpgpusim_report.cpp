#include "engine/cli/run/gpgpusim_report.h"

#include <fmt/core.h>

#include <cstdio>

namespace warpsight::cli {
namespace {

using ReportCounts = std::map<std::string, std::uint64_t>;

std::uint64_t count_in(const ReportCounts& counts, const std::string& metric) {
  const auto found = counts.find(metric);
  return found == counts.end() ? 0 : found->second;
}

double rate_of(std::uint64_t part, std::uint64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

/// One kind of access to one cache, in sectors.
struct AccessKind {
  const char* name;
  std::uint64_t accesses, hits;
};

std::string total_lines(std::string_view indent, std::string_view cache, std::initializer_list<AccessKind> kinds) {
  std::uint64_t accesses = 0, misses = 0;
  for (const AccessKind& kind : kinds) {
    accesses += kind.accesses;
    misses += kind.accesses - kind.hits;
  }
  return fmt::format(
      "{0}{1}_total_cache_accesses = {2}\n{0}{1}_total_cache_misses = {3}\n"
      "{0}{1}_total_cache_miss_rate = {4:.4f}\n",
      indent, cache, accesses, misses, rate_of(misses, accesses));
}

/// Our hits include those on a pending fill, and our misses those of a sector. Scripts add the outcomes up.
std::string breakdown_lines(std::string_view table, std::initializer_list<AccessKind> kinds) {
  std::string outcomes, totals;
  for (const AccessKind& kind : kinds) {
    const std::string row = fmt::format("\t{}_stats_breakdown[{}]", table, kind.name);
    outcomes += fmt::format("{0}[HIT] = {1}\n{0}[HIT_RESERVED] = 0\n{0}[MISS] = {2}\n{0}[SECTOR_MISS] = 0\n", row,
                            kind.hits, kind.accesses - kind.hits);
    totals += fmt::format("{}[TOTAL_ACCESS] = {}\n", row, kind.accesses);
  }
  return outcomes + totals;
}

/// At once, to keep its place among what the program prints.
void print_now(const std::string& text) {
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
}

}  // namespace

GpgpusimReport::GpgpusimReport(sys::System& system, device::Supervisor& console, bool has_checkpoints)
    : gpu_(system.config()), console_(console), keeps_lines_(has_checkpoints) {
  for (const log::MetricInfo& metric : system.gpu().schema().metrics) {
    metric_of_column_.insert(metric_of_column_.end(), std::max<std::size_t>(metric.categories.size(), 1), metric.name);
  }
  system.recorder().observe(*this);
}

void GpgpusimReport::counted(const log::Sample& sample) {
  for (const log::KernelCounts& kernel : sample.kernels) {
    if (kernel.kernel == log::none) continue;
    for (std::size_t column = 0; column < kernel.columns.size(); ++column) {
      if (kernel.columns[column] == 0) continue;
      total_[metric_of_column_[column]] += kernel.columns[column];
      running_[KernelId{kernel.kernel}][metric_of_column_[column]] += kernel.columns[column];
    }
  }
}

void GpgpusimReport::kernel_ended(const sys::StartedLaunch& launch, Moment end) {
  Cycle from = launch.start;
  for (auto overlapped = busy_.lower_bound(launch.start); overlapped != busy_.end();
       overlapped = busy_.erase(overlapped)) {
    from = std::min(from, overlapped->second);
    busy_cycles_ -= overlapped->first - overlapped->second;
  }
  busy_[end] = from;
  busy_cycles_ += end - from;

  console_.make_way();
  const std::string lines = fmt::format("kernel_name = {} \nkernel_launch_uid = {} \nkernel_stream_id = {}\n",
                                        launch.code->mangled_name, launch.id + 1, launch.stream) +
                            speed_lines(running_[launch.id], end - launch.start) + cache_lines() + host_lines();
  print_now(lines);
  if (keeps_lines_) printed_ += lines;
  running_.erase(launch.id);
}

void GpgpusimReport::serialize(Archive& archive) {
  archive(running_, total_, busy_, busy_cycles_, printed_);
  if (archive.loading()) print_now(printed_);
}

std::string GpgpusimReport::speed_lines(const Counts& kernel, Cycle cycles) const {
  const auto occupancy = [&](const Counts& counts) {
    return 100 * rate_of(count_in(counts, "sm.warp_states"), count_in(counts, "sm.active_cycles") * gpu_.sm.max_warps);
  };
  const auto l2_gb_per_second = [&](const Counts& counts, Cycle in_cycles) {
    const std::uint64_t sectors = count_in(counts, "l2.read_sectors") + count_in(counts, "l2.write_sectors") +
                                  count_in(counts, "l2.atomic_sectors");
    return rate_of(sectors * config::sector_bytes, in_cycles) * gpu_.core_hz() / 1e9;
  };
  const std::uint64_t own = count_in(kernel, "sm.thread_instructions"),
                      all = count_in(total_, "sm.thread_instructions");
  return fmt::format(
      "gpu_sim_cycle = {}\ngpu_sim_insn = {}\ngpu_ipc = {:12.4f}\n"
      "gpu_tot_sim_cycle = {}\ngpu_tot_sim_insn = {}\ngpu_tot_ipc = {:12.4f}\ngpu_tot_issued_cta = {}\n"
      "gpu_occupancy = {:.4f}% \ngpu_tot_occupancy = {:.4f}% \n"
      "L2_BW  = {:12.4f} GB/Sec\nL2_BW_total  = {:12.4f} GB/Sec\n",
      cycles, own, rate_of(own, cycles), busy_cycles_, all, rate_of(all, busy_cycles_),
      count_in(total_, "sm.blocks_started"), occupancy(kernel), occupancy(total_), l2_gb_per_second(kernel, cycles),
      l2_gb_per_second(total_, busy_cycles_));
}

std::string GpgpusimReport::cache_lines() const {
  const auto total = [&](const char* metric) { return count_in(total_, metric); };
  const AccessKind loads{"GLOBAL_ACC_R", total("l1.load_sectors"), total("l1.load_hits")};
  const AccessKind stores{"GLOBAL_ACC_W", total("l1.store_sectors"), total("l1.store_hits")};
  const AccessKind local_loads{"LOCAL_ACC_R", total("l1.local_load_sectors"), total("l1.local_load_hits")};
  const AccessKind local_stores{"LOCAL_ACC_W", total("l1.local_store_sectors"), total("l1.local_store_hits")};
  const AccessKind constants{"CONST_ACC_R", total("const.accesses"), total("const.hits")};
  const AccessKind textures{"TEXTURE_ACC_R", total("tex.sectors"), total("tex.hits")};
  const AccessKind l2_reads{"GLOBAL_ACC_R", total("l2.read_sectors"), total("l2.read_hits")};
  const AccessKind l2_writes{"GLOBAL_ACC_W", total("l2.write_sectors"), total("l2.write_hits")};
  return "\n========= Core cache stats =========\nL1D_cache:\n" +
         total_lines("\t", "L1D", {loads, stores, local_loads, local_stores}) + "L1C_cache:\n" +
         total_lines("\t", "L1C", {constants}) + "L1T_cache:\n" + total_lines("\t", "L1T", {textures}) +
         "\nTotal_core_cache_stats:\n" +
         breakdown_lines("Total_core_cache", {loads, local_loads, constants, textures, stores, local_stores}) +
         fmt::format(
             "\ngpgpu_n_tot_thrd_icount = {}\ngpgpu_n_tot_w_icount = {}\ngpgpu_n_shmem_bkconflict = {}\n"
             "total dram reads = {}\ntotal dram writes = {}\n",
             total("sm.thread_instructions"), total("sm.warp_instructions"), total("shared.bank_conflicts"),
             total("dram.read_bytes") / config::sector_bytes, total("dram.write_bytes") / config::sector_bytes) +
         "\n========= L2 cache stats =========\n" + total_lines("", "L2", {l2_reads, l2_writes}) +
         "L2_total_cache_breakdown:\n" + breakdown_lines("L2_cache", {l2_reads, l2_writes});
}

std::string GpgpusimReport::host_lines() const {
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - started_).count();
  const auto whole = static_cast<std::uint64_t>(seconds);
  const double cycles_per_second = static_cast<double>(busy_cycles_) / seconds;
  return fmt::format(
      "\ngpgpu_simulation_time = {} days, {} hrs, {} min, {} sec ({} sec)\ngpgpu_simulation_rate = {:.0f} (inst/sec)\n"
      "gpgpu_simulation_rate = {:.0f} (cycle/sec)\ngpgpu_silicon_slowdown = {:.0f}x\n",
      whole / 86400, whole / 3600 % 24, whole / 60 % 60, whole % 60, whole,
      static_cast<double>(count_in(total_, "sm.thread_instructions")) / seconds, cycles_per_second,
      gpu_.core_hz() / cycles_per_second);
}

void GpgpusimReport::print_exit(log::Status status) const {
  if (status == log::Status::Limited)
    print_now("GPGPU-Sim: ** break due to reaching the maximum cycles (or instructions) **\n");
  print_now("GPGPU-Sim: *** exit detected ***\n");
}

}  // namespace warpsight::cli
