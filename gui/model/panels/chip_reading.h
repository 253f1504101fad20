#pragma once

#include <array>
#include <cmath>

#include "gui/model/contents.h"

namespace warpsight::gui {

/// One metric in each SM, in each L2 slice, or in each DRAM channel.
struct ChipLevel {
  Domain domain;
  std::string formula;  ///< Empty if the log counts nothing for such units.
  std::vector<double> values;
  std::string unit;
  double chip_value = NAN;
  double top = 0;  ///< The end of the colour scale.
};

/// What the chip map shows for one sample.
struct ChipReading {
  std::array<ChipLevel, 3> levels;
  double requests = NAN, replies = NAN;  ///< Through the crossbar, in bytes each second; NaN if the log does not say.
};

/// A reading with no values yet, which has the usual metric for each level, or else the first that the log has there.
ChipReading usual_chip_reading(const Contents& contents);

/// Fills in the values of `wanted`. While `replaying`, a colour scale never shrinks, so that moments can be compared.
ChipReading read_chip(log::Reader& reader, ChipReading wanted, std::uint64_t cycle, bool replaying);

}  // namespace warpsight::gui
