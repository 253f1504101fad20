#pragma once

#include <string>

#include "engine/config/gpu_config.h"
#include "engine/isa/grid.h"
#include "engine/trace/line_reader.h"

namespace warpsight::trace {

/// The `-key = value` lines that a kernel file begins with.
struct Header {
  std::string name;  ///< Mangled.
  isa::LaunchShape shape;
  std::uint64_t stream = 0;  ///< The program's handle.
  unsigned architecture = 0;
  unsigned version = 0;
  bool has_line_numbers = false;
  Address shared_base = 0, local_base = 0;  ///< Of the generic windows; 0 if unknown.
  bool in_first_block = false;              ///< It was ended by `#BEGIN_TB`, and not by a comment.
};

/// Reads through the first line that starts with `#`. Throws InputError, also if a block would not fit on `gpu`.
Header read_header(LineReader& lines, const config::GpuConfig& gpu);

}  // namespace warpsight::trace
