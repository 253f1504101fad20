#include "gui/figure/data/bar_data.h"

#include "gui/render/theme.h"

namespace warpsight::gui {
namespace {

/// A group for each category, and a series for each log, or for each kernel of a single log.
BarData histogram_data(const ChartRuns& runs, const Recipe& recipe) {
  const ChartSpec& chart = *recipe.chart;
  const ChartFormula formula{chart.formula, runs};
  const log::Quantity& quantity = formula.quantity();
  if (quantity.categories.empty())
    throw InputError("a histogram needs a counter with categories, such as mem.load_latency");
  if (chart.absolute == false) throw InputError("a histogram cannot be normalized");
  const bool counts = chart.absolute == true;
  const Results results = results_of(runs, {.formula = chart.formula,
                                            .absolute = true,
                                            .errors = chart.errors,
                                            .arrange = plain_grid,
                                            .any_work = !counts,
                                            .explain_errors = recipe.explain_errors});
  const QString unit = text_of(quantity.total_unit);
  BarData data{.quantity = counts ? unit : "Share of " + unit + " (%)",
               .across = metric_title(quantity.name) + (quantity.name.ends_with("latency") ? " (cycles)" : ""),
               .ordered = true,
               .notes = results.notes};
  for (const std::string& category : quantity.categories) data.groups.push_back({text_of(category), text_of(category)});
  for (const Results::Row& row : results.rows) {
    if (!(row.cells[0].value > 0)) continue;
    BarData::Series series{marked(row.name, row.cells[0].mark), series_colour(data.series.size()), data.series.size()};
    for (const std::string& category : quantity.categories) {
      BySeed values;
      for (const GridEntry& entry : results.grid.rows[row.in_grid].cells[0]) {
        if (entry.work == nullptr) continue;
        const log::Layout& layout = *entry.run->layout;
        const double count = layout.sum(entry.work->counts, quantity.name, category);
        values[entry.run->seed()] = counts ? count : 100 * count / layout.sum(entry.work->counts, quantity.name);
      }
      series.bars.push_back(over_seeds(values, false, chart.errors));
    }
    data.series.push_back(std::move(series));
  }
  if (data.series.empty()) throw InputError("no kernel in this range has a value of " + chart.formula);
  return data;
}

}  // namespace

BarData groups_of(const Results& results) {
  BarData data{
      .quantity = results.quantity, .unit = results.unit, .normalized = results.normalized, .notes = results.notes};
  const std::vector<Grid::Row>& rows = results.grid.rows;
  const bool suites = std::ranges::count(rows, rows[0].suite, &Grid::Row::suite) < std::ssize(rows);
  for (const Results::Row& row : results.rows) {
    const std::size_t index = data.groups.size();
    const bool is_overall = row.is_mean() && row.suite.isEmpty();
    const bool starts = index == 0 || is_overall || row.suite != results.rows[index - 1].suite;
    data.groups.push_back({row.is_mean() ? results.mean_name : row.name, row.name, row.is_mean(), starts && index > 0});
    if (!suites) continue;
    if (starts) data.headings.push_back({is_overall ? "all" : row.suite.isEmpty() ? "other" : row.suite, index});
    data.headings.back().last = index + 1;
  }
  return data;
}

BarData bar_data(const ChartRuns& runs, const Recipe& recipe) {
  const ChartSpec& chart = *recipe.chart;
  if (chart.kind == ChartSpec::Kind::Histogram) return histogram_data(runs, recipe);
  if (chart.kind == ChartSpec::Kind::Breakdown || !ChartFormula{chart.formula, runs}.quantity().categories.empty())
    return breakdown_data(runs, recipe);
  const Results results = results_of(runs, query_of(recipe));
  BarData data = groups_of(results);
  for (const std::size_t index : results.shown_columns()) {
    const Grid::Column& column = results.grid.columns[index];
    data.series.push_back({column.name.isEmpty() ? metric_title(chart.formula) : column.name,
                           series_colour(column.colour), column.colour});
    for (const Results::Row& row : results.rows) data.series.back().bars.push_back(row.cells[index]);
  }
  return data;
}

}  // namespace warpsight::gui
