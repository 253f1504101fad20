#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "logformat/schema/catalog.h"
#include "logformat/schema/layout.h"

namespace warpsight::log {

struct WriterOptions {
  std::uint64_t sample_interval = 256;
  std::uint64_t budget_bytes = std::uint64_t{2} << 30;
  std::optional<double> host_seconds;  ///< For a copy of a log: stored in place of the time since it was made.
  std::function<void(const std::string&)> warn;  ///< Is told what Writer::warn is.
};

/// "spmv.h5" for the target "dir/spmv.cu", or "spmv-2.h5" and so on if that is taken.
std::string default_log_path(const std::string& target);

/// `check_output` for a log, which must not be live either. Writer checks this too.
void check_replaceable(const std::string& path, const std::vector<std::string>& inputs = {});

/// Throws InputError unless a Writer can go on with this log from `mark`.
void check_resumable(const std::string& path, std::string_view mark);

/// Is told what a writer is given, as it happens.
class WriterObserver {
 public:
  virtual void on_kernel(const KernelInfo& kernel) = 0;
  virtual void on_sample(CountsView counts, std::uint64_t cycles, double slowness) = 0;

 protected:
  ~WriterObserver() = default;
};

/// Writes one run's log, from one thread. Whatever was committed survives a crash.
///
/// A failed write (a full disk, a file-size limit) throws std::runtime_error, naming the log. After that every call
/// does nothing, which keeps what was committed readable.
class Writer {
 public:
  /// Replaces an old log at `path`. Throws InputError if it may not, or if the file cannot be made.
  Writer(const std::string& path, const RunInfo& run, const Schema& schema, const WriterOptions& options = {});
  /// Goes on with the log at `path` from where `checkpoint` gave `mark`; what came after that is dropped. The file
  /// stays as it is unless this succeeds. Of the options, only `warn` counts.
  Writer(const std::string& path, std::string_view mark, const HostInfo& host, const WriterOptions& options);
  /// Finishes as `interrupted` if `finish` was not called.
  ~Writer();

  const Layout& layout() const;
  /// It must outlive the last kernel and sample.
  void set_observer(WriterObserver& observer);

  /// Stream 0, and any that a kernel or a copy names, need not be added.
  void add_stream(std::uint32_t id);
  /// The text of a PTX module or source file. Only the first call for a path counts.
  void add_source(const std::string& path, std::string_view text);
  /// Returns the number for KernelInfo::program.
  std::uint32_t add_program(const ProgramInfo& program);
  /// Before any launch, copy or range that lies in it.
  void add_range(const RangeInfo& range);
  void start_kernel(const KernelInfo& kernel);
  /// A kernel that never gets this lasts until the end of the log.
  void end_kernel(const KernelEnd& end);
  /// When it has ended.
  void add_copy(const CopyInfo& copy);
  /// In order, and before the sample in which it lies.
  void add_clock_change(const ClockChange& change);
  /// Adding an id again replaces it, so a buffer can get a better name later.
  void add_buffer(const BufferInfo& buffer);
  void add_message(const Message& message);
  /// For a report that has been added before.
  void replace_report(const Message& report);
  /// Says, once for each text, what the log lacks.
  void warn(const std::string& text);
  /// In place of what was set before.
  void set_steering(const SteeringInfo& steering);
  /// For a copy of a log: see Catalog::blocks_until, and the two like it.
  void leave_out_like(const Catalog& original);
  void add_snapshot(const Snapshot& snapshot);
  /// `record` does this with its sample's.
  void add_detail(const Detail& detail);
  /// For a copy of a log: what is added next is another of Catalog::details.
  void end_detail_batch();
  /// For a copy of a log: the bytes of one of Catalog::pipelines, or of the finest of Catalog::address_levels.
  void add_pipeline_batch(std::string_view bytes);
  void add_address_batch(std::string_view bytes);

  /// The cycles that the next sample should span. It doubles each time half of the remaining budget is spent.
  std::uint64_t interval() const;
  /// Leaves out what the budget has no room for, and warns of it. Also calls `commit_if_due`.
  void record(const Sample& sample, std::span<const BlockRecord> blocks = {});

  /// Shows readers everything so far. Call it before a wait that may be long. `status` is Running or Paused.
  void commit(std::uint64_t cycle, Status status = Status::Running);
  /// The same if the last commit is 200 ms old, and otherwise as cheap as reading the clock.
  void commit_if_due(std::uint64_t cycle);
  /// Commits, waits until the disk has it all, and returns a mark from which a later Writer of this build can go on.
  std::string checkpoint(std::uint64_t cycle);
  /// Closes the file, which is then an ordinary HDF5 file, and syncs it and its folder.
  void finish(std::uint64_t cycle, Status status);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace warpsight::log
