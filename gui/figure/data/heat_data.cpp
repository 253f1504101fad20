#include "gui/figure/data/heat_data.h"

#include <array>

#include "gui/figure/data/setting_axis.h"

namespace warpsight::gui {
namespace {

[[noreturn]] void refuse_shared_cell(const Grid::Column& first, const Grid::Column& second) {
  throw InputError(("\"" + first.name + "\" and \"" + second.name + "\" fall in one cell of the heatmap; " +
                    "choose one with --where or --config, or in a recipe with [select]")
                       .toStdString());
}

}  // namespace

HeatData heat_data(const ChartRuns& runs, const Recipe& recipe) {
  const std::array keys{text_of(recipe.chart->against), text_of(recipe.chart->against_up)};
  if (keys[0].isEmpty() || keys[1].isEmpty() || keys[0] == keys[1])
    throw InputError("a heatmap needs two different settings to be against");
  ResultsQuery query = query_of(recipe);
  query.arrange = grid_by_settings;
  query.errors = ChartSpec::Errors::None;
  query.missing = "No value";
  const bool by_benchmark = keys[0] == "benchmark" || keys[1] == "benchmark";
  query.needs_mean = !by_benchmark;
  const Results results = results_of(runs, query);
  const std::vector<Results::Row> rows = by_benchmark ? results.rows : std::vector{results.summary()};

  HeatData data{
      .quantity = results.quantity, .unit = results.unit, .normalized = results.normalized, .notes = results.notes};
  if (rows[0].is_mean()) {
    data.notes.add(QString{"Each cell is the %1 of %2 benchmarks"}.arg(results.mean_name).arg(rows[0].members.size()));
  }
  std::array<std::optional<SettingAxis>, 2> settings;
  for (const std::size_t index : {0, 1}) {
    HeatData::Axis& axis = index == 0 ? data.across : data.up;
    if (keys[index] == "benchmark") {
      // Names read downwards, though numbers grow upwards.
      for (const Results::Row& row : rows) axis.values.insert(index == 0 ? axis.values.size() : 0, row.name);
      axis.labels = axis.values;
      continue;
    }
    require_setting(runs, keys[index]);
    const SettingAxis& setting = settings[index].emplace(results, keys[index]);
    axis = {setting.title, setting.values, setting.labels};
  }
  data.cells.assign(std::size_t(data.up.values.size()), std::vector<Measure>(std::size_t(data.across.values.size())));
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> owners;
  for (const std::size_t column : results.shown_columns()) {
    for (std::size_t row = 0; row < rows.size(); ++row) {
      const std::size_t x = settings[0] ? settings[0]->step_of(column) : row;
      const std::size_t y = settings[1] ? settings[1]->step_of(column) : rows.size() - 1 - row;
      if (const auto [owner, is_new] = owners.try_emplace({x, y}, column); !is_new)
        refuse_shared_cell(results.grid.columns[owner->second], results.grid.columns[column]);
      data.cells[y][x] = rows[row].cells[column];
    }
  }
  return data;
}

}  // namespace warpsight::gui
