#pragma once

#include "engine/trace/recorder.h"

namespace warpsight::trace {

/// Reads the blocks that follow the header of a kernel file in text. Throws as `recorder` does.
void read_body(LineReader& lines, Recorder& recorder);

}  // namespace warpsight::trace
