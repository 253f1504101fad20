#pragma once

#include <QString>
#include <memory>
#include <string>
#include <string_view>

#include "logformat/schema/domain.h"
#include "logformat/schema/timebase.h"

// Numbers and names as users read them.

namespace warpsight::log {
struct Catalog;
}

namespace warpsight::gui {

inline QString text_of(std::string_view text) { return QString::fromUtf8(text.data(), qsizetype(text.size())); }

/// Three significant digits: "0.703", "19.2", "1.25M". A dash for NaN.
QString format_number(double value);
/// "412,300".
QString format_whole(double value);
/// "61 %" for 0.61.
QString format_share(double share);
/// With its unit, in that unit's usual form: "2.1 TB/s", "41 %", "1.97 sectors / cycle".
QString format_value(double value, std::string_view unit);
/// The same where space is short and the unit stands elsewhere: "2.1 TB/s", "41 %", "1.97".
QString format_brief(double value, std::string_view unit);
/// "L1 load sectors" for "l1.load_sectors". A formula stays as it is, like a key of an imported log.
QString metric_title(const std::string& name);
/// "name (mark)", or `name` if there is no mark.
inline QString marked(const QString& name, const QString& mark) {
  return mark.isEmpty() ? name : name + " (" + mark + ')';
}
/// "SM", "slice" or "channel".
QString unit_noun(Domain domain);

/// The smallest of 1, 2 and 5 times a power of ten that is at least `least`.
double round_step(double least);

/// Shows cycles as they are, or as microseconds.
struct Clock {
  double hz = 0;                                  ///< 0 for cycles.
  double step = 0;                                ///< Between a ruler's ticks, in this clock's units; 0 to choose one.
  std::shared_ptr<const log::Timebase> timebase;  ///< Null if the rate never changes.

  /// For a stretch with this mean slowness: see log::ClockChange.
  double units_per_cycle(double slowness = 1) const { return hz > 0 ? 1e6 * slowness / hz : 1; }
  double units_at(double cycle) const;
  double cycle_at(double units) const;
  QString name() const { return hz > 0 ? "µs" : "cycles"; }
  /// "cycle 236,000" or "119.2 µs".
  QString moment(double cycle) const;
  /// "40,000 cycles" or "20.2 µs".
  QString duration(double cycles, double slowness = 1) const;
  QString between(std::uint64_t from, std::uint64_t to) const;
  /// A tick's label, with enough digits for ticks that lie `apart` from each other. Both are in this clock's units.
  QString tick(double value, double apart) const;
};

Clock clock_of(const log::Catalog& catalog, bool microseconds);

/// Keeps Qt from reading a tooltip as markup, which it does if the text looks like markup.
QString plain_tip(const QString& text);

/// One field of a CSV file. Text that a spreadsheet would run as a formula gets a leading apostrophe.
QString csv_text(const QString& text);
QString csv_number(double value);

}  // namespace warpsight::gui
