#pragma once

#include <string>

#include "engine/trace/recorder.h"

// Accel-Sim's .tracez: a text header, a zstd dictionary, each warp's lines in chunks of zstd, and an index of those.
// Its numbers are little-endian. An InputError names the file and the byte at fault.

namespace warpsight::trace {

bool is_tracez(const std::string& path);
Header read_tracez_header(const std::string& path, const config::GpuConfig& gpu);
/// Holds one chunk's window and one block's part of the index at a time.
void read_tracez_body(const std::string& path, Recorder& recorder);

}  // namespace warpsight::trace
