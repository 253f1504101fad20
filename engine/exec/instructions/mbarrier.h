#pragma once

#include "engine/exec/memory/access.h"

namespace warpsight::exec {

/// Arranges for `signal` to reach the mbarrier at `address` when the timing model has finished the current instruction,
/// or at once in a run with no timing. `window` is Shared or Generic. Unless its data `has_moved`, it is to be run
/// again at the edge.
void signal_when_done(const Op& op, Context& context, unsigned lane, Address address, Window window, Signal signal,
                      bool has_moved);

/// The signal reaches its mbarrier, which is in `block`.
void deliver(Block& block, const Signal& signal);

/// `st.async` and `red.async`, which signal an mbarrier.
void decode_async_store(Decoder& decoder);
/// `cp.async.mbarrier.arrive`.
void decode_arrival_of_copies(Decoder& decoder);

}  // namespace warpsight::exec
