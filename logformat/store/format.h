#pragma once

#include <cstdint>
#include <stdexcept>
#include <vector>

#include "logformat/schema/records.h"
#include "support/error.h"

// What the writer and the reader agree on. docs/log-format.md describes it.

namespace warpsight::log {

inline constexpr const char* format_name = "warpsight";
inline constexpr int format_version = 1;

inline constexpr const char* end_cycles_path = "/samples/end_cycle";
inline constexpr const char* blocks_path = "/blocks";
inline constexpr const char* events_path = "/events";
inline constexpr const char* metrics_group = "/metrics/";
inline constexpr const char* bytes_path = "/store/bytes";
inline constexpr const char* pages_path = "/store/pages";
inline constexpr const char* tail_path = "/store/tail";
inline constexpr const char* commit_path = "/store/commit";

/// The shape of a metric's dataset, after its first dimension.
inline std::vector<std::uint64_t> row_shape(const MetricInfo& metric) {
  if (metric.categories.empty()) return {metric.units};
  return {metric.units, metric.categories.size()};
}

/// A row of level 0 is a sample, and a row of each higher level sums 8 rows of the one below.
inline constexpr unsigned level_bits = 3;
inline constexpr unsigned level_fan_out = 1 << level_bits;
inline constexpr unsigned max_levels = 12;

/// Rows are stored in pages, each written once.
inline constexpr unsigned page_rows = 64;

/// A page is stored in parts that can be read alone. Level 0 has no Extremes, and its units are in /metrics.
enum Part : std::uint32_t { ChipPart, ExtremesPart, KernelsPart, InstructionsPart, BuffersPart, FirstUnitsPart };

/// A row of /store/pages is a page's level, its offset in /store/bytes, and then the size of each part.
inline constexpr unsigned page_entry_header = 2;

/// How much of an append-only array is valid.
struct ValidExtent {
  std::uint64_t size = 0;  ///< In elements.
  std::uint64_t checksum = 0;
};

/// The only thing in a log that is overwritten, besides the tail. Readers trust it, and never a dataset's shape.
struct Commit {
  ValidExtent end_cycles, events, pages;
  std::uint64_t blocks = 0;
  std::uint64_t bytes = 0;
  std::uint64_t sealed_samples = 0;  ///< The rest are in the tail.
  std::uint64_t tail_offset = 0;
  ValidExtent tail;
  std::uint64_t cycle = 0;
  std::uint64_t status = 0;
  std::uint64_t host_microseconds = 0;
  std::uint64_t unix_milliseconds = 0;  ///< A heartbeat.
  std::uint64_t checksum = 0;           ///< Of all the above.
};

inline constexpr std::size_t commit_words = sizeof(Commit) / sizeof(std::uint64_t);

/// The file could not be read or written as expected. Reader and Writer add the log's name.
class StoreError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

inline InputError damaged_log(const std::string& path, const std::exception& cause) {
  return {Location{path}, std::string{"the log is damaged: "} + cause.what()};
}

}  // namespace warpsight::log
