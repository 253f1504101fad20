#pragma once

#include "engine/exec/code/decoder.h"

namespace warpsight::exec {

struct AsyncCopy {
  Pointer to, from;
  u32 bytes = 0;
  Ref source_bytes = 0;  ///< The rest is filled with zeros.
  Ref reads = always;
};

/// `bytes` is AsyncCopy::bytes, and lets vector/ tell the sizes apart.
template <unsigned bytes>
void copy_to_shared(const Op& op, Context& context, LaneMask lanes);

}  // namespace warpsight::exec
