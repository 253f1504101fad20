#include "gui/figure/data/setting_axis.h"

#include <QRegularExpression>
#include <algorithm>
#include <set>

#include "support/text.h"

namespace warpsight::gui {

SettingAxis::SettingAxis(const Results& results, const QString& key) : title(key == "config" ? "" : key) {
  std::map<QString, QString> label_of_value;
  std::map<std::size_t, QString> value_of_column;
  for (const std::size_t column : results.shown_columns()) {
    const ChartRun& run = *results.grid.columns[column].run;
    const std::optional<QString> value = run.setting(key);
    if (!value) throw InputError((run.label + " has no setting " + key).toStdString());
    const auto part = std::ranges::find(run.role.parts, key, &LabelPart::key);
    const bool is_varied = part != run.role.parts.end();
    if (is_varied && !part->key_name.isEmpty()) title = part->key_name;
    const QString label = is_varied && !part->renamed.isEmpty() ? part->renamed : setting_text(key, *value);
    if (label_of_value.emplace(*value, label).second) values << *value;
    value_of_column[column] = *value;
  }
  std::ranges::stable_sort(values, {}, [](const QString& value) { return amount_of_setting(value).value_or(0); });
  std::map<QString, std::size_t> places;
  for (const QString& value : values) {
    places.emplace(value, labels.size());
    labels << label_of_value[value];
  }
  for (const auto& [column, value] : value_of_column) steps_[column] = places[value];
}

std::optional<double> amount_of_setting(const QString& value) {
  bool is_number = false;
  const double number = value.toDouble(&is_number);
  if (is_number) return number;
  const std::optional<std::uint64_t> size = parse_size(value.toStdString());
  return size ? std::optional{double(*size)} : std::nullopt;
}

QString setting_text(const QString& key, const QString& value) {
  static const QRegularExpression of_bytes{
      "(size|capacity|bytes|carveout|reserved|reserved_per_block|launch_prefetch)$"};
  const std::optional<double> amount = amount_of_setting(value);
  if (!amount) return value;
  const std::string size = *amount >= 1024 ? format_size(std::uint64_t(*amount)) : "";
  // Sizes are rounded, which must not make two steps look the same.
  if (key.contains(of_bytes) && parse_size(size) == *amount) return text_of(size);
  return value.endsWith(".0") ? value.chopped(2) : value;
}

void require_setting(const ChartRuns& runs, const QString& key) {
  if (runs.has_setting(key)) return;
  std::vector<std::string> keys;
  for (const auto& setting : *runs.all[0].usual_settings) keys.push_back(setting.first.toStdString());
  for (const LabelPart& part : runs.all[0].role.parts) keys.push_back(part.key.toStdString());
  throw InputError("there is no setting \"" + key.toStdString() + '"' + did_you_mean(key.toStdString(), keys));
}

QStringList varied_settings(const std::vector<const ChartRun*>& runs) {
  std::set<QString> varied;
  for (const ChartRun* run : runs) {
    for (const ChartRun* either : {runs[0], run}) {
      for (const auto& setting : either->own_settings) {
        if (run->setting(setting.first) != runs[0]->setting(setting.first)) varied.insert(setting.first);
      }
    }
  }
  varied.erase("seed");
  return {varied.begin(), varied.end()};
}

}  // namespace warpsight::gui
