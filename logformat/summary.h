#pragma once

#include <string>

namespace warpsight::log {

/// A few lines on a closed log, each ending in a newline: the costliest kernels with their main rates, and the top
/// findings. Empty if no kernel was timed.
std::string closing_summary(const std::string& path);

}  // namespace warpsight::log
