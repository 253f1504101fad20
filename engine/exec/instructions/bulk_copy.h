#pragma once

#include "engine/exec/code/decoder.h"

namespace warpsight::exec {

/// What follows `cp.async.bulk` or `cp.reduce.async.bulk`.
void decode_bulk_copy(Decoder& decoder, bool reduces);

}  // namespace warpsight::exec
