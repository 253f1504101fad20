#pragma once

#include <map>
#include <string>

#include "engine/timing/energy/prices.h"

namespace warpsight::timing {

/// Gives a box of the memory chart what its events cost in a second, if they are among the usual components.
inline void add_power(const config::GpuConfig& config, log::MemoryPart& part) {
  const std::map<std::string, std::string> joules{
      {"SMs",
       "energy.joules.active + energy.joules.issue + energy.joules.registers + energy.joules.units + "
       "energy.joules.tensor"},
      {"L1", "energy.joules.l1"},
      {"Shared", "energy.joules.shared"},
      {"L2", "energy.joules.l2"},
      {"DRAM", "energy.joules.dram"}};
  const std::string mark = energy_mark(config);
  if (const auto found = joules.find(part.name); found != joules.end())
    part.figures.push_back({mark.empty() ? "power" : "power (" + mark + ')', '(' + found->second + ") / seconds", "W"});
}

}  // namespace warpsight::timing
