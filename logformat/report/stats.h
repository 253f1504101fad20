#pragma once

#include <string>

#include "logformat/reader.h"

// What `warpsight stats` prints.

namespace warpsight::log {

struct StatsQuery {
  enum class By : std::uint8_t { Run, Kernel, Stream, Line, Buffer, NamedRange, Operator, Layer };

  Range range;
  By by = By::Run;
};

/// Reads "FROM:TO", in which either may be left out. Throws InputError.
Range parse_range(const std::string& text);

std::string stats_text(Reader& reader, const StatsQuery& query);
std::string stats_json(Reader& reader, const StatsQuery& query);
/// A header, and a row for the run or for each of what `query.by` names.
std::string stats_csv(Reader& reader, const StatsQuery& query);

}  // namespace warpsight::log
