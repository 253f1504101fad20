#include "gui/model/metric_list.h"

#include <QStringList>
#include <algorithm>
#include <map>

#include "gui/model/address_track.h"
#include "gui/model/warp_states.h"
#include "logformat/analysis/energy.h"

namespace warpsight::gui {
namespace {

QString group_of_metric(const std::string& name) {
  static const std::map<QString, QString> groups{{"sm", "Warps"},
                                                 {"l1", "L1 and shared"},
                                                 {"shared", "L1 and shared"},
                                                 {"tex", "L1 and shared"},
                                                 {"const", "L1 and shared"},
                                                 {"l2", "L2 and network"},
                                                 {"xbar", "L2 and network"},
                                                 {"mem", "L2 and network"},
                                                 {"dram", "DRAM"},
                                                 {"energy", "Energy"},
                                                 {"power", "Energy"}};
  const QString prefix = text_of(name).contains('.') ? text_of(name).section('.', 0, 0) : "other";
  const auto found = groups.find(prefix);
  return found != groups.end() ? found->second : prefix;
}

}  // namespace

bool MetricEntry::matches(const QString& search) const {
  const QString all = title + ' ' + definition;
  const QStringList words = search.split(' ', Qt::SkipEmptyParts);
  return std::all_of(words.begin(), words.end(), [&](auto& word) { return all.contains(word, Qt::CaseInsensitive); });
}

QStringList metric_names(const Contents& contents) {
  QStringList names{log::built_in_names.begin(), log::built_in_names.end()};
  if (log::has_energy(contents.layout)) names << log::energy_delay_name;
  for (const log::RatioInfo& ratio : contents.layout.schema().ratios) names << text_of(ratio.name);
  for (const log::MetricInfo& metric : contents.layout.schema().metrics) names << text_of(metric.name);
  return names;
}

std::vector<MetricEntry> list_metrics(const Contents& contents, const std::vector<NamedFormula>& formulas) {
  std::vector<MetricEntry> entries;
  for (std::size_t index = 0; index < formulas.size(); ++index) {
    TrackSpec track = track_for(contents, formulas[index].formula);
    track.title = formulas[index].name;
    entries.push_back({"Formulas", text_of(track.title), text_of(track.formula), track, index});
  }
  const auto add_view = [&](const char* title, const char* definition, const TrackSpec& track) {
    entries.push_back({"Program", title, definition, track, {}});
  };
  add_view("Kernels and copies", "Launches and copies by stream. Launch latency is the pale part.", kernels_track());
  if (!contents.catalog.ranges.empty())
    add_view("Ranges", "NVTX ranges, layers and operators, from their first launch or copy to their last.",
             ranges_track());
  if (const log::MetricInfo* states = contents.counter(warp_states_metric); states && states->by_instruction) {
    add_view("Warps by source line", "Where the resident warps are.", split_track(states->name, Rows::Lines));
  }
  if (const log::MetricInfo* loads = contents.counter("l1.load_sectors"); loads && loads->by_buffer) {
    const std::string sectors = sum_of_present(contents, {"l1.load_sectors", "l1.store_sectors"});
    add_view("Traffic by buffer", "Sectors loaded and stored at L1.",
             {.kind = TrackSpec::Kind::Stack, .formula = sectors, .rows = Rows::Buffers, .title = "Traffic by buffer"});
  }
  if (!contents.layout.schema().address_planes.empty()) {
    add_view("Address maps", "Where the busiest buffers are touched. The Buffers tab has any other's.",
             address_track(contents.layout.schema(), nullptr));
  }
  if (!contents.catalog.pipelines.empty())
    add_view("Async pipeline", "One block's TMA copies, wgmma groups and mbarriers, and what waits for what.",
             pipeline_track());
  if (const log::MetricInfo* threads = contents.counter("CFLog")) {
    add_view("CFLog by source line", "Where GPGPU-Sim's threads were.", split_track(threads->name, Rows::Lines));
  }
  add_view("Blocks by SM", "Resident blocks. Double-click a row for that SM's own.", blocks_track());

  const auto add = [&](const std::string& name, const std::string& unit, const std::string& description,
                       const std::string& profiler_name) {
    QString definition = text_of(name + " (" + unit + ")\n" + description);
    if (!profiler_name.empty()) definition += "\nNsight Compute: " + text_of(profiler_name);
    entries.push_back({group_of_metric(name), metric_title(name), definition, track_for(contents, name), {}});
  };
  for (const log::RatioInfo& ratio : contents.layout.schema().ratios)
    add(ratio.name, ratio.unit, ratio.description, {});
  for (const log::MetricInfo& metric : contents.layout.schema().metrics) {
    add(metric.name, metric.unit, metric.description, metric.profiler_name);
  }

  QStringList order{"Formulas", "Program", "Warps", "L1 and shared", "L2 and network", "DRAM"};
  for (const MetricEntry& entry : entries) {
    if (!order.contains(entry.group)) order << entry.group;
  }
  std::stable_sort(entries.begin(), entries.end(),
                   [&](auto& a, auto& b) { return order.indexOf(a.group) < order.indexOf(b.group); });
  return entries;
}

}  // namespace warpsight::gui
