#include "gui/figure/chart_data.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "gui/model/warp_states.h"
#include "logformat/diff.h"
#include "support/text.h"

namespace warpsight::gui {
namespace {

struct Work {
  QString name;
  std::size_t colour = 0;
  log::Counts counts;
  double cycles = 0, flops = 0, bytes = 0;
  const Contents* contents = nullptr;

  void add(const log::KernelRow& row) {
    counts.resize(row.counts.size());
    log::add_counts(counts, row.counts);
    cycles += double(row.range.cycles());
    flops += row.flops_per_second * row.seconds;
    bytes += row.dram_bytes_per_second * row.seconds;
  }
};

std::vector<Work> work_by_kernel(const FigureSource& source) {
  const Contents& contents = *source.contents;
  std::vector<Work> all;
  for (const log::KernelRow& row : source.kernels) {
    const log::Kernel* kernel = contents.catalog.kernel(row.kernel);
    if (kernel == nullptr) continue;
    const std::size_t colour = contents.colours[contents.index_of(*kernel)];
    const auto found = std::find_if(all.begin(), all.end(), [&](const Work& work) { return work.colour == colour; });
    (found != all.end() ? *found : all.emplace_back(Work{contents.names[colour], colour, {}, 0, 0, 0, &contents}))
        .add(row);
  }
  return all;
}

Work work_of_log(const FigureSource& source) {
  Work work{source.label, 0, log::Counts(source.contents->layout.columns()), 0, 0, 0, source.contents.get()};
  for (const log::KernelRow& row : source.kernels) work.add(row);
  return work;
}

double value_of(const Work& work, const std::string& formula) {
  return log::Formula{formula, work.contents->layout, work.contents->catalog.run.chip.core_hz}.total_of_columns(
      work.counts, work.cycles);
}

void stack_categories(const std::vector<Work>& bars, const log::Quantity& quantity, BarData& data) {
  const bool states = quantity.name == warp_states_metric;
  for (std::size_t index = 0; index < (states ? state_groups.size() : quantity.categories.size()); ++index) {
    BarData::Series series{states ? state_groups[index] : text_of(quantity.categories[index]),
                           states ? state_colour(index) : series_colour(index)};
    for (const Work& work : bars) {
      const log::Layout& layout = work.contents->layout;
      const double part = states ? group_times(layout, work.counts)[index]
                                 : layout.sum(work.counts, quantity.name, quantity.categories[index]);
      series.values.push_back(100 * log::quotient(part, layout.sum(work.counts, quantity.name)));
    }
    if (std::any_of(series.values.begin(), series.values.end(), [](double value) { return value > 0; })) {
      data.series.push_back(std::move(series));
    }
  }
  data.quantity += " (%)";
  data.stacked = true;
}

/// A label of the form "GROUP / SERIES" says where its log belongs. Otherwise the group is the program.
bool has_group(const FigureSource& source) { return source.label.contains(" / "); }

QString group_of(const FigureSource& source) {
  return has_group(source) ? source.label.section(" / ", 0, 0) : text_of(source.contents->catalog.run.target);
}

/// Without such labels, it takes several programs that each ran as often; the nth runs make the nth series.
bool group_by_program(const Figure& figure, BarData& data) {
  const std::vector<FigureSource>& sources = figure.sources;
  QStringList groups;
  std::map<QString, std::size_t> runs;
  for (const FigureSource& source : sources) {
    if (runs[group_of(source)]++ == 0) groups << group_of(source);
  }
  const bool labelled = std::all_of(sources.begin(), sources.end(), has_group);
  const std::size_t each = runs[groups[0]];
  const bool even = std::all_of(runs.begin(), runs.end(), [each](auto& entry) { return entry.second == each; });
  if (!labelled && (groups.size() < 2 || each < 2 || !even)) return false;

  runs.clear();
  for (const FigureSource& source : sources) {
    const QString name = labelled ? source.label.section(" / ", 1) : source.label;
    const auto named =
        std::find_if(data.series.begin(), data.series.end(), [&](auto& old) { return old.name == name; });
    const std::size_t index = labelled ? std::size_t(named - data.series.begin()) : runs[group_of(source)]++;
    if (index == data.series.size()) data.series.push_back({name, {}, std::vector<double>(groups.size(), NAN)});
    data.series[index].values[groups.indexOf(group_of(source))] =
        value_of(work_of_log(source), figure.recipe.chart->formula);
  }
  data.groups = groups;
  return true;
}

/// A bar for each log, with those of one "GROUP / SERIES" group side by side under its name.
std::vector<Work> bars_under_headings(const Figure& figure, BarData& data) {
  std::vector<Work> bars;
  for (const FigureSource& leader : figure.sources) {
    const QString group = group_of(leader);
    if (std::any_of(data.headings.begin(), data.headings.end(), [&](auto& old) { return old.name == group; })) continue;
    if (!bars.empty()) bars.push_back({.counts = log::Counts(bars[0].counts.size()), .contents = bars[0].contents});
    data.headings.push_back({group, qsizetype(bars.size())});
    for (const FigureSource& source : figure.sources) {
      if (group_of(source) != group) continue;
      bars.push_back(work_of_log(source));
      bars.back().name = source.label.section(" / ", 1);
    }
    data.headings.back().last = qsizetype(bars.size());
  }
  return bars;
}

/// The name in `other` of the first log's kernel `name`: its own, unless the user paired it with another.
QString partner_of(const QString& name, const Contents& first, const Contents& other, const log::NamePairs& pairs) {
  const auto shown = [](const Contents& contents, const log::KernelSide& side) {
    return side.launches.empty() ? QString{}
                                 : contents.name_of(contents.index_of(*contents.catalog.kernel(side.launches[0])));
  };
  if (pairs.empty() || &first == &other) return name;
  for (const log::KernelPair& pair : log::pair_kernels(first.catalog, other.catalog, pairs)) {
    if (!pair.by_order && shown(first, pair.a) == name) return shown(other, pair.b);
  }
  return {};
}

bool group_by_kernel(const Figure& figure, BarData& data) {
  std::vector<std::vector<Work>> logs;
  for (const FigureSource& source : figure.sources) logs.push_back(work_by_kernel(source));
  std::vector<BarData::Series> series;
  for (const FigureSource& source : figure.sources) series.push_back({source.label});
  for (const Work& first : logs[0]) {
    std::vector<double> values;
    for (std::size_t index = 0; index < logs.size(); ++index) {
      const QString name =
          partner_of(first.name, *first.contents, *figure.sources[index].contents, figure.recipe.comparing.pairs);
      const auto found = std::ranges::find(logs[index], name, &Work::name);
      if (found != logs[index].end()) values.push_back(value_of(*found, figure.recipe.chart->formula));
    }
    if (values.size() < logs.size()) continue;
    data.groups << first.name;
    for (std::size_t index = 0; index < logs.size(); ++index) series[index].values.push_back(values[index]);
  }
  if (!data.groups.isEmpty()) data.series = std::move(series);
  return !data.groups.isEmpty();
}

void normalize(BarData& data) {
  const std::vector<double> baseline = data.series[0].values;
  for (std::size_t index = 0; index < data.series.size(); ++index) {
    BarData::Series& series = data.series[index];
    series.colour = series_colour(index);
    double logs = 0, count = 0;
    for (std::size_t group = 0; group < baseline.size(); ++group) {
      series.values[group] = log::quotient(series.values[group], baseline[group]);
      if (std::isnan(series.values[group])) continue;
      logs += std::log(series.values[group]);
      ++count;
    }
    if (baseline.size() > 1) series.values.push_back(std::exp(log::quotient(logs, count)));
  }
  if (baseline.size() > 1) data.groups << "geomean";
  data.quantity = QString{data.quantity}.remove(' ') == "1/cycles" ? "Speed-up" : data.quantity + ", normalized";
  data.normalized = true;
}

QString axis_title(const Contents& contents, const std::string& formula) {
  const log::Quantity quantity = quantity_of(contents, formula).value_or(log::Quantity{});
  const QString title = metric_title(formula),
                unit = text_of(quantity.is_counter ? quantity.total_unit : quantity.unit);
  if (unit == "share") return title;
  return title.contains(unit, Qt::CaseInsensitive) ? title : title + " (" + unit + ')';
}

/// A group for each category, and a series for each log, or for each kernel of a single log.
BarData histogram_data(const Figure& figure, const log::Quantity& quantity) {
  if (quantity.categories.empty())
    throw InputError("a histogram needs a counter with categories, such as mem.load_latency");
  std::vector<Work> works = work_by_kernel(figure.sources[0]);
  if (figure.sources.size() > 1) works.clear();
  for (std::size_t index = 0; figure.sources.size() > 1 && index < figure.sources.size(); ++index) {
    works.push_back(work_of_log(figure.sources[index]));
  }
  std::erase_if(works, [&](const Work& work) { return work.contents->layout.sum(work.counts, quantity.name) == 0; });
  if (works.empty()) throw InputError("no kernel counted any " + quantity.name + " in this range");
  BarData data{.quantity = "Share of " + text_of(quantity.total_unit) + " (%)", .across = metric_title(quantity.name)};
  if (quantity.name.ends_with("latency")) data.across += " (cycles)";
  for (const std::string& category : quantity.categories) data.groups << text_of(category);
  for (const Work& work : works) {
    const log::Layout& layout = work.contents->layout;
    BarData::Series series{work.name, series_colour(data.series.size())};
    for (const std::string& category : quantity.categories) {
      series.values.push_back(100 * layout.sum(work.counts, quantity.name, category) /
                              layout.sum(work.counts, quantity.name));
    }
    data.series.push_back(std::move(series));
  }
  return data;
}

void add_point(PointData& data, const QString& name, QPointF point) {
  if (!std::isfinite(point.x()) || !std::isfinite(point.y())) return;
  const auto found = std::find_if(data.series.begin(), data.series.end(), [&](auto& old) { return old.name == name; });
  (found != data.series.end() ? *found : data.series.emplace_back(PointData::Series{name})).points << point;
}

std::optional<QString> setting_of(const FigureSource& source, const std::string& key) {
  for (const auto& [name, value] : settings_of(source.contents->catalog)) {
    if (name == text_of(key)) return value;
  }
  return {};
}

/// Settings that tell apart runs of one program at one value of `swept`, and so need a line for each of their values.
std::set<QString> other_varied_settings(const Figure& figure, const std::string& swept) {
  std::map<std::pair<QString, QString>, std::map<QString, QString>> first_runs;
  std::set<QString> varied;
  for (const FigureSource& source : figure.sources) {
    auto& first = first_runs[{group_of(source), setting_of(source, swept).value_or("")}];
    for (const auto& [key, value] : settings_of(source.contents->catalog)) {
      if (first.emplace(key, value).first->second != value) varied.insert(key);
    }
  }
  return varied;
}

void sweep_points(const Figure& figure, PointData& data) {
  const ChartSpec& chart = *figure.recipe.chart;
  data.across = text_of(chart.against);
  for (const FigureSource& source : figure.sources) {
    const std::optional<QString> value = setting_of(source, chart.against);
    if (!value) throw InputError(source.label.toStdString() + " has no setting " + chart.against);
    if (!data.steps.contains(*value)) data.steps << *value;
  }
  const auto size = [](const QString& value) { return double(parse_size(value.toStdString()).value_or(0)); };
  const auto amount = [&](const QString& value) { return value.toDouble() != 0 ? value.toDouble() : size(value); };
  std::stable_sort(data.steps.begin(), data.steps.end(), [&](auto& a, auto& b) { return amount(a) < amount(b); });
  const std::set<QString> varied = other_varied_settings(figure, chart.against);
  for (qsizetype step = 0; step < data.steps.size(); ++step) {
    for (const FigureSource& source : figure.sources) {
      if (setting_of(source, chart.against) != data.steps[step]) continue;
      QString name = group_of(source);
      for (const QString& key : varied) name += ", " + setting_of(source, key.toStdString()).value_or("");
      add_point(data, name, {double(step), value_of_log(source, chart.formula)});
    }
  }
}

}  // namespace

double value_of_log(const FigureSource& source, const std::string& formula) {
  return value_of(work_of_log(source), formula);
}

PointData point_data(const Figure& figure) {
  const ChartSpec& chart = *figure.recipe.chart;
  const Contents& first = *figure.sources[0].contents;
  PointData data{axis_title(first, chart.against), axis_title(first, chart.formula)};
  if (setting_of(figure.sources[0], chart.against)) sweep_points(figure, data);
  for (const FigureSource& source : figure.sources) {
    for (const log::KernelRow& row : source.kernels) {
      const log::Kernel* kernel = source.contents->catalog.kernel(row.kernel);
      if (kernel == nullptr || !data.steps.isEmpty()) continue;
      Work launch{.contents = source.contents.get()};
      launch.add(row);
      add_point(data, figure.sources.size() > 1 ? source.label : first.name_of(first.index_of(*kernel)),
                {value_of(launch, chart.against), value_of(launch, chart.formula)});
    }
  }
  if (data.series.empty()) throw InputError("no kernel in this range has a value on both axes");
  return data;
}

BarData bar_data(const Figure& figure) {
  const std::string& formula = figure.recipe.chart->formula;
  const log::Quantity quantity = quantity_of(*figure.sources[0].contents, formula).value_or(log::Quantity{});
  BarData data{.quantity = metric_title(formula)};
  if (figure.recipe.chart->kind == ChartSpec::Kind::Histogram) return histogram_data(figure, quantity);
  const bool several = figure.sources.size() > 1;
  if (several && quantity.categories.empty() && (group_by_program(figure, data) || group_by_kernel(figure, data))) {
    normalize(data);
    return data;
  }
  std::vector<Work> bars = several ? std::vector<Work>{} : work_by_kernel(figure.sources[0]);
  if (several && std::all_of(figure.sources.begin(), figure.sources.end(), has_group)) {
    bars = bars_under_headings(figure, data);
  }
  for (std::size_t index = 0; several && data.headings.empty() && index < figure.sources.size(); ++index) {
    bars.push_back(work_of_log(figure.sources[index]));
  }
  if (bars.empty()) throw InputError(Location{figure.recipe.logs[0]}, "no kernel ran in this range");
  for (const Work& work : bars) data.groups << work.name;
  if (!quantity.categories.empty()) {
    stack_categories(bars, quantity, data);
    return data;
  }
  data.series.push_back({data.quantity, series_colour(0)});
  for (const Work& work : bars) data.series[0].values.push_back(value_of(work, formula));
  data.quantity = axis_title(*figure.sources[0].contents, formula);
  return data;
}

RooflineData roofline_data(const std::vector<FigureSource>& sources) {
  const log::ChipInfo& chip = sources[0].contents->catalog.run.chip;
  RooflineData data{log::roofline(chip)};
  for (const FigureSource& source : sources) {
    const log::Roofline roof = log::roofline(source.contents->catalog.run.chip);
    if (roof != data.roof && roof.dram_bytes_per_second > 0 &&
        std::ranges::count(data.other_roofs, roof, &RooflineData::Roof::peaks) == 0) {
      data.other_roofs.push_back({source.label, roof});
    }
    for (const Work& work : work_by_kernel(source)) {
      if (!(work.flops > 0 && work.bytes >= 0 && work.cycles > 0)) {
        ++data.left_out;
        continue;
      }
      const bool several = sources.size() > 1;
      data.points.push_back({several && source.label != work.name ? source.label + ": " + work.name : work.name,
                             several ? data.points.size() : work.colour, work.flops / work.bytes,
                             work.flops / work.cycles * source.contents->catalog.run.chip.core_hz});
    }
  }
  return data;
}

QString roofline_lack(const RooflineData& data) {
  if (!(data.roof.flops_per_second > 0 && data.roof.dram_bytes_per_second > 0)) {
    return "A roofline needs the chip's peak rates, which this log does not record.";
  }
  return data.points.empty() ? "A roofline needs a kernel with floating-point work; this range has none." : "";
}

QString chart_csv(const Figure& figure) {
  if (figure.recipe.chart->kind == ChartSpec::Kind::Roofline) {
    QString csv = "kernel,flops_per_dram_byte,flops_per_second\n";
    for (const RooflineData::Point& point : roofline_data(figure.sources).points) {
      csv += csv_text(point.name) + ',' + csv_number(point.flops_per_byte) + ',' + csv_number(point.flops_per_second) +
             '\n';
    }
    return csv;
  }
  if (figure.recipe.chart->kind == ChartSpec::Kind::Scatter) {
    const PointData data = point_data(figure);
    QString csv = "name," + csv_text(data.across) + ',' + csv_text(data.up) + '\n';
    for (const PointData::Series& series : data.series) {
      for (const QPointF point : series.points) {
        const QString x = data.steps.isEmpty() ? csv_number(point.x()) : csv_text(data.steps[qsizetype(point.x())]);
        csv += csv_text(series.name) + ',' + x + ',' + csv_number(point.y()) + '\n';
      }
    }
    return csv;
  }
  const BarData data = bar_data(figure);
  QString csv = "group";
  for (const BarData::Series& series : data.series) csv += ',' + csv_text(series.name);
  for (qsizetype group = 0; group < data.groups.size(); ++group) {
    if (data.groups[group].isEmpty()) continue;
    const auto heading =
        std::find_if(data.headings.begin(), data.headings.end(), [group](auto& next) { return group < next.last; });
    csv += '\n' + csv_text((heading != data.headings.end() ? heading->name + " / " : "") + data.groups[group]);
    for (const BarData::Series& series : data.series) csv += ',' + csv_number(series.values[group]);
  }
  return csv + '\n';
}

}  // namespace warpsight::gui
