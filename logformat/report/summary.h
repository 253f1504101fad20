#pragma once

#include <string>

namespace warpsight::log {

/// A few lines on a closed log, each ending in a newline: its kernel time, the costliest kernels with their main
/// rates, and the top findings.
std::string closing_summary(const std::string& path);

}  // namespace warpsight::log
