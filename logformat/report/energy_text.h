#pragma once

#include <string>
#include <vector>

#include "logformat/analysis/work.h"

// Sentences on energy, for `stats` and the end of a run. Each is empty if there is nothing to say.

namespace warpsight::log {

/// The energy, mean power and energy-delay product of the kernel time.
std::string energy_sentence(const Reader& reader, const Work& work);
/// Which kernels draw more than the card allows.
std::string power_limit_sentence(const Reader& reader, const std::vector<KernelRow>& rows);

}  // namespace warpsight::log
