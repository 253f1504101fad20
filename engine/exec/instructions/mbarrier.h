#pragma once

#include "engine/exec/memory/access.h"

namespace warpsight::exec {

/// `bytes` of an asynchronous transfer have reached `block`, whose mbarrier at `offset` counts them.
void complete_transaction(Block& block, u32 offset, u32 bytes);

/// An mbarrier's place. `window` is Shared or Generic.
Place locate_mbarrier(const Op& op, Context& context, unsigned lane, Address address, Window window);

/// `st.async` and `red.async`, which signal an mbarrier.
void decode_async_store(Decoder& decoder);
/// `cp.async.mbarrier.arrive`.
void decode_arrival_of_copies(Decoder& decoder);

}  // namespace warpsight::exec
