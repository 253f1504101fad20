#pragma once

#include <map>

#include "engine/checkpoint/journal.h"
#include "engine/system/system.h"

namespace warpsight::checkpoint {

/// Journals what kernels do to managed, pinned and registered memory, which the host reads with no call. It copies each
/// such allocation as a kernel first uses it, and compares later.
class HostView final : public exec::TouchWatcher {
 public:
  HostView(sys::System& system, JournalWriter& journal);

  void touched(const exec::Allocation& allocation) override;
  /// Call it before kernels go on.
  void prepare();
  /// Call it before anything but a kernel uses memory.
  void publish();

 private:
  struct Copy {
    exec::Span span;
    std::map<Address, std::string> chunks;  ///< The others are all zeros.
  };

  void take_copy(Copy& copy);
  void add_patches(Copy& copy);
  void drop_freed();

  sys::System& system_;
  exec::DeviceMemory& memory_;
  JournalWriter& journal_;
  std::map<BufferId, Copy> copies_;
  bool published_ = false;  ///< Since then no kernel has gone on, but others may have written.
};

/// For an Entry::Kind::Patch.
void apply_patch(exec::DeviceMemory& memory, Address address, std::string_view patch);

}  // namespace warpsight::checkpoint
