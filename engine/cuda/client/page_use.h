#pragma once

#include <map>
#include <vector>

#include "engine/cuda/protocol.h"

// Which of its pages this process has used, as its own page table shows. That needs no handler for signals, and so
// works for system calls and under a debugger too.

namespace warpsight::cuda::client {

/// Watches the units of `protocol::host_use_bytes` that hold managed memory, or once did.
class ManagedUse {
 public:
  /// Returns false if the system does not show the page table.
  bool watch(Address address, Bytes bytes);
  /// Those that have been used since the last call.
  std::vector<exec::Span> take_used();

 private:
  bool has_faulted_lately();

  std::map<Address, Address> watched_;  ///< Begin to end. None touches another.
  long faults_ = -1;
};

/// Whether this is a large stretch of pageable memory that the system has yet to give pages to.
bool is_untouched(Address address, Bytes bytes);

}  // namespace warpsight::cuda::client
