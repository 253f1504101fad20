#pragma once

#include "gui/figure/data/measure.h"

namespace warpsight::gui {

/// Writes the values of one column, or one chart, alike: in one multiple of their unit, with as many decimals.
class NumberStyle {
 public:
  /// `unit` is a log::Quantity's. `digits` are after the point; by default the smallest value has about three in all.
  NumberStyle(const std::vector<Measure>& values, bool normalized, const std::string& unit, std::optional<int> digits);

  /// "1,234.5". A dash for NaN.
  QString text(double value) const;
  /// "1.12 ± 0.01", or "1.12 (1.10–1.15)" for a `range`.
  QString text(const Measure& measure, bool range) const;
  /// Where room is short: "1.23M".
  QString brief(double value) const;
  /// The longest of those.
  const QString& widest() const { return widest_; }
  /// The quantity's name, with the unit that the texts are in.
  QString titled(QString quantity) const;
  /// "%" or "GB/s", if the texts are not in the values' own unit.
  const QString& multiple() const { return multiple_; }

 private:
  double factor_ = 1;
  int decimals_ = 0;
  bool scientific_ = false, prefixed_ = false;
  QString multiple_, widest_;
};

}  // namespace warpsight::gui
