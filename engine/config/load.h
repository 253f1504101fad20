#pragma once

#include <string>
#include <vector>

#include "engine/config/gpgpusim/report.h"
#include "engine/config/gpu_config.h"

namespace warpsight::config {

inline constexpr const char* default_preset = "h100";
inline constexpr Bytes max_file_bytes = 1_MiB;

/// Resolves presets, TOML files and GPGPU-Sim's files, later ones overriding earlier ones, and then `KEY=VALUE`
/// overrides. What no source sets comes from the default preset. Throws InputError, naming the place, for anything that
/// cannot work.
GpuConfig load(const std::vector<std::string>& sources = {}, const std::vector<std::string>& overrides = {},
               ImportReport* report = nullptr);

std::vector<std::string> preset_names();

/// Every setting, as a GPU file that loads to the same configuration.
std::string to_toml(const GpuConfig& config);

/// A JSON object with the headline figures, and under "settings" the same settings, nested as in TOML.
std::string to_json(const GpuConfig& config);

}  // namespace warpsight::config
