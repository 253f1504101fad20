#include "gui/figure/data/measure.h"

#include <algorithm>

#include "logformat/analysis/scatter.h"

namespace warpsight::gui {

double mean_of(std::span<const double> values, ChartSpec::Mean kind) {
  using Mean = ChartSpec::Mean;
  if (values.empty()) return NAN;
  // The way through logarithms would turn equal values into nearly equal ones.
  if (std::ranges::count(values, values[0]) == std::ssize(values)) return values[0];
  double sum = 0;
  for (const double value : values) {
    if (value < 0 && kind != Mean::Arithmetic) return NAN;
    sum += kind == Mean::Geometric ? std::log(value) : kind == Mean::Harmonic ? 1 / value : value;
  }
  const double mean = sum / double(values.size());
  return kind == Mean::Geometric ? std::exp(mean) : kind == Mean::Harmonic ? 1 / mean : mean;
}

Measure over_seeds(const BySeed& by_seed, bool ratios, ChartSpec::Errors errors) {
  std::vector<double> values;
  for (const auto& entry : by_seed) values.push_back(entry.second);
  const bool by_logs = ratios && std::ranges::all_of(values, [](double value) { return value > 0; });
  const double mean = mean_of(values, by_logs ? ChartSpec::Mean::Geometric : ChartSpec::Mean::Arithmetic);
  if (values.size() < 2 || errors == ChartSpec::Errors::None) return {mean};
  if (errors == ChartSpec::Errors::Range) return {mean, std::ranges::min(values), std::ranges::max(values)};
  double squares = 0;
  for (const double value : values) squares += std::pow(by_logs ? std::log(value / mean) : value - mean, 2);
  const auto count = double(values.size());
  const double deviation = std::sqrt(squares / (count - 1));
  const double reach = errors == ChartSpec::Errors::Deviation
                           ? deviation
                           : log::student_t(values.size() - 1) * deviation / std::sqrt(count);
  return by_logs ? Measure{mean, mean / std::exp(reach), mean * std::exp(reach)}
                 : Measure{mean, mean - reach, mean + reach};
}

QString errors_in_words(ChartSpec::Errors errors) {
  return errors == ChartSpec::Errors::Range       ? "lowest to highest"
         : errors == ChartSpec::Errors::Deviation ? "one standard deviation"
                                                  : "95% confidence interval of the mean";
}

}  // namespace warpsight::gui
