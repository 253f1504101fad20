#pragma once

#include "engine/exec/code/op.h"

namespace warpsight::exec {

/// A handler that does the same as `handler` with this host's vector instructions, or else `handler` itself.
Handler vectorized(Handler handler);

}  // namespace warpsight::exec
