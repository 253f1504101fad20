#include "gui/model/panels/compare_model.h"

#include "gui/model/format.h"
#include "logformat/tables.h"

namespace warpsight::gui {
namespace {

/// `is_cost` says that less is better, so that the change can be coloured.
CompareModel::Row change_row(const QString& name, const QString& more, double before, double after,
                             const std::string& unit, bool is_cost) {
  const auto figure = [&](double value) {
    return Cell{is_cost ? format_whole(value) : format_brief(value, unit), value};
  };
  const double ratio = log::quotient(after, before);
  Cell change{ratio >= 2 ? format_number(ratio) + "×" : (ratio > 1 ? "+" : "") + format_share(ratio - 1), ratio - 1};
  if (!(std::abs(ratio - 1) >= 0.005)) change = {std::isnan(ratio) ? "–" : "same", ratio - 1, Cell::Tone::Faint};
  if (is_cost && std::abs(ratio - 1) >= 0.005) {
    change.bar = {{std::abs(ratio - 1), {ratio < 1 ? Hue::Kind::Good : Hue::Kind::Warning}}};
  }
  return {Cell{.text = name, .tip = name}, Cell{more, NAN, Cell::Tone::Code}, figure(before), figure(after), change};
}

CompareModel::Row kernel_row(const log::KernelChange& kernel) {
  QStringList names{text_of(kernel.a.short_name), text_of(kernel.b.short_name)};
  names.removeAll("");
  names.removeDuplicates();
  const std::size_t most = std::max(kernel.a.launches.size(), kernel.b.launches.size());
  const bool part =
      kernel.comparable() && (kernel.a.counted != kernel.a.launches || kernel.b.counted != kernel.b.launches);
  const QString mark = kernel.a.margin + kernel.b.margin > 0 ? "estimated" : "";
  CompareModel::Row row = change_row(marked(names.join(" → "), mark), {}, kernel.a.cycles, kernel.b.cycles, {}, true);
  if (part) row[1] = {QString{"%1 of %2 launches"}.arg(kernel.a.counted.size()).arg(most), NAN, Cell::Tone::Warning};
  if (kernel.comparable()) return row;
  if (!kernel.a.mark.empty()) row[2] = {text_of(kernel.a.mark), NAN, Cell::Tone::Warning};
  if (!kernel.b.mark.empty()) row[3] = {text_of(kernel.b.mark), NAN, Cell::Tone::Warning};
  row[4] = {"–", NAN, Cell::Tone::Faint};
  return row;
}

CompareModel::Row line_row(const log::LineChange& line) {
  const auto cycles = [](const log::LineSide& side) { return side.line == 0 ? NAN : side.cycles; };
  const log::LineSide& named = line.b.line != 0 ? line.b : line.a;
  return change_row(text_of(log::line_label(named.file, named.line)), text_of(line.text).trimmed(), cycles(line.a),
                    cycles(line.b), {}, true);
}

CompareModel::Row metric_row(const log::MetricChange& metric) {
  return change_row(marked(metric_title(metric.name), text_of(metric.mark)), text_of(metric.name), metric.a, metric.b,
                    metric.unit, false);
}

CompareModel::Row setting_row(const log::SettingChange& setting) {
  return {Cell{text_of(setting.key)}, Cell{}, Cell{text_of(setting.a)}, Cell{text_of(setting.b)}, Cell{}};
}

}  // namespace

QString describe_change(const log::Comparison& comparison, const QString& baseline_label, const QString& other_label) {
  const QString baseline = "“" + baseline_label + "”", other = "“" + other_label + "”";
  const double before = comparison.a.kernel_cycles, after = comparison.b.kernel_cycles;
  if (!(before > 0 && after > 0)) return {};
  if (before == after) return other + " takes as many kernel cycles as " + baseline + ": " + format_whole(after) + '.';
  return other + " takes " + format_share(std::abs(after / before - 1)) + (after < before ? " fewer" : " more") +
         " kernel cycles than " + baseline + ": " + format_whole(after) + " in place of " + format_whole(before) + '.';
}

CompareModel::CompareModel()
    : TableModel({{"", 230, false}, {"", 0, false}, {"baseline", 130}, {"this log", 130}, {"change", 150}}) {}

void CompareModel::set_rows(const log::Comparison& comparison, Subject subject) {
  const auto add = [this](const auto& changes, auto make_row) {
    for (const auto& change : changes) rows_.push_back(make_row(change));
  };
  replace([&] {
    subject_ = subject;
    rows_.clear();
    switch (subject) {
      case Subject::Kernels: return add(comparison.kernels, kernel_row);
      case Subject::Lines: return add(comparison.lines, line_row);
      case Subject::Metrics: return add(comparison.metrics, metric_row);
      case Subject::Settings: return add(comparison.settings, setting_row);
    }
  });
}

}  // namespace warpsight::gui
