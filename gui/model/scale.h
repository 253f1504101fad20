#pragma once

#include <vector>

namespace warpsight::gui {

/// Maps values to the height of a plot or to a colour map.
struct Scale {
  double low = 0, high = 1;
  bool log = false;

  /// From 0 to 1, clamped.
  double fraction(double value) const;
  /// Round values within the scale, at most `most` of them.
  std::vector<double> ticks(int most) const;
};

}  // namespace warpsight::gui
