#include "gui/model/format.h"

#include <QLocale>
#include <QStringList>
#include <algorithm>
#include <cmath>
#include <map>

#include "logformat/analysis/text.h"

#include "logformat/schema/catalog.h"

namespace warpsight::gui {
namespace {

QString without_trailing_zeros(QString digits) {
  if (!digits.contains('.')) return digits;
  while (digits.endsWith('0')) digits.chop(1);
  if (digits.endsWith('.')) digits.chop(1);
  return digits;
}

QString three_digits(double value) {
  if (value == 0) return "0";
  if (std::abs(value) < 1e-4 || std::abs(value) >= 1e6) return QString::number(value, 'g', 2);
  const int decimals = std::clamp(2 - int(std::floor(std::log10(std::abs(value)))), 0, 5);
  return without_trailing_zeros(QString::number(value, 'f', decimals));
}

QString with_prefix(double value, const QString& gap, const QString& unit) {
  static const char* const prefixes[] = {"", "k", "M", "G", "T", "P"};
  std::size_t power = 0;
  for (; std::abs(value) >= 999.5 && power + 1 < std::size(prefixes); ++power) value /= 1000;
  return three_digits(value) + gap + prefixes[power] + unit;
}

QString with_small_prefix(double value, const QString& unit) {
  static const char* const prefixes[] = {"", "m", "µ", "n", "p", "f"};
  std::size_t power = 0;
  for (; std::abs(value) < 0.9995 && power + 1 < std::size(prefixes); ++power) value *= 1000;
  return power == 0 ? with_prefix(value, " ", unit) : three_digits(value) + ' ' + prefixes[power] + unit;
}

bool is_in_joules(std::string_view unit) { return unit == "J" || unit.starts_with("J "); }

bool takes_prefix(std::string_view unit) {
  return unit == "B/s" || unit == "FLOP/s" || unit == "bytes" || unit == "W" || is_in_joules(unit);
}

QString grouped_digits(double value, int decimals) { return QLocale{QLocale::English}.toString(value, 'f', decimals); }

}  // namespace

QString format_number(double value) { return std::isfinite(value) ? with_prefix(value, "", "") : "–"; }

QString format_whole(double value) { return std::isfinite(value) ? grouped_digits(value, 0) : "–"; }

QString format_share(double share) {
  if (!std::isfinite(share)) return "–";
  if (share > 0 && share < 0.0005) return "<0.1 %";
  return without_trailing_zeros(QString::number(100 * share, 'f', std::abs(share) < 0.0995 ? 1 : 0)) + " %";
}

QString format_brief(double value, std::string_view unit) {
  if (unit == "share") return format_share(value);
  if (!takes_prefix(unit) || !std::isfinite(value) || value == 0) return format_number(value);
  if (is_in_joules(unit)) return with_small_prefix(value, text_of(unit).replace(" / ", "/"));
  return with_prefix(value, " ", unit == "bytes" ? "B" : text_of(unit));
}

QString format_value(double value, std::string_view unit) {
  const bool complete = unit.empty() || unit == "share" || takes_prefix(unit) || !std::isfinite(value);
  return complete ? format_brief(value, unit) : format_number(value) + ' ' + text_of(unit);
}

QString metric_title(const std::string& name) {
  static const std::map<QString, QString> spellings{
      {"ipc", "IPC"},     {"l1", "L1"},       {"l2", "L2"},          {"dram", "DRAM"},
      {"mshr", "MSHR"},   {"mshrs", "MSHRs"}, {"flops", "FLOPs"},    {"xbar", "crossbar"},
      {"tex", "texture"}, {"sm", "SM"},       {"const", "constant"}, {"icache", "instruction cache"}};
  static const std::map<std::string, QString> whole_names{
      {"energy.joules", "Energy"}, {"power.watts", "Power"}, {"energy_delay", "Energy-delay"}};
  if (const auto found = whole_names.find(name); found != whole_names.end()) return found->second;
  QString text = text_of(name);
  if (text.startsWith("energy.joules.")) text.remove(".joules");
  const auto in_name = [](QChar letter) { return letter.isLetterOrNumber() || letter == '_' || letter == '.'; };
  if (text.isEmpty() || !text[0].isLetter() || !std::all_of(text.begin(), text.end(), in_name)) return text;
  if (!text.contains('.') && !QStringList{"cycles", "seconds", "kernel_cycles", "kernel_seconds"}.contains(text))
    return text;
  if (text.startsWith("sm.") || text.startsWith("mem.")) text = text.section('.', 1);
  QStringList words = text.replace('.', '_').split('_', Qt::SkipEmptyParts);
  for (QString& word : words) {
    if (const auto found = spellings.find(word); found != spellings.end()) word = found->second;
  }
  text = words.join(' ');
  return text.left(1).toUpper() + text.mid(1);
}

QString unit_noun(Domain domain) { return text_of(domain.name).section(' ', -1); }

double round_step(double least) {
  if (!(least > 0) || !std::isfinite(least)) return 1;
  const double power = std::pow(10.0, std::floor(std::log10(least)));
  for (const double factor : {1.0, 2.0, 5.0}) {
    if (factor * power >= least * (1 - 1e-9)) return factor * power;
  }
  return 10 * power;
}

Clock clock_of(const log::Catalog& catalog, bool microseconds) {
  if (!microseconds) return {};
  return {.hz = catalog.run.chip.core_hz, .timebase = std::make_shared<log::Timebase>(catalog.timebase)};
}

double Clock::units_at(double cycle) const {
  return (hz > 0 && timebase ? timebase->steady_at(cycle) : cycle) * units_per_cycle();
}

double Clock::cycle_at(double units) const {
  const double steady = units / units_per_cycle();
  return hz > 0 && timebase ? timebase->cycle_at(steady) : steady;
}

QString Clock::between(std::uint64_t from, std::uint64_t to) const {
  return duration(double(to - from), timebase ? timebase->slowness(from, to) : 1);
}

QString Clock::moment(double cycle) const {
  return hz > 0 ? grouped_digits(units_at(cycle), 3) + " µs" : "cycle " + format_whole(std::floor(cycle));
}

QString Clock::duration(double cycles, double slowness) const {
  if (hz == 0) return format_whole(cycles) + (cycles == 1 ? " cycle" : " cycles");
  const double microseconds = cycles * units_per_cycle(slowness);
  return (microseconds < 1000 ? three_digits(microseconds) : format_whole(microseconds)) + " µs";
}

QString Clock::tick(double value, double apart) const {
  if (value == 0) return "0";
  const auto exact = [&](double scale) {
    // A step that the user chose need not be round, so it may need more decimals than its size suggests.
    const int decimals = std::max(0, int(std::ceil(-std::log10(apart / scale) - 1e-9)) + (step > 0 ? 3 : 0));
    return without_trailing_zeros(grouped_digits(value / scale, decimals));
  };
  if (hz > 0 || apart < 1000) return exact(1);
  return apart >= 1e5 && value >= 1e6 ? exact(1e6) + 'M' : exact(1e3) + 'k';
}

QString plain_tip(const QString& text) {
  return text.isEmpty() ? text : "<p style='white-space:pre-wrap'>" + text.left(2000).toHtmlEscaped() + "</p>";
}

QString csv_text(const QString& text) { return text_of(log::csv_field(text.toStdString())); }

QString csv_number(double value) {
  if (!std::isfinite(value)) return {};
  const bool whole = value == std::floor(value) && std::abs(value) < 1e18;
  return whole ? QString::number(qint64(value)) : QString::number(value, 'g', 7);
}

}  // namespace warpsight::gui
