#pragma once

#include "engine/check/history/global_history.h"
#include "engine/check/values/undefined_bytes.h"

namespace warpsight::check {

class BlockCheck;

/// A copy, a fill or a free that a later launch may yet race with.
struct Transfer {
  std::string what;  ///< "copy in stream 2"
  Stamp stamp;
  std::vector<Span> written, read;  ///< Sorted.
};

/// A look at a flag by an atomic, which takes effect only at the window's edge.
struct LateLook {
  BlockCheck* block = nullptr;
  u32 generation = 0;  ///< Of the BlockCheck.
  unsigned warp = 0;
  Address address = 0;
  bool acquires = false;
  u32 far_fences = 0;
};

/// What the checks of all launches share. Unless Options::spans_blocks, blocks only read it.
struct DeviceCheck {
  Options options;
  exec::Machine* machine = nullptr;
  GlobalHistory history;
  UndefinedBytes undefined{exec::device_base};
  WorkOrder order;
  std::vector<std::shared_ptr<const Transfer>> transfers;
  u64 transfers_added = 0;
  bool has_release = false;  ///< Some kernel has.
  std::vector<LateLook> late_looks;
};

}  // namespace warpsight::check
