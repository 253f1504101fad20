#pragma once

#include <string>
#include <vector>

#include "logformat/reader.h"
#include "logformat/schema/ideal.h"

namespace warpsight::log {

/// A change to a run, whose gain can be estimated from counters and measured by simulating again.
struct Cure {
  std::vector<Ideal> ideals;
  std::vector<std::string> settings;  ///< As `--set` takes them.

  bool has(Ideal::Kind kind) const;
  /// To follow "with": "perfect coalescing at spmv.cu:18".
  std::string description() const;
};

/// Something that costs time. Launches of one program share a finding.
struct Finding {
  /// Of two findings in one kernel that claim the same cycles, the one with the later standing is the other's symptom.
  /// One that stands apart is neither cause nor symptom.
  enum class Standing : std::uint8_t { Cause, Imbalance, Occupancy, Limit, Apart };

  std::string rule;    ///< "uncoalesced"
  std::string title;   ///< "Scattered loads at spmv.cu:18"
  std::string text;    ///< What was measured, and how much it costs.
  std::string advice;  ///< What to try.
  Standing standing = Standing::Cause;

  std::uint32_t kernel = none;  ///< The launch that it costs most.
  std::string file;             ///< The guilty line, if the rule has one.
  std::uint32_t line = 0;
  double cycles = 0;       ///< An estimate of what mending it would save in all launches.
  double share = 0;        ///< Of all timed and estimated launches' cycles.
  bool cut_short = false;  ///< It is drawn from a launch that did not run to its end.

  Cure cure;
  std::vector<std::uint32_t> launches;  ///< The timed ones that it is drawn from.

  /// The evidence: when to look, and at which metric.
  Range range;
  std::string metric;
  bool by_unit = false;  ///< It shows best as a heatmap.
};

/// The costliest first, but a cause before its symptoms.
std::vector<Finding> find_findings(Reader& reader, Range range = {});

/// Whether findings judge these two together, as launches of one kernel.
bool are_judged_together(const LaunchRecord& one, const LaunchRecord& other);

/// The cycles from one launch to a later one in which data cross the host's link and no kernel runs.
struct ExposedCopies {
  std::vector<const CopyInfo*> copies;
  double cycles = 0;
};
ExposedCopies exposed_copies(const Catalog& catalog, Range range = {});

}  // namespace warpsight::log
