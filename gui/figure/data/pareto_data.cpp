#include <algorithm>

#include "gui/figure/data/point_data.h"
#include "gui/figure/data/setting_axis.h"

namespace warpsight::gui {
namespace {

/// One of the two axes, with a value for each column of the grid.
struct Criterion {
  PointData::Axis axis;
  std::vector<Measure> values;
};

/// More of a count, a time or a setting is a cost. More of a speed-up, a share or a rate is a gain.
Criterion criterion_of(const Results& results, ChartSpec::Better better) {
  const bool is_gain = results.is_speedup || results.is_rate;
  return {{results.quantity, results.unit, results.normalized,
           better == ChartSpec::Better::Automatic ? is_gain : better == ChartSpec::Better::Higher},
          results.summary().cells};
}

Criterion criterion_of_setting(const Results& results, const QString& key, ChartSpec::Better better) {
  const SettingAxis setting{results, key};
  const QString unit = setting.labels.back().section(' ', 1);
  const double per_unit = unit.isEmpty() ? 1 : amount_of_setting("1 " + unit).value_or(1);
  Criterion made{{marked(setting.title, unit), {}, false, better == ChartSpec::Better::Higher}};
  made.values.resize(results.grid.columns.size());
  for (const std::size_t column : results.shown_columns()) {
    const std::optional<double> amount = amount_of_setting(setting.values[qsizetype(setting.step_of(column))]);
    if (!amount) throw InputError(key.toStdString() + " is no number, so it cannot be an axis of a Pareto chart");
    made.values[column] = {*amount / per_unit};
  }
  return made;
}

void find_front(PointData& data) {
  const auto merit = [&](const PointData::Series& series) {
    const PointData::Point& point = series.points[0];
    return QPointF{data.across.higher_is_better ? point.x.value : -point.x.value,
                   data.up.higher_is_better ? point.y.value : -point.y.value};
  };
  for (PointData::Series& series : data.series) {
    const QPointF own = merit(series);
    series.points[0].on_front = std::ranges::none_of(data.series, [&](const PointData::Series& rival) {
      const QPointF other = merit(rival);
      return other.x() >= own.x() && other.y() >= own.y() && (other.x() > own.x() || other.y() > own.y());
    });
  }
}

/// If there are too many to tell apart, only those on the front have a colour and a name.
void add_keys(PointData& data) {
  constexpr std::size_t most_named = 12;
  const bool all = data.series.size() <= most_named;
  for (PointData::Series& series : data.series) {
    if (!all) series.look = series.points[0].on_front ? data.keys.size() : PointData::plain_look;
    if (series.look != PointData::plain_look) data.keys.push_back({series.name, series.look});
  }
  if (data.keys.size() < data.series.size()) data.keys.push_back({"others", PointData::plain_look});
}

}  // namespace

PointData pareto_data(const ChartRuns& runs, const Recipe& recipe) {
  const ChartSpec& chart = *recipe.chart;
  if (chart.against.empty()) throw InputError("a Pareto chart needs a second metric, or a setting, to be against");
  ResultsQuery query = query_of(recipe);
  query.arrange = grid_by_settings;
  query.needs_mean = true;
  query.missing = "No point";
  const Results results = results_of(runs, query);
  const Criterion up = criterion_of(results, chart.better);
  PointData data{.up = up.axis, .has_front = true, .notes = results.notes};
  Criterion across;
  if (runs.has_setting(text_of(chart.against))) {
    across = criterion_of_setting(results, text_of(chart.against), chart.better_against);
  } else {
    query.formula = chart.against;
    const Results second = results_of(runs, query);
    across = criterion_of(second, chart.better_against);
    data.notes.add(second.notes);
  }
  data.across = across.axis;
  for (const std::size_t column : results.shown_columns()) {
    const Grid::Column& config = results.grid.columns[column];
    const PointData::Point point{across.values[column], up.values[column]};
    if (std::isnan(point.x.value) || std::isnan(point.y.value)) continue;
    data.series.push_back({marked(config.name, point.y.mark), config.colour, 0, false, {point}});
  }
  if (data.series.size() < 2) throw InputError("a Pareto chart needs two configurations or more that have both values");
  if (results.rows.size() > 1) {
    data.notes.add(
        QString{"Each point is the %1 of %2 benchmarks"}.arg(results.mean_name).arg(results.summary().members.size()));
  }
  find_front(data);
  add_keys(data);
  return data;
}

}  // namespace warpsight::gui
