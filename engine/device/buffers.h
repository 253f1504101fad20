#pragma once

#include <map>
#include <span>
#include <string>
#include <unordered_set>

#include "engine/device/library.h"
#include "engine/device/recorder.h"

namespace warpsight::device {

/// Allocates device memory, and keeps the timing model's and the log's lists of buffers in step with it.
class Buffers {
 public:
  Buffers(exec::DeviceMemory& memory, timing::Gpu& gpu, Recorder& recorder)
      : memory_(memory), gpu_(gpu), recorder_(recorder) {}

  /// 0 if it does not fit. A buffer without a name takes that of the first kernel parameter that points into it.
  Address allocate(Bytes bytes, exec::MemoryKind kind, std::string name = "", Bytes alignment = 1);
  void free(Address address);

  /// Names the buffers that a launch is given.
  void note_arguments(const LoadedKernel& kernel, std::span<const std::byte> parameters, int process);

  /// Announces those that the executor has made by itself, such as modules' variables and the heap.
  void announce_new();
  /// For a log that has just been opened.
  void log_all();

 private:
  void announce(const exec::Allocation& allocation);
  void log(const exec::Allocation& allocation);

  exec::DeviceMemory& memory_;
  timing::Gpu& gpu_;
  Recorder& recorder_;
  std::unordered_set<BufferId> announced_, unnamed_;
  std::map<std::string, unsigned> name_uses_;
};

}  // namespace warpsight::device
