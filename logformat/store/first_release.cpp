#include "logformat/store/first_release.h"

#include <algorithm>
#include <cstdlib>

#include "logformat/schema/settings.h"

namespace warpsight::log {

void add_missing_peaks(RunInfo& run) {
  using Setting = std::pair<std::string, std::string>;
  constexpr std::string_view prefix = "sm.units.", suffix = ".opcodes";
  const std::vector<Setting> settings = settings_of(run.configuration);
  const auto number = [&](const std::string& key) {
    const auto found = std::ranges::find(settings, key, &Setting::first);
    return found != settings.end() ? static_cast<std::uint32_t>(std::strtoul(found->second.c_str(), nullptr, 10)) : 0;
  };
  // Its interval is 0 if the chip has no such unit.
  const auto unit_with = [&](const std::string& opcode, std::uint32_t flops) -> FlopUnit {
    for (const auto& [key, opcodes] : settings) {
      if (!key.starts_with(prefix) || !key.ends_with(suffix) || opcodes.find('"' + opcode + '"') == std::string::npos)
        continue;
      const std::string unit = key.substr(0, key.size() - suffix.size());
      return {unit.substr(std::min(prefix.size(), unit.size())), flops, number(unit + ".interval")};
    }
    return {.interval = 0};
  };

  ChipInfo& chip = run.chip;
  for (const FlopUnit& unit : {unit_with("FFMA", 2 * 32), unit_with("DFMA", 2 * 32), unit_with("HFMA2", 4 * 32)}) {
    if (unit.interval > 0 && std::ranges::count(chip.flop_units, unit.name, &FlopUnit::name) == 0)
      chip.flop_units.push_back(unit);
  }
  const FlopUnit warpgroups = unit_with("HGMMA", 2 * 16 * 8 * 16);
  if (warpgroups.interval == 0 || number("device.architecture") / 10 != 9) return;
  const double peak = static_cast<double>(warpgroups.flops) * chip.sms * chip.schedulers_per_sm / warpgroups.interval;
  chip.peak_tensor_flops_per_cycle = std::max(chip.peak_tensor_flops_per_cycle, peak);
}

}  // namespace warpsight::log
