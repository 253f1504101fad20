#pragma once

#include <string>
#include <vector>

#include "engine/api/metrics.h"
#include "engine/config/gpu_config.h"

namespace warpsight::timing {

/// Energy is counted in whole units of this many joules, so that no sum depends on where samples end.
inline constexpr double joules_in_unit = 1e-14;

/// What each count and each moment costs at a GPU's own clocks and voltages.
struct Prices {
  struct Cost {
    std::uint32_t component = 0;
    std::uint64_t units = 0;
  };

  /// For the counters that `metrics` has so far. Throws InputError if the GPU file prices any other.
  Prices(const config::GpuConfig& config, const MetricRegistry& metrics);

  std::vector<std::string> components;
  std::vector<Cost> of_column;  ///< Of the schema.
  std::vector<Cost> of_cycle;   ///< Of the full clock.
};

/// "no fit" unless the costs were fitted to the card that `config` describes.
std::string energy_mark(const config::GpuConfig& config);

}  // namespace warpsight::timing
