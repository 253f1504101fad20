#include "gui/figure/tables/number_style.h"

#include <QLocale>
#include <algorithm>

#include "gui/model/format.h"

namespace warpsight::gui {

NumberStyle::NumberStyle(const std::vector<Measure>& values, bool normalized, const std::string& unit,
                         std::optional<int> digits) {
  double smallest = HUGE_VAL, largest = 0, furthest = 0;
  bool whole = true;
  for (const Measure& measure : values) {
    if (!std::isfinite(measure.value)) continue;
    if (measure.value != 0) smallest = std::min(smallest, std::abs(measure.value));
    largest = std::max(largest, std::abs(measure.value));
    furthest = std::max(furthest, std::abs(measure.value - 1));
    whole &= measure.value == std::floor(measure.value);
  }
  if (unit == "share") std::tie(factor_, multiple_) = std::pair{100, "%"};
  if (unit == "B/s") std::tie(factor_, multiple_) = std::pair{1e-9, "GB/s"};
  if (unit == "FLOP/s") std::tie(factor_, multiple_) = std::pair{1e-9, "GFLOP/s"};
  if (unit == "seconds" && largest < 1)
    std::tie(factor_, multiple_) = largest < 1e-2 ? std::pair{1e6, "µs"} : std::pair{1e3, "ms"};
  if ((unit == "J" || unit == "J s") && largest > 0) {
    const int power = std::clamp(-int(std::floor(std::log10(largest) / 3)), 0, 5);
    factor_ = std::pow(1e3, power);
    multiple_ = QStringList{"", "m", "µ", "n", "p", "f"}[power] + text_of(unit);
  }
  const double least_shown = std::max(smallest, largest / 100) * factor_;
  const int for_three_digits = largest > 0 ? 2 - int(std::floor(std::log10(least_shown))) : 0;
  decimals_ = digits.value_or(normalized              ? (furthest > 0 && furthest < 0.05 ? 3 : 2)
                              : unit == "share"       ? 1
                              : whole && factor_ == 1 ? 0
                                                      : std::max(for_three_digits, 0));
  scientific_ = !digits && decimals_ > 6;
  prefixed_ = !digits && !normalized && largest * factor_ >= 1e4;
  for (const Measure& measure : values) {
    if (const QString own = brief(measure.value); own.size() > widest_.size()) widest_ = own;
  }
}

QString NumberStyle::text(double value) const {
  if (!std::isfinite(value)) return "–";
  if (scientific_) return QString::number(value * factor_, 'e', 2);
  QString digits = QLocale{QLocale::English}.toString(std::abs(value * factor_), 'f', decimals_);
  const bool is_zero = std::ranges::none_of(digits, [](QChar digit) { return digit > '0' && digit <= '9'; });
  return value < 0 && !is_zero ? "−" + digits : digits;
}

QString NumberStyle::text(const Measure& measure, bool range) const {
  if (!measure.has_error()) return text(measure.value);
  return text(measure.value) + (range ? " (" + text(measure.low) + "–" + text(measure.high) + ')'
                                      : " ± " + text((measure.high - measure.low) / 2));
}

QString NumberStyle::brief(double value) const { return prefixed_ ? format_number(value * factor_) : text(value); }

QString NumberStyle::titled(QString quantity) const {
  if (multiple_.isEmpty()) return quantity;
  if (quantity.endsWith(')') && quantity.contains(" (")) quantity.truncate(quantity.lastIndexOf(" ("));
  return marked(quantity.endsWith("seconds", Qt::CaseInsensitive) ? "Time" : quantity, multiple_);
}

}  // namespace warpsight::gui
