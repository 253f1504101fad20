#pragma once

#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "engine/config/gpu_config.h"

namespace warpsight::config {

/// One key of a GPU file, bound to the field that it sets.
struct Setting {
  using Field = std::variant<std::uint32_t*, Bytes*, double*, bool*, std::string*, Choice*, std::vector<std::string>*,
                             std::vector<Bytes>*>;

  std::string key;
  Field field;
  std::string_view description;
  double least = 0;  ///< For numbers and sizes.
  double most = 1e9;
};

/// Every setting of `config`, with those of its execution units.
std::vector<Setting> settings_of(GpuConfig& config);

}  // namespace warpsight::config
