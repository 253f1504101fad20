#include "gui/model/scale.h"

#include <algorithm>
#include <cmath>

#include "gui/model/format.h"

namespace warpsight::gui {

double Scale::fraction(double value) const {
  if (!(value > low)) return 0;
  return std::min(log ? std::log(value / low) / std::log(high / low) : (value - low) / (high - low), 1.0);
}

std::vector<double> Scale::ticks(int most) const {
  const double first = log ? std::log10(low) : low;
  const double last = log ? std::log10(high) : high;
  const double step = round_step(std::max((last - first) / (std::max(most, 2) - 0.01), log ? 1.0 : 0.0));
  std::vector<double> values;
  for (int index = 0; index <= most; ++index) {
    const double value = (std::ceil(first / step - 1e-6) + index) * step;
    if (value <= last + step * 1e-6) values.push_back(log ? std::pow(10, value) : value);
  }
  return values.size() < 2 ? std::vector{low, high} : values;
}

}  // namespace warpsight::gui
