#pragma once

#include <string>
#include <vector>

#include "logformat/reader.h"

// What a range of cycles counted, by launch, line and buffer; work.h adds launches up. `counts` always has every
// column: read it with Layout::sum, Layout::signal or Formula::total_of_columns.

namespace warpsight::log {

/// How far an estimated launch's cycles may be off: each is half of a 95% interval. See analysis/estimates.h.
struct Doubt {
  std::uint32_t group = none;
  double own = 0;     ///< As like launches differ from one another.
  double shared = 0;  ///< As its samples' mean may be off, and with it all of the group's estimates.
  double share = 0;   ///< Of the launch, which the part holds.
};

/// What a range holds of a launch.
struct LaunchPart {
  std::uint32_t kernel = 0;
  Range range;  ///< Where it lies on the clock.
  Timing timing = Timing::Timed;
  bool cut_short = false;  ///< See Catalog::cut_short.
  bool clipped = false;    ///< Some of it lies outside the range asked for.
  Doubt doubt;
  double slowness = 1;  ///< The mean over `range`: see ClockChange.

  /// NaN if it is untimed.
  double cycles() const;
  /// Whether its figures are of all its work.
  bool whole() const { return timing != Timing::Untimed && !cut_short && !clipped; }
};

/// Every launch that overlaps `range` or counted anything in it, in order. `counts` are totals_by(Subject::Stream).
std::vector<LaunchPart> launches_in(Reader& reader, Range range, const std::vector<SparseCount>& counts);

/// A figure that the log cannot give is NaN, as all of an untimed launch's are. Shares are of the hardware's peak for
/// the types that the launch computes in, from 0 to 1.
struct KernelRow : LaunchPart {
  Counts counts;
  double seconds = 0;
  double ipc = 0;
  double occupancy = 0;
  double flops_per_second = 0;  ///< With the tensor cores'.
  double dram_bytes_per_second = 0;
  double flops_per_dram_byte = 0;
  double compute_share = 0;
  double tensor_share = 0;
  double memory_share = 0;
};

/// A row for each of `launches_in`.
std::vector<KernelRow> kernel_table(Reader& reader, Range range = {});
/// Null if `rows` lack that launch.
const KernelRow* row_of(const std::vector<KernelRow>& rows, std::uint32_t kernel);

/// Layout::signal for the counts of some launches. NaN for a ratio that overlapping launches push past its peak: an
/// SM's active time is counted for only one of those that share it.
double ratio_of(const Layout& layout, std::uint32_t signal, CountsView counts, double kernel_cycles,
                double slowness = 1);

/// The ceilings that KernelRow's `flops_per_second` and `flops_per_dram_byte` are drawn under; 0 if unknown.
struct Roofline {
  double flops_per_second = 0;
  double tensor_flops_per_second = 0;
  double dram_bytes_per_second = 0;

  bool operator==(const Roofline&) const = default;
};

Roofline roofline(const ChipInfo& chip);

struct LineQuery {
  Range range;
  bool ptx = false;             ///< Lines of PTX, in place of source lines.
  bool each_kernel = false;     ///< A row for each timed launch, in place of the sum of all.
  std::uint32_t kernel = none;  ///< Only this launch.
};

struct LineRow {
  std::uint32_t kernel = none;  ///< With `each_kernel`.
  std::string file;
  std::uint32_t line = 0;
  Counts counts;
  /// For PTX, the source line that it came from. For source, its first line of PTX.
  std::string other_file;
  std::uint32_t other_line = 0;
};

/// The lines that counted anything, by kernel, file and line.
std::vector<LineRow> line_table(Reader& reader, const LineQuery& query = {});

struct BufferRow {
  std::uint32_t buffer = 0;
  Counts counts;
};

/// Every buffer, by id, but for incidental ones that counted nothing. Estimated launches have no part in these: they
/// may use other buffers than their samples did.
std::vector<BufferRow> buffer_table(Reader& reader, Range range = {});
/// Only those that it used.
std::vector<BufferRow> buffers_of_launch(Reader& reader, const LaunchRecord& launch);

/// "spmv.cu:18" for a line of "/src/spmv.cu".
std::string line_label(const std::string& file, std::uint32_t line);

}  // namespace warpsight::log
