#include "gui/figure/data/point_data.h"

#include <algorithm>

#include "gui/figure/data/setting_axis.h"
#include "gui/render/shapes.h"

namespace warpsight::gui {
namespace {

/// What tells each shown column from the others at its step. It is empty if nothing does.
std::map<std::size_t, QString> variants_of(const Results& results, const SettingAxis& axis, const QString& swept) {
  std::map<std::size_t, std::vector<const ChartRun*>> at_step;
  for (const std::size_t column : results.shown_columns())
    at_step[axis.step_of(column)].push_back(results.grid.columns[column].run);
  QStringList settings, keys;
  for (const auto& [step, runs] : at_step) {
    settings << varied_settings(runs);
    for (const ChartRun* run : runs) {
      for (const LabelPart& part : run->role.parts) {
        if (std::ranges::count(runs[0]->role.parts, part) == 0) keys << part.key;
      }
    }
  }
  settings.removeDuplicates();
  std::map<std::size_t, QString> variants;
  for (const std::size_t column : results.shown_columns()) {
    const ChartRun& run = *results.grid.columns[column].run;
    QStringList names;
    // If configurations set the swept value, their names differ along a line.
    if (std::ranges::count(run.role.parts, swept, &LabelPart::key) > 0) {
      for (const LabelPart& part : run.role.parts) {
        if (keys.contains(part.key)) names << part.shown();
      }
    } else {
      for (const QString& key : settings) names << setting_text(key, run.setting(key).value_or("no " + key));
    }
    variants[column] = names.join(", ");
  }
  return variants;
}

void add_lines(const Results::Row& row, const SettingAxis& axis, const std::map<std::size_t, QString>& variants,
               PointData& data) {
  const std::size_t first = data.series.size();
  for (const QString& variant : data.variants) {
    data.series.push_back({variant.isEmpty() ? row.name : row.name + ", " + variant, row.colour,
                           data.series.size() - first, row.is_mean()});
  }
  for (const auto& [column, variant] : variants) {
    if (std::isnan(row.cells[column].value)) continue;
    data.series[first + std::size_t(data.variants.indexOf(variant))].points.push_back(
        {{double(axis.step_of(column))}, row.cells[column]});
  }
  data.keys.push_back({row.name, row.colour, row.is_mean()});
}

PointData line_data(const ChartRuns& runs, const Recipe& recipe) {
  const QString swept = text_of(recipe.chart->against);
  ResultsQuery query = query_of(recipe);
  query.absolute = query.absolute.value_or(!is_speedup(query.formula, runs));
  if (swept == "seed" && !runs.labelled()) throw InputError("only a sweep can be drawn against its seed");
  query.arrange = grid_by_settings;
  query.missing = "No point";
  const Results results = results_of(runs, query);
  const SettingAxis axis{results, swept};
  PointData data{{axis.title}, {results.quantity, results.unit, results.normalized}};
  data.steps = axis.values;
  data.step_labels = axis.labels;
  data.notes = results.notes;
  const std::map<std::size_t, QString> variants = variants_of(results, axis, swept);
  for (const auto& entry : variants) data.variants << entry.second;
  data.variants.removeDuplicates();
  std::ranges::stable_sort(data.variants, {},
                           [](const QString& name) { return amount_of_setting(name.section('=', -1)).value_or(0); });
  for (const Results::Row& row : results.rows) {
    // The suites' means would be more lines in the same black.
    if (!row.is_mean() || (row.suite.isEmpty() && (results.normalized || query.mean != ChartSpec::Mean::Automatic)))
      add_lines(row, axis, variants, data);
  }
  for (PointData::Series& series : data.series)
    std::ranges::stable_sort(series.points, {}, [](const PointData::Point& point) { return point.x.value; });
  if (data.keys.size() == 1 && data.variants.size() > 1) {
    // With one benchmark, colours are free for the variants.
    data.keys.clear();
    for (PointData::Series& series : data.series) {
      series.look = std::exchange(series.variant, 0);
      data.keys.push_back({data.variants[qsizetype(series.look)], series.look});
    }
    data.variants.clear();
  } else if (data.variants.size() > qsizetype(dash_patterns)) {
    data.notes.add(
        QString{"Each benchmark has a line for each of %1 configurations, which are too many to tell apart"}.arg(
            data.variants.size()));
    for (PointData::Series& series : data.series) series.variant = 0;
    data.variants.clear();
  }
  if (data.variants.size() == 1) data.variants.clear();
  std::erase_if(data.series, [](const PointData::Series& series) { return series.points.empty(); });
  return data;
}

PointData launch_data(const ChartRuns& runs, const ChartSpec& chart) {
  constexpr std::size_t most_named = 16;
  if (is_speedup_name(chart.formula) || is_speedup_name(chart.against) || chart.absolute == false)
    throw InputError(
        "a point for each launch has no baseline; for a point for each configuration, write METRIC:pareto");
  const ChartFormula up{chart.formula, runs};
  const ChartFormula across = [&] {
    try {
      return ChartFormula{chart.against, runs};
    } catch (const log::FormulaError& error) {
      // It may be a setting that is misspelt.
      if (!std::string_view{error.what()}.ends_with('?')) require_setting(runs, text_of(chart.against));
      throw;
    }
  }();
  PointData data{{axis_title(across.quantity()), across.quantity().total_unit},
                 {axis_title(up.quantity()), up.quantity().total_unit}};
  std::map<QString, std::size_t> places;
  for (const ChartRun& run : runs.all) {
    if (!run.role.shown) continue;
    if (!across.is_in(run) || !up.is_in(run)) data.notes.add("No points (not counted)", run.label);
    data.notes.add(across.mark(run), run.origin.gpu);
    data.notes.add(up.mark(run), run.origin.gpu);
    for (const ChartLaunch& launch : run.launches) {
      const QString& name = runs.all.size() > 1 ? run.label : launch.kernel;
      if (launch.mark == "untimed") data.notes.add("Untimed launches are left out", name);
      if (!std::isfinite(launch.point.x()) || !std::isfinite(launch.point.y())) continue;
      const std::size_t place = places.try_emplace(marked(name, launch.mark), places.size()).first->second;
      if (place == data.series.size()) data.series.push_back({marked(name, launch.mark), place});
      data.series[place].points.push_back({{launch.point.x()}, {launch.point.y()}});
    }
  }
  if (data.series.empty()) {
    const QString cause = "no kernel in this range has a value on both axes. " + data.notes.lines().join(' ');
    throw InputError(cause.trimmed().chopped(1).toStdString());
  }
  const bool named = data.series.size() > 1 && data.series.size() <= most_named;
  for (PointData::Series& series : data.series) {
    if (named) data.keys.push_back({series.name, series.look});
    if (!named) series.look = 0;
  }
  note_clocks(runs, chart.formula, data.notes);
  return data;
}

}  // namespace

PointData point_data(const ChartRuns& runs, const Recipe& recipe) {
  if (recipe.chart->against.empty()) throw InputError("name a setting or a metric to draw it against");
  return runs.has_setting(text_of(recipe.chart->against)) ? line_data(runs, recipe) : launch_data(runs, *recipe.chart);
}

}  // namespace warpsight::gui
