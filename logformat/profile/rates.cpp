#include "logformat/profile/rates.h"

namespace warpsight::log {
namespace {

constexpr double sector_bytes = 32;

}  // namespace

std::span<const SampledRate> sampled_rates() {
  using enum RateSource::Form;
  static const std::vector<SampledRate> rates{
      {.name = "sm.ipc",
       .unit = "instructions/cycle",
       .description = "Warp instructions that an SM issues in a cycle",
       .counters = {"sm.warp_instructions"},
       .measured_counter = "sm.warp_instructions",
       .counter_unit = "instructions",
       .sources = {{"sm__inst_executed_realtime.sum"},
                   {"sm__inst_executed.sum"},
                   {"smsp__inst_executed.sum"},
                   {"sm__inst_executed_realtime.avg.pct_of_peak_sustained_elapsed", PercentOfPeak},
                   {"sm__inst_executed_realtime.avg.per_cycle_active", PerActiveSmCycle}},
       .peak = &Card::sub_cores,
       .divisor = &Card::sms},
      {.name = "dram.read_bytes",
       .description = "Read from DRAM",
       .counters = {"dram.read_bytes"},
       .measured_counter = "dram.read_bytes",
       .counter_unit = "bytes",
       .sources = {{"dram__bytes_read.sum"},
                   {"dram__sectors_read.sum", Count, sector_bytes},
                   {"dram__read_throughput.avg.pct_of_peak_sustained_elapsed", PercentOfPeak},
                   {"dramc__read_throughput.avg.pct_of_peak_sustained_elapsed", PercentOfPeak}},
       .peak = &Card::dram_bytes},
      {.name = "dram.write_bytes",
       .description = "Written to DRAM",
       .counters = {"dram.write_bytes"},
       .measured_counter = "dram.write_bytes",
       .counter_unit = "bytes",
       .sources = {{"dram__bytes_write.sum"},
                   {"dram__sectors_write.sum", Count, sector_bytes},
                   {"dram__write_throughput.avg.pct_of_peak_sustained_elapsed", PercentOfPeak},
                   {"dramc__write_throughput.avg.pct_of_peak_sustained_elapsed", PercentOfPeak}},
       .peak = &Card::dram_bytes},
      {.name = "l2.traffic",
       .unit = "sectors/cycle",
       .description = "Sectors that SMs read, store or update in a cycle",
       .counters = {"l2.read_sectors", "l2.write_sectors", "l2.atomic_sectors"},
       .measured_counter = "l2.sm_sectors",
       .counter_unit = "sectors",
       .sources = {{"lts__t_sectors_srcunit_tex.sum"},
                   {"lts__t_sector_throughput_srcunit_tex.avg.pct_of_peak_sustained_elapsed", PercentOfPeak}},
       .peak = &Card::l2_sectors},
      {.name = "l2.total_traffic",
       .unit = "sectors/cycle",
       .description = "Sectors that the slices handle in a cycle: also for code, and for the other partition",
       .counters = {"l2.read_sectors", "l2.write_sectors", "l2.atomic_sectors", "l2.fetch_sectors", "l2.far_sectors"},
       .measured_counter = "l2.all_sectors",
       .counter_unit = "sectors",
       .sources = {{"lts__t_sectors.sum"}},
       .peak = &Card::l2_sectors},
      {.name = "sm.tensor_use",
       .unit = "share",
       .description = "The share of the time for which an SM's tensor cores multiply",
       .counters = {"sm.tensor_active_cycles"},
       .measured_counter = "sm.tensor_active_cycles",
       .counter_unit = "cycles",
       .sources = {{"sm__pipe_tensor_cycles_active_realtime.avg.pct_of_peak_sustained_elapsed", PercentOfPeak},
                   {"sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed", PercentOfPeak}},
       .peak = &Card::sub_cores,
       .divisor = &Card::sub_cores}};
  return rates;
}

}  // namespace warpsight::log
