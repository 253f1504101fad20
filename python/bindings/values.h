#pragma once

#include <string>
#include <vector>

#include "logformat/report/stats.h"
#include "logformat/tracks.h"

// The numbers behind the package's frames that no command prints.

namespace warpsight::python {

struct SampleTable {
  std::vector<log::Range> samples;
  std::vector<std::string> columns;
  std::vector<double> values;  ///< By sample, then column.
  std::string unit;
};

/// A row for each sample that ends in `range`: its rate as a track shows it, or with `totals` what it counted.
SampleTable read_samples(log::Reader& reader, const std::string& formula, log::TrackQuery::Rows split, log::Range range,
                         bool totals);

/// The formula's value for each row that `stats --csv` has for this query.
std::vector<double> evaluate(log::Reader& reader, const std::string& formula, const log::StatsQuery& query);

}  // namespace warpsight::python
