#pragma once

#include <string>

#include "logformat/analysis/diff.h"

// What `warpsight diff` prints.

namespace warpsight::log {

std::string comparison_text(const Comparison& comparison);
std::string comparison_json(const Comparison& comparison);

}  // namespace warpsight::log
