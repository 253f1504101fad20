#pragma once

#include <string>
#include <vector>

#include "logformat/reader.h"

namespace warpsight::log {

/// Something that costs time. Launches of one program share a finding.
struct Finding {
  std::string rule;    ///< "uncoalesced"
  std::string title;   ///< "Scattered loads at spmv.cu:18"
  std::string text;    ///< What was measured, and how much it costs.
  std::string advice;  ///< What to try.

  std::uint32_t kernel = none;  ///< The launch that it costs most.
  std::string file;             ///< The guilty line, if the rule has one.
  std::uint32_t line = 0;
  double cycles = 0;       ///< An estimate of what it costs in all launches.
  double share = 0;        ///< Of all timed and estimated launches' cycles.
  bool cut_short = false;  ///< It is drawn from a launch that did not run to its end.

  /// The evidence: when to look, and at which metric.
  Range range;
  std::string metric;
  bool by_unit = false;  ///< It shows best as a heatmap.
};

/// The costliest first.
std::vector<Finding> find_findings(Reader& reader, Range range = {});

}  // namespace warpsight::log
