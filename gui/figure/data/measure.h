#pragma once

#include <QString>
#include <cmath>
#include <map>
#include <span>

#include "gui/model/recipe.h"

namespace warpsight::gui {

/// One value of a chart or a table: a single run's, or the mean over seeds.
struct Measure {
  double value = NAN;
  double low = NAN, high = NAN;  ///< The ends of its error bar, if it has one.
  QString mark;                  ///< Why it is missing, or is not a whole result.

  bool has_error() const { return !std::isnan(low); }
};

using BySeed = std::map<std::uint64_t, double>;

/// NaN if there are no values, or if they have no mean of that kind.
double mean_of(std::span<const double> values, ChartSpec::Mean kind);

/// Ratios are averaged by their logarithms, so that a speed-up stays the inverse of its normalized time.
Measure over_seeds(const BySeed& values, bool ratios, ChartSpec::Errors errors);

/// "the 95% confidence interval of the mean".
QString errors_in_words(ChartSpec::Errors errors);

}  // namespace warpsight::gui
