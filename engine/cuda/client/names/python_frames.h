#pragma once

#include "engine/cuda/client/names/ranges.h"

// Asks the start-up hook which layers and which line of Python the calling thread is in.

namespace warpsight::cuda::client {

/// Brings the thread's `layers` and `caller` up to date, unless it is in an operator, which has them already. Python
/// takes its own lock for that, so the caller must hold none of ours.
void look_at_python();

/// Pushes `range` within the layers, and at the line, that Python is in. Returns its depth.
int push_from_here(const void* domain, NamedRange range);

/// Names it after the layer and the operator that the thread is in.
void name_new_tensor(Address address, Bytes bytes);

}  // namespace warpsight::cuda::client
