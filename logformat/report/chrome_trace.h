#pragma once

#include <string>
#include <vector>

#include "logformat/reader.h"

namespace warpsight::log {

struct ChromeTraceQuery {
  Range range;
  std::vector<std::string> formulas;  ///< If empty, the log's ratios and its warp states.
};

/// Writes kernels, copies, blocks and counters as JSON that Perfetto opens. Returns warnings. If it throws, the file at
/// `path` is as it was.
std::vector<std::string> write_chrome_trace(Reader& reader, const ChromeTraceQuery& query, const std::string& path);

}  // namespace warpsight::log
