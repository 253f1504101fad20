#pragma once

#include <set>
#include <string>

#include "engine/sweep/sweep_file.h"

// What a benchmark reads, and how a point gets it without being able to change it.

namespace warpsight::sweep {

/// Its program, with what that is known to read. Throws InputError if it cannot be run.
std::set<Path> inputs_of_target(const Benchmark& benchmark);

/// Lines for a shell in a point's folder, which copy the benchmark's `files` there.
std::string lines_to_copy_files(const Benchmark& benchmark);
/// Likewise: each copy that the run left as it was becomes a link, so only points that are running take up room.
std::string lines_to_drop_copies(const Benchmark& benchmark);

}  // namespace warpsight::sweep
