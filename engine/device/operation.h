#pragma once

#include <map>
#include <utility>

#include "engine/device/device.h"

// The Device's own record of queued work.

namespace warpsight::device {

struct Device::QueuedLaunch {
  /// The operations that its threads have queued through the device runtime.
  struct ChildWork {
    struct TailCall {
      exec::DeviceCall call;
      KernelId id{};
    };

    std::size_t unfinished = 0;
    std::deque<TailCall> tails;  ///< Each starts when the grid and all else that it launched have ended.
    /// The last operation in each of their streams, by the stream's handle and, for a block's own stream, its block.
    std::map<std::pair<std::uint64_t, std::uint64_t>, OperationId> streams;
    std::map<std::uint64_t, OperationId> events;  ///< The operation that each event follows, by its handle.
  };

  KernelId id{};
  const sys::KernelCode* code = nullptr;
  std::shared_ptr<isa::Grid> grid;
  LoadCode load;
  exec::Launch* executable = nullptr;  ///< The same grid, if it has results and so can run without timing.
  bool profiled = true, follows_in_graph = false;
  std::optional<int> priority;
  std::optional<LaunchMode> mode;  ///< Once its turn has come.
  sys::Likeness likeness;
  std::optional<timing::KernelEnd> grid_end;  ///< Its children and prerequisites may still run after that.
  std::unique_ptr<ChildWork> children;
};

struct Device::Operation {
  std::optional<QueuedLaunch> launch;
  std::optional<Transfer> transfer;
  Action action;
  OperationId parent = no_operation;
  std::uint64_t host_number = 0;  ///< Counts the host's operations from 1; 0 if a kernel queued it.
  StreamId stream{};
  Moment start{};
  double steady_start = 0;  ///< See Gpu::steady_now.
  sys::Provenance provenance;
  bool abandoned = false;  ///< After a fault in its process: it ends without effect.

  timing::Copy as_copy(OperationId id) const {
    return {timing::CopyId{id}, stream,           transfer->direction, transfer->destination,
            transfer->bytes,    transfer->source, transfer->host};
  }
};

}  // namespace warpsight::device
