#pragma once

#include <string>
#include <utility>
#include <vector>

namespace warpsight::log {

/// A log's resolved configuration in its own order, as keys such as "l2.size" and their values, with no quotes.
std::vector<std::pair<std::string, std::string>> settings_of(const std::string& configuration);

}  // namespace warpsight::log
