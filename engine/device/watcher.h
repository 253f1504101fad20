#pragma once

#include <string>
#include <string_view>

#include "engine/device/operation.h"

namespace warpsight::device {

/// Follows a Device's work, as checkpoints and captures do. It changes no result.
class Watcher {
 public:
  using Operation = Device::Operation;

  /// See Device::note_call.
  virtual void called(const HostCall& /*call*/) {}
  /// The host has queued an operation. `launch` is null unless that is a PTX kernel's.
  virtual void queued(OperationId /*id*/, const Operation& /*operation*/, const PtxLaunch* /*launch*/) {}

  // These are also called for the work that kernels queue.

  /// A launch, or a copy that takes time, is about to start.
  virtual void starting(OperationId /*id*/, const Operation& /*operation*/) {}
  /// A copy or a mark is about to take effect.
  virtual void acting(OperationId /*id*/, const Operation& /*operation*/) {}
  /// Any operation is about to be done.
  virtual void ending(OperationId /*id*/, const Operation& /*operation*/) {}

  /// Kernels are about to go on.
  virtual void stepping() {}
  /// The host is about to go on, and to print what kernels have.
  virtual void waking_host(std::string& /*output*/) {}
  /// The host is about to read or write this device memory by itself.
  virtual void opening(const exec::Rows& /*memory*/) {}
  /// It has done with one such.
  virtual void closing() {}
  /// A running kernel waits for a host that makes no calls.
  virtual void talking_with_host() {}
  /// An operation is about to start, and none is under way.
  virtual void resting() {}

  /// The run is to stop. True lets it go on for now, and the question comes again.
  virtual bool puts_off_stop() { return false; }
  /// In place of any work while the Device is replaying.
  virtual void catch_up() {}

 protected:
  ~Watcher() = default;
};

}  // namespace warpsight::device
