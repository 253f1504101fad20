#pragma once

#include "engine/base/units.h"
#include "engine/device/kernel_code.h"

namespace warpsight::device {

/// Follows the counts of a run, whether or not it has a log.
class Observer {
 public:
  virtual void counted(const log::Sample& sample) = 0;
  /// For a timed kernel, once all that it has counted so far was passed to `counted`.
  virtual void kernel_ended(KernelId id, StreamId stream, const KernelCode& code, Cycle start, Cycle end) = 0;

 protected:
  ~Observer() = default;
};

}  // namespace warpsight::device
