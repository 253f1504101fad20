#pragma once

#include "engine/device/device.h"

// The Device's own record of queued work.

namespace warpsight::device {

struct Device::Kernel {
  /// What it has asked of the device runtime.
  struct Family {
    struct Tail {
      exec::DeviceCall call;
      KernelId id = 0;
    };

    std::size_t unfinished = 0;
    std::deque<Tail> tails;  ///< Each starts when the grid and all else that it launched have ended.
    std::map<std::pair<std::uint64_t, std::uint64_t>, OperationId> streams;  ///< The last, by handle and block.
    std::map<std::uint64_t, OperationId> events;
  };

  KernelId id = 0;
  const KernelCode* code = nullptr;
  std::shared_ptr<isa::Grid> grid;
  LoadCode load;
  exec::Launch* launch = nullptr;  ///< The same grid, if it can run without timing.
  bool timed = true;
  std::optional<int> priority;
  bool executed = false;                 ///< Untimed, and only its time is left to pass.
  std::optional<timing::KernelEnd> end;  ///< Of its own grid.
  std::unique_ptr<Family> family;
};

struct Device::Operation {
  std::optional<Kernel> kernel;
  std::optional<Transfer> transfer;
  Action action;
  OperationId parent = 0;
  StreamId stream = 0;
  Cycle start = 0;
  bool abandoned = false;
};

}  // namespace warpsight::device
