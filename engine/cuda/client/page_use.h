#pragma once

#include <optional>
#include <vector>

#include "engine/cuda/protocol.h"

// Which of its pages this process has used, as its own page table shows. That needs no handler for signals, and so
// works for system calls and under a debugger too.

namespace warpsight::cuda::client {

/// Whether the process has had a page fault since the last call. If not, it has used no page anew.
bool has_faulted_lately();

/// For managed memory: from now on, none of it counts as used. Its data stay.
void forget_use(Address address, Bytes bytes);
/// The parts that have been used since then, in whole `protocol::host_use_bytes`. Nothing if the system does not say.
std::optional<std::vector<exec::Span>> used_parts(Address address, Bytes bytes);

/// Whether this is a large stretch of pageable memory that the system has yet to give pages to.
bool is_untouched(Address address, Bytes bytes);

}  // namespace warpsight::cuda::client
