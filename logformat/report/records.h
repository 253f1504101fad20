#pragma once

#include <string>
#include <vector>

#include "logformat/reader.h"

// What `--detail` recorded, as tables: for CSV files, and for data frames.

namespace warpsight::log {

struct RecordsQuery {
  enum class Kind : std::uint8_t {
    Accesses,      ///< A row for each lane of each memory instruction: an address trace.
    Instructions,  ///< For each warp instruction.
    Requests,      ///< For each request for sectors of a line, with when it reached each level.
    Commands,      ///< For each command of a DRAM channel.
  };

  Kind kind = Kind::Accesses;
  Range range;  ///< Of the cycles in which their instructions issued.
  std::uint32_t sm = none;
};

/// "accesses", "instructions", "requests" or "commands". Throws InputError.
RecordsQuery::Kind parse_record_kind(const std::string& name);

struct RecordColumn {
  enum class Form : std::uint8_t { Number, Optional, Hexadecimal, Name };
  /// In an Optional column.
  static constexpr std::uint64_t absent = ~std::uint64_t{0};

  std::string heading;
  Form form = Form::Number;
  std::vector<std::uint64_t> values;
  std::vector<std::string> names;  ///< For a Name column, whose values are indices into these.
};

/// In the order of their cycles, and then of SM, warp and lane. These throw InputError if the log has no such record.
std::vector<RecordColumn> read_records(Reader& reader, const RecordsQuery& query);
/// Holds only a part in memory at a time. If it throws, the file at `path` is as it was.
void write_records_csv(Reader& reader, const RecordsQuery& query, const std::string& path);

}  // namespace warpsight::log
