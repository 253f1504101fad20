#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "logformat/schema/catalog.h"
#include "logformat/schema/layout.h"
#include "logformat/schema/queries.h"

namespace warpsight::log {

class LogSource;

/// Reads a finished, live or crashed log. A series costs by its bins and a total by the logarithm of its length.
///
/// Any call throws InputError, naming the file, if that is damaged, foreign or newer. Use a reader from one thread,
/// and only one for a live file in each process: HDF5 gives wrong data through a second.
class Reader {
 public:
  /// `path` may be HOST:PATH, and then any call may also throw ConnectionError (remote/remote.h).
  explicit Reader(const std::string& path);
  /// `path` only names `source` in messages.
  Reader(std::string path, std::unique_ptr<LogSource> source);
  ~Reader();

  /// Takes in what a live run has committed since. Returns whether anything changed.
  bool refresh();

  const std::string& path() const;
  const Catalog& catalog() const;
  const Layout& layout() const;

  Totals totals(Range range = {});
  /// Sorted by kernel, subject and column.
  std::vector<SparseCount> totals_by(Subject subject, Range range = {});
  Counts totals_by_unit(Term term, Range range = {});

  /// tracks.h turns these counts into values to draw.
  Series series(const SeriesQuery& query);
  /// By bin, then group, then term if there is no formula; for the first bins, and at least one.
  std::vector<Extremes> extremes(const ExtremesQuery& query);

  /// The blocks that were on an SM at some time in `range`, unless there are more than `limit`.
  BlocksInRange blocks(Range range, std::uint64_t limit);
  /// The requests in flight in `range`, their instructions, and all that wait or issue in it, on one SM or on `none`.
  /// Issues are sorted by SM, warp and cycle, and requests likewise by their issue. DRAM's commands, sorted by channel
  /// and time, come with `none` or `commands_of_channel`.
  Detail detail(Range range, std::uint32_t sm);
  AddressMap addresses(const AddressQuery& query);
  /// The followed blocks' spans that touch `range`, unless there are more than `limit`.
  PipelineInRange pipeline(Range range, std::uint64_t limit);
  /// `index` is into Catalog::snapshots.
  Snapshot snapshot(std::uint64_t index);
  /// The text of a PTX module or source file, if the log has it.
  std::optional<std::string> source(const std::string& path);

 private:
  std::string path_;
  std::unique_ptr<LogSource> source_;
};

}  // namespace warpsight::log
