#pragma once

#include <functional>
#include <string>
#include <vector>

#include "logformat/reader.h"

// A card's PM samples as a log, so that whatever draws or compares logs can lay them over a simulation.

namespace warpsight::log {

/// Whether `path` is named like the profiler's table.
bool is_profile(const std::string& path);

/// Gives the simulation of what was measured, or null.
using SimulatedLog = std::function<Reader*()>;

/// Writes the sampled launches one after another. `simulated` is asked only if the profile leaves out the kernel
/// or the GPU. Throws InputError, and then leaves `log_path` as it was.
void import_profile(const std::string& path, const std::string& log_path, const SimulatedLog& simulated = {});

/// Whether a log came from `import_profile`.
bool is_measured(const Catalog& catalog);
/// The metrics that draw what such a log has sampled.
std::vector<std::string> measured_rates(const Layout& layout);

}  // namespace warpsight::log
