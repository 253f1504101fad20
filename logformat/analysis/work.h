#pragma once

#include <span>
#include <string>
#include <vector>

#include "logformat/analysis/formula.h"
#include "logformat/tables.h"

// Launches added up: a kernel's, a stream's or a run's. Every rate that is not a single launch's comes from here, so
// that none is divided by time in copies, idle gaps or untimed launches.

namespace warpsight::log {

struct Work {
  Counts counts;                         ///< Without those of copies.
  std::uint64_t kernel_cycles = 0;       ///< With a timed or estimated one running; those that overlap count once.
  std::uint32_t timed = 0, untimed = 0;  ///< How many launches.
  bool cut_short = false;                ///< One that has figures is.
  std::uint32_t estimated = 0;           ///< How many more launches.
  double margin = 0;                     ///< Half the width of a 95% interval for `kernel_cycles`.
  double slowness = 1;                   ///< The mean over them: see ClockChange.

  /// How many launches have figures.
  std::uint32_t known() const { return timed + estimated; }
  /// Whether it has launches, and none of them has figures.
  bool is_untimed() const { return known() == 0 && untimed > 0; }
  /// "untimed", "cut short" or "partly timed", or "estimated", which may follow those; empty if every launch
  /// is whole and timed.
  std::string_view mark() const;
  /// `kernel_cycles`, or NaN if it is untimed.
  double cycles() const;
  /// The same in cycles of the full clock, and in time.
  double steady_cycles() const { return cycles() * slowness; }
  double seconds(const ChipInfo& chip) const { return quotient(steady_cycles(), chip.core_hz); }
  /// The ends of its interval.
  std::uint64_t low_cycles() const;
  std::uint64_t high_cycles() const;
  /// A ratio over kernel time. These are NaN if there is no value.
  double ratio(const Layout& layout, std::uint32_t signal) const;
  double ratio(const Layout& layout, std::string_view name) const { return ratio(layout, layout.find_signal(name)); }
  /// Its `cycles` are kernel time too. `layout` is the formula's.
  double value(const Layout& layout, const Formula& formula) const;
};

Work work_of(const Layout& layout, std::span<const KernelRow* const> launches);
/// Those of these launches that `rows` has.
Work work_of(const Layout& layout, const std::vector<KernelRow>& rows, std::span<const std::uint32_t> launches);

/// Which part of its program a run's figures are of.
struct RunExtent {
  bool whole = false;       ///< Every launch was timed or estimated, and the program ended.
  bool torn = false;        ///< It holds only part of some launch, and no two runs' parts are alike.
  std::size_t by_name = 0;  ///< Hashes of its timed launches: which of each kernel's,
  std::size_t by_id = 0;    ///< and which of the run's.
  std::string mark;  ///< "cut short", "untimed", "partly timed", "estimated", ...; empty if it is whole and timed.

  /// Whether the time and counts of two runs of one program can be set against each other.
  bool same_work(const RunExtent& other) const;
};

/// What a run, or one of its streams, counted in a range.
struct RunRow {
  Counts counts;  ///< With those of copies.
  Work work;
};

struct RunTotals : RunRow {
  Range range;  ///< What the samples that were counted span, on to the log's last cycle if they include the last.
  std::uint64_t samples = 0;
  RunExtent extent;
};

RunTotals run_totals(Reader& reader, Range range = {});

struct StreamRow : RunRow {
  std::uint32_t stream = 0;
};

/// Every stream.
std::vector<StreamRow> stream_table(Reader& reader, Range range = {});

/// Which of a kernel's launches in one run have figures of all their work.
struct Coverage {
  std::vector<bool> whole;  ///< For its first launch, its second, ...
  bool complete = false;    ///< They all have, and the program ended, so there would have been no more.

  Coverage() = default;
  Coverage(const Catalog& catalog, const std::vector<KernelRow>& rows, std::span<const std::uint32_t> launches);
};

/// Narrows what several runs of one kernel cover to equal work. If all are complete, that is all of each, however many
/// launches it took. Otherwise it is the nth launches that all have whole; a run that has none of those of the runs
/// before it is left with none.
void keep_equal_work(std::span<Coverage* const> runs);
/// Those of `launches` that are whole.
std::vector<std::uint32_t> covered(const Coverage& coverage, std::span<const std::uint32_t> launches);

}  // namespace warpsight::log
