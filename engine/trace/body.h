#pragma once

#include <functional>

#include "engine/trace/code.h"
#include "engine/trace/recording.h"

namespace warpsight::trace {

/// Called a few times a second while a long file is read. If it returns false, the reading is given up.
using KeepReading = std::function<bool()>;

/// Checks and records everything after a kernel file's header. Returns false if it was given up. Throws InputError.
bool read_body(LineReader& lines, const Header& header, const config::GpuConfig& gpu, TracedCode& code,
               Recording& recording, const KeepReading& keep_reading);

}  // namespace warpsight::trace
