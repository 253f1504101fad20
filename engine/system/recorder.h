#pragma once

#include <optional>
#include <set>
#include <string>
#include <unordered_map>

#include "engine/config/gpu_config.h"
#include "engine/exec/fault.h"
#include "engine/system/observer.h"
#include "engine/system/provenance.h"
#include "engine/timing/gpu.h"
#include "logformat/store/writer.h"

namespace warpsight::sys {

/// The text of a file of Python that a range names; empty for any other file. Throws InputError.
std::string read_calling_file(const std::string& path);

/// Passes samples and events on to the log and to the observer. A run may lack either, and its callers need not know.
/// Events are stamped with the GPU's present cycle.
class Recorder final : private timing::SampleSink {
 public:
  Recorder(const config::GpuConfig& config, timing::Gpu& gpu);

  void open(const std::string& path, const log::RunInfo& run, const log::WriterOptions& options);
  /// In place of `open`: goes on with a log from where Writer::checkpoint gave `mark`.
  void reopen(const std::string& path, std::string_view mark, const log::HostInfo& host,
              const log::WriterOptions& options);
  /// Lets live readers see what has been recorded, if they have waited long enough.
  void commit_if_due();
  void close(log::Status status);
  /// Null if there is no log, or not yet.
  log::Writer* writer() { return writer_ ? &*writer_ : nullptr; }
  /// From now on a sample also ends with each kernel.
  void observe(RunObserver& observer) { observer_ = &observer; }

  void add_stream(StreamId stream);
  /// Adding an `id` again renames its buffer.
  void add_buffer(BufferId id, std::string name, DeviceAddress address, ByteCount bytes, bool incidental = false);
  /// Fills in `range.id` and `range.parent`.
  std::shared_ptr<const OpenRange> add_range(std::shared_ptr<const OpenRange> parent, log::RangeInfo range);
  /// Gives the text of a range's file, which is then not looked for. It may be empty.
  void provide_calling_file(const std::string& path, std::string_view text);
  /// For a copy that has just ended.
  void add_copy(const timing::Copy& copy, Moment start, std::uint32_t range = log::none);
  /// Of those that are Unrepeatable, only the first is kept.
  void add_message(log::Message::Kind kind, const std::string& text);
  /// A check's. If it is not new, only its count has changed.
  void add_report(const log::Message& report, bool is_new);
  bool is_repeatable() const { return repeatable_; }
  /// The state of each resident warp and of the queues.
  void add_snapshot();
  void add_fault(const exec::Fault& fault);

  void start_kernel(const StartedLaunch& launch, const isa::Grid& grid);
  void end_kernel(const StartedLaunch& launch, const timing::KernelEnd& end, log::KernelEnd::Ending ending);
  /// Call it before `code` is destroyed.
  void forget(const KernelCode& code) { programs_.erase(&code); }

  void serialize(Archive& archive);

 private:
  struct LoggedProgram {
    std::uint32_t number = 0;
    std::optional<double> tensor_peak;  ///< From its first timed launch on: a skipped trace has no instructions.
  };

  Cycles interval() const override;
  void record(const log::Sample& sample, std::span<const log::BlockRecord> blocks) override;
  void clock_changed(const log::ClockChange& change) override;
  LoggedProgram& logged_program(const KernelCode& code);
  void add_calling_file(const std::string& path);

  const config::GpuConfig& config_;
  timing::Gpu& gpu_;
  std::optional<log::Writer> writer_;
  RunObserver* observer_ = nullptr;
  bool repeatable_ = true;
  std::uint32_t ranges_ = 0;
  std::set<std::string> calling_files_;
  std::unordered_map<const KernelCode*, LoggedProgram*> programs_;
  /// A module that is loaded again shares the program, and so the counters, that it had before.
  std::unordered_map<std::size_t, LoggedProgram> programs_by_contents_;
};

}  // namespace warpsight::sys
