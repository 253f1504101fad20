#pragma once

#include <map>
#include <span>
#include <vector>

#include "logformat/tables.h"

// An estimated launch has only its cycles in the log. Its counts are the mean of its *samples*, the timed launches of
// its group, and their scatter says how far off it may be.

namespace warpsight::log {

/// Fills in the `doubt` of those that are estimated.
void add_doubts(const Catalog& catalog, std::span<LaunchPart> parts);

/// Half the width of a 95% interval for the sum of these launches' cycles; 0 if none is estimated.
double margin_of(std::span<const LaunchPart* const> launches);

/// Reads nothing unless the log has estimated launches.
class EstimatedCounts {
 public:
  explicit EstimatedCounts(Reader& reader);

  /// Adds what an estimated launch would have counted within `part.range`. It does nothing for any other.
  void add(const LaunchPart& part, Counts& counts) const;

 private:
  std::map<std::uint32_t, std::vector<double>> means_;  ///< By group, then column.
};

/// For each sample, how many of the estimated launches among `parts` it stands for.
std::map<std::uint32_t, double> sample_weights(const Catalog& catalog, std::span<const LaunchPart> parts);

}  // namespace warpsight::log
