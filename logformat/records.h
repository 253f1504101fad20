#pragma once

#include <cstdint>
#include <string>
#include <vector>

// The plain data that a run hands to its log. Times are cycles of the SM clock.

namespace warpsight::log {

inline constexpr std::uint32_t none = 0xffffffff;

/// A counter, as the component that counts it declared it.
struct MetricInfo {
  std::string name;  ///< "l1.load_sectors"
  std::string unit;  ///< "sectors"
  std::string description;
  std::string profiler_name;            ///< Nsight Compute's equivalent, if there is one.
  std::string domain;                   ///< What has one of these: "SM", "L2 slice", "DRAM channel" or "chip".
  std::uint32_t units = 1;              ///< How many of those the chip has.
  std::vector<std::string> categories;  ///< Stall reasons, histogram bins or banks; empty for a plain counter.
  bool by_instruction = false;          ///< Also in Sample::instructions.
  bool by_buffer = false;               ///< Also in Sample::buffers.
};

/// `scale * sum(numerator) / sum(denominator)`, formed after summing over time and units. A term is a counter's name,
/// standing for all its categories.
struct RatioInfo {
  std::string name, unit, description;
  std::vector<std::string> numerator;
  std::vector<std::string> denominator;  ///< Empty: elapsed cycles.
  double scale = 1;
  bool per_unit = false;  ///< With elapsed cycles: the mean over units (IPC), not their sum (bandwidth).
  double peak = 0;        ///< The highest chip-wide value that the hardware allows, or 0 if there is none.
};

/// A *column* is one category of one metric, or the metric itself if it has none, numbered through `metrics` in order.
struct Schema {
  std::vector<MetricInfo> metrics;
  std::vector<RatioInfo> ratios;
};

/// The chip-wide counts of one kernel in one sample. Copies have `kernel == none`.
struct KernelCounts {
  std::uint32_t kernel = none;
  std::uint32_t stream = 0;
  std::vector<std::uint64_t> columns;
};

/// A count that is not 0, for one instruction of a kernel's program or for one buffer.
struct SparseCount {
  std::uint32_t kernel = 0;
  std::uint32_t subject = 0;
  std::uint32_t column = 0;
  std::uint64_t value = 0;
};

/// What was counted since the previous sample's end.
struct Sample {
  std::uint64_t end_cycle = 0;
  std::vector<std::uint64_t> values;      ///< By metric, then unit, then category.
  std::vector<KernelCounts> kernels;      ///< These add up to `values` summed over units.
  std::vector<SparseCount> instructions;  ///< Sorted by kernel, subject and column, like `buffers`.
  std::vector<SparseCount> buffers;
};

/// One block's stay on an SM.
struct BlockRecord {
  std::uint32_t kernel = 0;
  std::uint32_t sm = 0;
  std::uint64_t block = 0;
  std::uint64_t start_cycle = 0;
  std::uint64_t end_cycle = 0;
};

}  // namespace warpsight::log
