#pragma once

namespace warpsight::sweep {

/// Lists a sweep's points that are done, in its output folder, for `view` and `plot`.
inline constexpr const char* index_file = "points.json";

}  // namespace warpsight::sweep
