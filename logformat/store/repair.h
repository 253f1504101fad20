#pragma once

#include <string>

namespace warpsight::log {

/// Rewrites a crashed log as an ordinary HDF5 file with all that was committed, and replaces it only when that has
/// succeeded. Returns false if the log needs no repair. Throws InputError if it is live or damaged.
bool repair(const std::string& path);

}  // namespace warpsight::log
