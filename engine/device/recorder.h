#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "engine/config/gpu_config.h"
#include "engine/device/kernel_code.h"
#include "engine/device/observer.h"
#include "engine/timing/gpu.h"
#include "logformat/store/writer.h"

namespace warpsight::device {

/// The log's view of a chip.
log::ChipInfo chip_info(const config::GpuConfig& config);

/// Feeds the log, if the run has one.
class Recorder final : public timing::SampleSink {
 public:
  void open(const std::string& path, const log::RunInfo& run, const log::Schema& schema,
            const log::WriterOptions& options);

  /// Null if there is no log, or not yet.
  log::Writer* writer() { return writer_ ? &*writer_ : nullptr; }

  void start_kernel(KernelId id, StreamId stream, KernelId parent, const KernelCode& code, const isa::Grid& grid,
                    const config::GpuConfig& config, bool timed, Cycle now);

  /// Before `code` is destroyed.
  void forget(const KernelCode& code) { programs_.erase(&code); }

  Cycles interval() const override;
  void record(const log::Sample& sample, std::span<const log::BlockRecord> blocks) override;

  Observer* observer = nullptr;

 private:
  struct Recorded {
    std::uint32_t program = 0;
    std::optional<double> tensor_peak;  ///< From its first timed launch on: an untimed trace has no instructions.
  };

  std::optional<log::Writer> writer_;
  std::unordered_map<const KernelCode*, Recorded> programs_;
  /// A module that is loaded again shares the program, and so the counters, that it had before.
  std::unordered_map<std::size_t, std::uint32_t> programs_by_contents_;
};

}  // namespace warpsight::device
