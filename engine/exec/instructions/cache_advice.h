#pragma once

#include "engine/exec/code/decoder.h"

namespace warpsight::exec {

/// Takes `.L2::cache_hint`, and has the timing model told of the policy, which is the last operand. Returns whether
/// there is one. Call it before the access is emitted, which may overwrite that operand.
bool take_policy(Decoder& d);

}  // namespace warpsight::exec
