#pragma once

#include <string>
#include <string_view>

#include "engine/sweep/sweep_file.h"
#include "support/fingerprint.h"

// Short texts that change when what they stand for does. They are compared only with those of the same build.

namespace warpsight::sweep {

/// Of a file's contents, or of every file under a folder.
std::string fingerprint_of_files(const Path& path);

/// Of a file's contents however large it is, so that a copy has the same.
std::string fingerprint_of_contents(const Path& file);

/// Of its command, its environment, and every file that it is known to read. Throws InputError if it cannot be run.
std::string fingerprint_of(const Benchmark& benchmark);

}  // namespace warpsight::sweep
