#include "gui/figure/chart_data.h"

#include <QRegularExpression>
#include <algorithm>
#include <cmath>
#include <set>

#include "support/text.h"

namespace warpsight::gui {
namespace {

/// Gathers points into series, in the order of their names' first use.
class PointSeries {
 public:
  explicit PointSeries(PointData& data) : data_(data) {}

  void add(const QString& name, QPointF point) {
    if (!std::isfinite(point.x()) || !std::isfinite(point.y())) return;
    const std::size_t place = places_.try_emplace(name, places_.size()).first->second;
    if (place == data_.series.size()) data_.series.push_back({name});
    data_.series[place].points << point;
  }

 private:
  PointData& data_;
  std::map<QString, std::size_t> places_;
};

/// Settings that tell apart runs of one program at one value of `swept`, and so need a line for each of their values.
std::set<QString> other_varied_settings(const ChartRuns& runs, const QString& swept) {
  std::map<std::pair<QString, QString>, const ChartRun*> firsts;
  std::set<QString> varied;
  for (const ChartRun& run : runs.all) {
    const ChartRun* first = firsts.try_emplace({run.group, runs.setting(run, swept).value_or("")}, &run).first->second;
    for (const ChartRun* either : {first, &run}) {
      for (const auto& setting : either->own_settings) {
        if (runs.setting(run, setting.first) != runs.setting(*first, setting.first)) varied.insert(setting.first);
      }
    }
  }
  return varied;
}

void sweep_points(const ChartRuns& runs, const QString& swept, const ChartFormula& formula, PointData& data) {
  data.across = swept;
  std::map<QString, std::vector<std::size_t>> runs_at;
  for (std::size_t index = 0; index < runs.all.size(); ++index) {
    const std::optional<QString> value = runs.setting(runs.all[index], swept);
    if (!value) throw InputError((runs.all[index].label + " has no setting " + swept).toStdString());
    if (!runs_at.contains(*value)) data.steps << *value;
    runs_at[*value].push_back(index);
  }
  const auto size = [](const QString& value) { return double(parse_size(value.toStdString()).value_or(0)); };
  const auto amount = [&](const QString& value) { return value.toDouble() != 0 ? value.toDouble() : size(value); };
  std::stable_sort(data.steps.begin(), data.steps.end(), [&](auto& a, auto& b) { return amount(a) < amount(b); });
  const std::set<QString> varied = other_varied_settings(runs, swept);
  const std::vector<bool> comparable = comparable_runs(runs, false);
  const bool is_rate = formula.is_rate();
  PointSeries series{data};
  for (qsizetype step = 0; step < data.steps.size(); ++step) {
    for (const std::size_t index : runs_at[data.steps[step]]) {
      const ChartRun& run = runs.all[index];
      const QString mark = formula.is_in(run) ? text_of(run.extent.mark) : "not counted";
      const bool drawn = formula.is_in(run) && run.work.known() > 0 && (is_rate || comparable[index]);
      data.notes.add(drawn ? mark : marked("No point", mark.isEmpty() ? "no kernel" : mark), run.label);
      QString name = run.group;
      for (const QString& key : varied) name += ", " + runs.setting(run, key).value_or("");
      if (drawn) series.add(name, {double(step), formula.value(run, run.work)});
    }
  }
}

void launch_points(const ChartRuns& runs, const ChartFormula& across, const ChartFormula& up, PointData& data) {
  data.across = axis_title(across.quantity());
  PointSeries series{data};
  for (const ChartRun& run : runs.all) {
    if (!across.is_in(run) || !up.is_in(run)) data.notes.add("No points (not counted)", run.label);
    for (const ChartLaunch& launch : run.launches) {
      const QString& name = runs.all.size() > 1 ? run.label : launch.kernel;
      if (launch.mark == "untimed") data.notes.add("Untimed launches are left out", name);
      series.add(marked(name, launch.mark), launch.point);
    }
  }
}

QString table_csv(const RooflineData& data) {
  QString csv = "kernel,flops_per_dram_byte,flops_per_second\n";
  for (const RooflineData::Point& point : data.points) {
    csv +=
        csv_text(point.name) + ',' + csv_number(point.flops_per_byte) + ',' + csv_number(point.flops_per_second) + '\n';
  }
  return csv;
}

QString table_csv(const PointData& data) {
  QString csv = "name," + csv_text(data.across) + ',' + csv_text(data.up) + '\n';
  for (const PointData::Series& series : data.series) {
    for (const QPointF point : series.points) {
      const QString x = data.steps.isEmpty() ? csv_number(point.x()) : csv_text(data.steps[qsizetype(point.x())]);
      csv += csv_text(series.name) + ',' + x + ',' + csv_number(point.y()) + '\n';
    }
  }
  return csv;
}

QString table_csv(const BarData& data) {
  QString csv = "group";
  for (const BarData::Series& series : data.series) csv += ',' + csv_text(series.name);
  auto heading = data.headings.begin();
  for (qsizetype group = 0; group < data.groups.size(); ++group) {
    if (data.groups[group].isEmpty()) continue;
    while (heading != data.headings.end() && heading->last <= group) ++heading;
    csv += '\n' + csv_text((heading != data.headings.end() ? heading->name + " / " : "") + data.groups[group]);
    for (const BarData::Series& series : data.series) csv += ',' + csv_number(series.values[group]);
  }
  return csv + '\n';
}

/// Calls `use` with the data of the figure's kind of chart.
auto with_chart_data(const Figure& figure, const auto& use) {
  if (figure.recipe.chart->kind == ChartSpec::Kind::Roofline) return use(roofline_data(*figure.runs));
  return figure.recipe.chart->kind == ChartSpec::Kind::Scatter ? use(point_data(figure)) : use(bar_data(figure));
}

}  // namespace

std::vector<bool> comparable_runs(const ChartRuns& runs, bool first_is_baseline) {
  const auto rank = [](const log::RunExtent& extent) { return extent.whole ? 2 : extent.torn ? 0 : 1; };
  std::map<QString, const log::RunExtent*> references;
  for (const ChartRun& run : runs.all) {
    const log::RunExtent*& reference = references.try_emplace(run.group, &run.extent).first->second;
    if (!first_is_baseline && rank(run.extent) > rank(*reference)) reference = &run.extent;
  }
  std::vector<bool> comparable;
  for (const ChartRun& run : runs.all) comparable.push_back(run.extent.same_work(*references[run.group]));
  return comparable;
}

QString axis_title(const log::Quantity& quantity) {
  const QString title = metric_title(quantity.name);
  const QString unit = text_of(quantity.is_counter ? quantity.total_unit : quantity.unit);
  return unit == "share" || title.contains(unit, Qt::CaseInsensitive) ? title : title + " (" + unit + ')';
}

void note_clocks(const ChartRuns& runs, const std::string& formula, Notes& notes) {
  static const QRegularExpression cycles{R"((?<![\w.])(kernel_)?cycles\b)"};
  if (text_of(formula).contains(cycles) && runs.clocks_differ())
    notes.add("The runs' clocks differ, so their cycles are not of one length");
}

PointData point_data(const Figure& figure) {
  const ChartSpec& chart = *figure.recipe.chart;
  const ChartRuns& runs = *figure.runs;
  const ChartFormula formula{chart.formula, runs};
  PointData data{.up = axis_title(formula.quantity())};
  if (runs.first_settings.contains(text_of(chart.against))) {
    sweep_points(runs, text_of(chart.against), formula, data);
  } else {
    launch_points(runs, ChartFormula{chart.against, runs}, formula, data);
  }
  if (data.series.empty()) {
    throw InputError(("no kernel in this range has a value on both axes. " + data.notes.lines().join(' '))
                         .trimmed()
                         .chopped(1)
                         .toStdString());
  }
  note_clocks(runs, chart.formula, data.notes);
  return data;
}

RooflineData roofline_data(const ChartRuns& runs) {
  RooflineData data{runs.all[0].roof};
  const bool several = runs.all.size() > 1;
  for (const ChartRun& run : runs.all) {
    if (run.roof != data.roof && run.roof.dram_bytes_per_second > 0 &&
        std::ranges::count(data.other_roofs, run.roof, &RooflineData::Roof::peaks) == 0) {
      data.other_roofs.push_back({run.label, run.roof});
    }
    for (const ChartKernel& kernel : run.kernels) {
      const QString name = several && run.label != kernel.name ? run.label + ": " + kernel.name : kernel.name;
      if (kernel.work.is_untimed()) data.notes.add("Untimed and left out", name);
      if (kernel.work.known() == 0) continue;
      if (!(kernel.flops > 0 && kernel.dram_bytes >= 0 && kernel.work.cycles() > 0)) {
        ++data.left_out;
        continue;
      }
      const double ceiling =
          log::quotient(kernel.flops * run.core_hz, std::max(kernel.compute_cycles, kernel.tensor_cycles));
      const auto is_under = [&](double roof) { return ceiling > 0.9 * roof && ceiling < 1.05 * roof; };
      data.points.push_back(
          {marked(name, text_of(kernel.work.mark())), several ? data.points.size() : kernel.colour,
           kernel.flops / kernel.dram_bytes, kernel.flops / kernel.work.cycles() * run.core_hz, ceiling,
           kernel.tensor_cycles > kernel.compute_cycles,
           ceiling > 0 && !is_under(run.roof.flops_per_second) && !is_under(run.roof.tensor_flops_per_second)});
    }
  }
  return data;
}

QString roofline_lack(const RooflineData& data) {
  if (!(data.roof.flops_per_second > 0 && data.roof.dram_bytes_per_second > 0)) {
    return "A roofline needs the chip's peak rates, which this log does not record.";
  }
  return data.points.empty() ? "A roofline needs a timed kernel with floating-point work; this range has none." : "";
}

QStringList chart_notes(const Figure& figure) {
  return with_chart_data(figure, [](const auto& data) { return data.notes.lines(); });
}

QString chart_csv(const Figure& figure) {
  return with_chart_data(figure, [](const auto& data) {
    QString csv = table_csv(data);
    // Without commas and quotes, a note is one field that starts with "#".
    for (QString& note : data.notes.lines()) csv += "# " + note.remove(QRegularExpression{R"([,"\r\n])"}) + '\n';
    return csv;
  });
}

}  // namespace warpsight::gui
