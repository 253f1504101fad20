#pragma once

#include "engine/sweep/sweep_file.h"

namespace warpsight::sweep {

/// Lists a sweep's points that are done, in its output folder.
inline constexpr const char* index_file = "points.json";

/// The logs that it names, by benchmark. Throws InputError.
Words finished_logs(const Path& folder);

}  // namespace warpsight::sweep
