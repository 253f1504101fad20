#pragma once

#include <string>
#include <vector>

namespace warpsight::log {

/// Whether `path` starts as GPGPU-Sim's visualizer log does, gzipped or not.
bool is_aerialvision_log(const std::string& path);

/// Writes such a log as one of ours, with the PTX, its sources and gpgpu_inst_stats.txt if they lie beside it.
/// Returns warnings, which the new log holds too. Throws InputError, and then leaves `log_path` as it was.
std::vector<std::string> import_aerialvision(const std::string& path, const std::string& log_path);

}  // namespace warpsight::log
