#include "logformat/analysis/cost/hardware.h"

#include <algorithm>
#include <charconv>
#include <iomanip>
#include <sstream>

#include "logformat/schema/settings.h"

namespace warpsight::log {
namespace {

double number_in(const std::map<std::string, std::string>& settings, const std::string& key, double otherwise) {
  if (const auto found = settings.find(key); found != settings.end())
    std::from_chars(found->second.data(), found->second.data() + found->second.size(), otherwise);
  return otherwise;
}

}  // namespace

Hardware::Hardware(const RunInfo& run) {
  constexpr double sector = 32;
  const auto listed = settings_of(run.configuration);
  const std::map<std::string, std::string> settings{listed.begin(), listed.end()};
  const auto number = [&](const std::string& key, double otherwise) { return number_in(settings, key, otherwise); };
  const ChipInfo& chip = run.chip;
  sms = std::max(chip.sms, 1U);
  schedulers = std::max(chip.schedulers_per_sm, 1U);
  warps_per_sm = std::max(chip.warps_per_sm, 1U);
  blocks_per_sm = number("sm.max_blocks", 32);
  read_units(settings);

  shared_latency = number("shared.latency", 23);
  conflict_latency = number("shared.conflict_latency", 2);
  constant_latency = number("constant.latency", 28);
  replay_latency = number("constant.replay_interval", 11);
  const double far_share = chip.l2_partitions > 1 ? 0.5 : 0;
  l1_latency = number("l1.latency", 32);
  l2_latency =
      2 * number("xbar.latency", 100) + number("l2.latency", 48) + far_share * number("l2.partition_latency", 92);
  dram_latency = number("dram.latency", 280);
  barrier_latency = number("sm.barrier_latency", 14);
  barrier_interval = number("sm.barrier_interval", 2);
  dispatch_latency = number("launch.dispatch_latency", 145);
  parameter_latency = number("launch.parameter_latency", 200);
  end_latency = number("launch.end_latency", 750);
  block_interval = number("launch.block_interval", 1.19);

  lookups = number("l1.lookups_per_cycle", 4);
  sm_read_sectors = number("xbar.sm_read_bytes", 128) / sector;
  sm_write_sectors = number("xbar.sm_write_bytes", 32) / sector;
  const double clusters = std::max(chip.clusters, 1U);
  l2_requests = std::max(chip.l2_slices, 1U) * number("clock.l2_mhz", 1705) / number("clock.core_mhz", 1980);
  l2_read_sectors =
      std::min(l2_requests * number("l2.bytes_per_clock", 64), clusters * number("xbar.cluster_read_bytes", 637)) /
      sector;
  l2_write_sectors = l2_requests * number("l2.input_bytes_per_clock", 32) / sector;
  far_sectors = l2_requests * number("l2.link_bytes_per_clock", 15.7) / sector;
  if (chip.core_hz > 0 && chip.dram_peak_bytes_per_second > 0)
    dram_bytes = chip.dram_peak_bytes_per_second / chip.core_hz;
}

void Hardware::read_units(const std::map<std::string, std::string>& settings) {
  constexpr std::string_view prefix = "sm.units.", suffix = ".opcodes";
  for (const auto& [key, list] : settings) {
    if (!key.starts_with(prefix) || !key.ends_with(suffix)) continue;
    const std::string stem = key.substr(0, key.size() - suffix.size());
    std::istringstream items{list};
    char separator = 0;
    for (std::string opcode; items >> separator >> std::quoted(opcode);) by_opcode_[opcode] = units.size();
    units.push_back({stem.substr(prefix.size()), units.size(), number_in(settings, stem + ".latency", 4),
                     number_in(settings, stem + ".interval", 1),
                     1 + number_in(settings, stem + ".extra_issue_cycles", 0),
                     number_in(settings, stem + ".shared_interval", 0) != 0});
  }
  for (Unit& unit : units) {
    const auto pipe = settings.find(std::string{prefix} + unit.name + ".pipe");
    if (pipe == settings.end() || pipe->second.empty()) continue;
    if (const auto owner = std::ranges::find(units, pipe->second, &Unit::name); owner != units.end())
      unit.pipe = static_cast<std::size_t>(owner - units.begin());
  }
}

const Hardware::Unit& Hardware::unit_of(std::string_view opcode) const {
  while (true) {
    if (const auto found = by_opcode_.find(opcode); found != by_opcode_.end()) return units[found->second];
    const std::size_t dot = opcode.rfind('.');
    if (dot == std::string_view::npos) return units.front();
    opcode = opcode.substr(0, dot);
  }
}

}  // namespace warpsight::log
