#pragma once

#include "engine/exec/code/op.h"

namespace warpsight::exec {

/// A handler that does the same as `handler` with this host's vector instructions, or else `handler` itself.
Handler vectorized(Handler handler);
/// Its part for matrix products, on a host that has at least AVX2.
Handler vectorized_product(Handler handler);

}  // namespace warpsight::exec
