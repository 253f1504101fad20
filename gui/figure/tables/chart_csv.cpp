#include "gui/figure/tables/chart_csv.h"

#include <algorithm>

namespace warpsight::gui {
namespace {

QString csv_of_data(const RooflineData& data, const Recipe& /*recipe*/) {
  QString csv = "kernel,flops_per_dram_byte,flops_per_second\n";
  for (const RooflineData::Point& point : data.points) {
    csv +=
        csv_text(point.name) + ',' + csv_number(point.flops_per_byte) + ',' + csv_number(point.flops_per_second) + '\n';
  }
  return csv;
}

QString csv_of_data(const PointData& data, const Recipe& recipe) {
  const bool swept = !data.steps.isEmpty();
  ResultTable table{
      {{{}, {}, false}, {swept ? text_of(recipe.chart->against) : data.across.title, {}, !swept}, {data.up.title}}};
  if (data.has_front) table.columns.push_back({"pareto_front", {}, false});
  for (const PointData::Series& series : data.series) {
    for (const PointData::Point& point : series.points) {
      table.rows.push_back(
          {{{series.name}, {swept ? data.steps[qsizetype(point.x.value)] : "", point.x}, {{}, point.y}}});
      if (data.has_front) table.rows.back().cells.push_back({point.on_front ? "true" : "false"});
    }
  }
  return csv_of(table, "name");
}

QString csv_of_data(const HeatData& data, const Recipe& recipe) {
  QString csv = "name," + csv_text(text_of(recipe.chart->against)) + ',' + csv_text(text_of(recipe.chart->against_up)) +
                ",value\n";
  for (std::size_t y = 0; y < data.cells.size(); ++y) {
    for (std::size_t x = 0; x < data.cells[y].size(); ++x) {
      csv += csv_text(data.quantity) + ',' + csv_text(data.across.values[qsizetype(x)]) + ',' +
             csv_text(data.up.values[qsizetype(y)]) + ',' + csv_number(data.cells[y][x].value) + '\n';
    }
  }
  return csv;
}

QString csv_of_data(const BarData& data, const Recipe& /*recipe*/) {
  ResultTable table = raw_table(data);
  for (ResultTable::Column& column : table.columns) column.heading.clear();
  return csv_of(table, "group");
}

QString csv_of_data(const SettingsData& data, const Recipe& recipe) {
  return csv_of(table_of(data, recipe), "setting");
}

}  // namespace

ResultTable raw_table(const BarData& data) {
  ResultTable table{{{{}, {}, false}}};
  for (const BarData::Series& series : data.series)
    table.columns.push_back({series.name, data.series.size() > 1 ? data.quantity : ""});
  const bool has_total = std::ranges::any_of(data.totals, &Measure::has_error);
  if (has_total) table.columns.push_back({"total", data.quantity});
  for (std::size_t index = 0; index < data.groups.size(); ++index) {
    if (data.groups[index].label.isEmpty()) continue;
    ResultTable::Row& row = table.rows.emplace_back(
        ResultTable::Row{{{data.groups[index].name}}, data.groups[index].is_mean, data.groups[index].starts_section});
    for (const BarData::Series& series : data.series) row.cells.push_back({{}, series.bars[index]});
    if (has_total) row.cells.push_back({{}, data.totals[index]});
  }
  return table;
}

QString chart_csv(const ChartData& data, const Recipe& recipe) {
  return std::visit([&](const auto& own) { return csv_of_data(own, recipe); }, data);
}

}  // namespace warpsight::gui
