#pragma once

#include <string>
#include <vector>

#include "logformat/reader.h"

// What a range of cycles counted, by kernel, stream, line and buffer. `counts` always has every column: read it with
// Layout::sum, Layout::signal or Formula::total_of_columns.

namespace warpsight::log {

/// A figure that the log cannot give is NaN. Shares are of the hardware's peak, from 0 to 1.
struct KernelRow {
  std::uint32_t kernel = 0;
  Range range;  ///< The part of the launch that lies in the range asked for.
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

/// Every launch that overlaps `range` or counted anything in it, in order.
std::vector<KernelRow> kernel_table(Reader& reader, Range range = {});

/// The ceilings that KernelRow's `flops_per_second` and `flops_per_dram_byte` are drawn under; 0 if unknown.
struct Roofline {
  double flops_per_second = 0;
  double tensor_flops_per_second = 0;
  double dram_bytes_per_second = 0;

  bool operator==(const Roofline&) const = default;
};

Roofline roofline(const ChipInfo& chip);

struct StreamRow {
  std::uint32_t stream = 0;
  Counts counts;
};

/// Every stream, with its copies.
std::vector<StreamRow> stream_table(Reader& reader, Range range = {});

struct LineQuery {
  Range range;
  bool ptx = false;             ///< Lines of PTX, in place of source lines.
  bool each_kernel = false;     ///< A row for each launch, in place of their sum.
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

/// Every buffer, by id. With `kernel`, only that launch's traffic.
std::vector<BufferRow> buffer_table(Reader& reader, Range range = {}, std::uint32_t kernel = none);

/// "spmv.cu:18" for a line of "/src/spmv.cu".
std::string line_label(const std::string& file, std::uint32_t line);

}  // namespace warpsight::log
