#pragma once

#include <vector>

#include "logformat/schema/catalog.h"
#include "logformat/schema/queries.h"

namespace warpsight::log {

/// The cycles that lie in any of some ranges. Those that overlap count once.
class Stretches {
 public:
  explicit Stretches(std::vector<Range> ranges);
  /// Those in which a launch of this kind ran.
  Stretches(const Catalog& catalog, Timing timing);

  /// Those with a timed or an estimated launch.
  static Stretches with_time(const Catalog& catalog);

  /// In order, with gaps between them.
  const std::vector<Range>& ranges() const { return merged_; }
  std::uint64_t cycles_in(Range range = {}) const;

 private:
  std::uint64_t cycles_before(std::uint64_t cycle) const;

  std::vector<Range> merged_;
  std::vector<std::uint64_t> before_;  ///< The cycles of all earlier ones.
};

}  // namespace warpsight::log
