#pragma once

#include <map>

#include "engine/check/checker.h"
#include "engine/system/buffers.h"
#include "engine/system/clock.h"
#include "engine/system/code/module_library.h"
#include "engine/system/recorder.h"

// Not `system`, which would hide the C library's function from a program that uses the namespace warpsight.
namespace warpsight::sys {

struct SystemOptions {
  timing::GpuOptions gpu;
  bool strict = false;            ///< An access beyond a buffer is a fault, even where a card would hide it.
  std::map<int, int> attributes;  ///< What cudaDeviceGetAttribute answers in a kernel.
  check::Options checks;
};

/// The state of one simulated GPU: its memory, code, timing model, clock and log. It knows nothing of streams, so
/// whatever its clock is given starts at once.
class System {
 public:
  /// Throws InputError if the configuration cannot be built.
  explicit System(config::GpuConfig config, const SystemOptions& options = {});

  const config::GpuConfig& config() const { return config_; }
  /// Whether launches are to run as under the profiler, which empties the caches and starts each one by itself.
  bool has_cold_caches() const { return cold_caches_; }
  /// Computes what instructions do.
  exec::Machine& machine() { return machine_; }
  /// Decides when they do it.
  timing::Gpu& gpu() { return gpu_; }
  const timing::Gpu& gpu() const { return gpu_; }
  exec::DeviceMemory& memory() { return machine_.memory(); }
  Buffers& buffers() { return buffers_; }
  ModuleLibrary& modules() { return modules_; }
  Clock& clock() { return clock_; }
  const Clock& clock() const { return clock_; }
  Recorder& recorder() { return recorder_; }
  check::Checker& checker() { return checker_; }
  const check::Checker& checker() const { return checker_; }

  Moment now() const { return clock_.now(); }

  /// Call it before any time has passed, if at all. `run.chip` and `run.configuration` are filled in here.
  void open_log(const std::string& path, log::RunInfo run, const log::WriterOptions& options);
  /// Frees a module, with its variables. None of its kernels may be queued or running.
  void unload(const exec::Module& module);

  /// What a program that makes its calls again does not bring back, but for memory and the log. The GPU must be at
  /// rest.
  void serialize(Archive& archive) { archive(machine_, gpu_, recorder_, clock_, modules_, checker_); }

 private:
  config::GpuConfig config_;
  bool cold_caches_;
  check::Checker checker_;
  exec::Machine machine_;
  timing::Gpu gpu_;
  Recorder recorder_{config_, gpu_};
  Clock clock_{config_, machine_, gpu_, cold_caches_};
  ModuleLibrary modules_{config_, machine_};
  Buffers buffers_{machine_.memory(), gpu_, recorder_};
};

}  // namespace warpsight::sys
