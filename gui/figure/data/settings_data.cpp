#include "gui/figure/data/settings_data.h"

#include <QRegularExpression>
#include <algorithm>
#include <set>

#include "gui/figure/data/setting_axis.h"

namespace warpsight::gui {
namespace {

/// A phrase is left out if the log lacks one of its {settings}, or has it as 0 or "none".
struct Component {
  const char* name;
  std::vector<const char*> phrases;
};

const std::vector<Component>& components() {
  static const std::vector<Component> all{
      {"SMs", {"{sm.count} at {clock.core_mhz} MHz", "{sm.max_warps} warps and {sm.registers} registers each"}},
      {"Warp schedulers", {"{sm.schedulers} per SM", "{sm.scheduler}"}},
      {"L1 and shared",
       {"{l1.size} per SM", "{l1.capacity} of it for L1", "{l1.ways}-way", "{l1.replacement}", "{l1.latency} cycles",
        "{l1.prefetcher} prefetcher", "{l1.bypass} bypass"}},
      {"Crossbar", {"{xbar.latency} cycles", "{xbar.sm_read_bytes} bytes/cycle to each SM"}},
      {"L2",
       {"{l2.size}", "{l2.ways}-way", "{l2.replacement}", "{clock.l2_mhz} MHz", "{l2.prefetcher} prefetcher",
        "{l2.bypass} bypass"}},
      {"DRAM", {"{dram.channels} channels of {dram.banks} banks", "{peak}", "{dram.scheduler}"}}};
  return all;
}

QString filled_in(QString phrase, const ChartRun& run) {
  static const QRegularExpression key{R"(\{([\w.]+)\})"};
  for (auto match = key.match(phrase); match.hasMatch(); match = key.match(phrase, match.capturedStart() + 1)) {
    const QString name = match.captured(1);
    QString value = name == "peak" ? format_brief(run.roof.dram_bytes_per_second, "B/s")
                                   : setting_text(name, run.setting(name).value_or("0"));
    if (value == "0" || value == "none") return {};
    if (value.toULongLong() >= 10'000) value = format_whole(value.toDouble());
    phrase.replace(match.capturedStart(), match.capturedLength(), value);
  }
  return phrase.replace(QRegularExpression{R"(\b1 (channel|bank|warp|cycle)s\b)"}, "1 \\1");
}

QString name_of_setting(const ChartRun& run, const QString& key) {
  const auto part = std::ranges::find(run.role.parts, key, &LabelPart::key);
  return part != run.role.parts.end() && !part->key_name.isEmpty() ? part->key_name : key;
}

/// A change of clock converts some twenty settings that are in cycles but lie outside the SMs. Those count as varied
/// only if they differ at equal clocks too.
QStringList varied_but_for_clocks(const std::vector<const ChartRun*>& runs) {
  static const QRegularExpression converted{
      R"(^(clock\.stated_|xbar\.cluster_|launch\.block_interval|tlb\.walk_overhead|)"
      R"((xbar|l2|dram|tlb|copy|launch)\.\w*latency$))"};
  std::map<QString, std::vector<const ChartRun*>> by_clocks;
  for (const ChartRun* run : runs)
    by_clocks[run->setting("clock.core_mhz").value_or("") + ' ' + run->setting("clock.l2_mhz").value_or("")].push_back(
        run);
  QStringList at_equal_clocks, keys = varied_settings(runs);
  for (const auto& group : by_clocks) at_equal_clocks << varied_settings(group.second);
  keys.removeIf([&](const QString& key) { return key.contains(converted) && !at_equal_clocks.contains(key); });
  return keys;
}

void add_varied(const std::vector<const ChartRun*>& runs, SettingsData& data) {
  data.first_varied = data.rows.size();
  std::set<QString> gpus;
  for (const ChartRun* run : runs) gpus.insert(run->origin.gpu);
  // Two cards differ in nearly everything.
  for (const QString& key : gpus.size() > 1 ? QStringList{"device.name"} : varied_but_for_clocks(runs)) {
    QStringList values;
    for (const ChartRun* run : runs) {
      if (const std::optional<QString> value = run->setting(key)) values << *value;
    }
    values.removeDuplicates();
    std::ranges::stable_sort(values, {}, [](const QString& value) { return amount_of_setting(value).value_or(0); });
    for (QString& value : values) value = setting_text(key, value);
    data.rows.push_back({name_of_setting(*runs[0], key), values.join(", ")});
  }
}

SettingsData summary_of(const ChartRun& baseline, const std::vector<const ChartRun*>& runs) {
  SettingsData data{{"Component", "Configuration"}};
  data.rows.push_back({"Based on", baseline.origin.gpu});
  for (const Component& component : components()) {
    QStringList phrases;
    for (const char* phrase : component.phrases) phrases << filled_in(phrase, baseline);
    phrases.removeAll("");
    if (!phrases.isEmpty()) data.rows.push_back({component.name, phrases.join(", ")});
  }
  if (data.rows.size() == 1) throw InputError(Location{baseline.path}, "this log does not record its GPU's settings");
  add_varied(runs, data);
  return data;
}

/// "l2.*" stands for all of L2's.
QStringList keys_matching(const ChartRuns& runs, const QString& wanted) {
  if (!wanted.contains('*')) {
    require_setting(runs, wanted);
    return {wanted};
  }
  const QRegularExpression pattern{QRegularExpression::wildcardToRegularExpression(wanted)};
  std::set<QString> keys;
  for (const auto& setting : *runs.all[0].usual_settings) keys.insert(setting.first);
  for (const ChartRun& run : runs.all) {
    for (const auto& setting : run.own_settings) keys.insert(setting.first);
  }
  std::erase_if(keys, [&](const QString& key) { return !pattern.match(key).hasMatch() || !runs.has_setting(key); });
  if (keys.empty()) throw InputError("no setting matches \"" + wanted.toStdString() + '"');
  return {keys.begin(), keys.end()};
}

SettingsData chosen_settings(const ChartRuns& runs, const std::vector<const ChartRun*>& configs,
                             const ChartSpec& chart) {
  SettingsData data{{"Setting"}};
  for (const ChartRun* run : configs) data.headings << (runs.labelled() ? run->role.series : run->label);
  for (const std::string& entry : chart.settings) {
    const QString name = text_of(entry).section('=', 1).trimmed();
    for (const QString& key : keys_matching(runs, text_of(entry).section('=', 0, 0).trimmed())) {
      QStringList& row = data.rows.emplace_back(QStringList{name.isEmpty() ? name_of_setting(*configs[0], key) : name});
      for (const ChartRun* run : configs) row << setting_text(key, run->setting(key).value_or("–"));
    }
  }
  if (std::ranges::any_of(data.rows, [](const QStringList& row) { return row.mid(1).count(row[1]) != row.size() - 1; }))
    return data;
  data.headings = {"Setting", "Value"};
  for (QStringList& row : data.rows) row.resize(2);
  return data;
}

}  // namespace

SettingsData settings_data(const ChartRuns& runs, const ChartSpec& chart) {
  std::vector<const ChartRun*> configs;
  std::set<QString> seen;
  for (const ChartRun& run : runs.all) {
    if (run.role.shown && (!runs.labelled() || seen.insert(run.role.config).second)) configs.push_back(&run);
  }
  const auto baseline =
      std::ranges::find(runs.all, configs[0]->role.baseline, [](auto& run) { return run.role.config; });
  const ChartRun& described = baseline != runs.all.end() ? *baseline : *configs[0];
  std::vector<const ChartRun*> with_baseline = configs;
  with_baseline.insert(with_baseline.begin(), &described);
  SettingsData data =
      chart.settings.empty() ? summary_of(described, with_baseline) : chosen_settings(runs, configs, chart);
  for (const ChartRun* run : with_baseline) {
    if (run->origin.unvalidated) data.notes.add("Not validated against hardware", run->origin.gpu);
  }
  return data;
}

}  // namespace warpsight::gui
