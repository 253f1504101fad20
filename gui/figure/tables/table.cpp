#include "gui/figure/tables/table.h"

#include <algorithm>

#include "gui/figure/tables/number_style.h"

namespace warpsight::gui {
namespace {

class TableMaker {
 public:
  explicit TableMaker(const Recipe& recipe) : recipe_(recipe), chart_(*recipe.chart) {}

  ResultTable operator()(const BarData& data) const {
    std::vector<Measure> all;
    for (const BarData::Series& series : data.series) all.insert(all.end(), series.bars.begin(), series.bars.end());
    const NumberStyle style{all, data.normalized, data.unit, chart_.digits};
    const QString quantity = named(style.titled(data.quantity));
    const bool alone = data.series.size() == 1 && !data.stacked();
    // Shares always add up to 100.
    const bool has_total = data.stacked() && !data.quantity.endsWith("(%)");
    ResultTable table{{{text_of(recipe_.x_label).isEmpty() ? data.across : text_of(recipe_.x_label), {}, false}}};
    for (const BarData::Series& series : data.series)
      table.columns.push_back({alone ? quantity : series.name, alone ? "" : quantity});
    if (has_total) table.columns.push_back({"total", quantity});
    bool starts = false;
    for (std::size_t index = 0; index < data.groups.size(); ++index) {
      const BarData::Group& group = data.groups[index];
      starts |= group.starts_section || group.label.isEmpty();
      if (group.label.isEmpty()) continue;
      ResultTable::Row& row =
          table.rows.emplace_back(ResultTable::Row{{{group.name}}, group.is_mean, std::exchange(starts, false)});
      if (data.stacked() && !has_total) row.cells[0].measure.mark = data.totals[index].mark;
      for (const BarData::Series& series : data.series) row.cells.push_back(cell(series.bars[index], style));
      if (has_total) row.cells.push_back(cell(data.totals[index], style));
    }
    return table;
  }

  ResultTable operator()(const PointData& data) const {
    std::vector<Measure> xs, ys;
    for (const PointData::Series& series : data.series) {
      for (const PointData::Point& point : series.points) {
        xs.push_back(point.x);
        ys.push_back(point.y);
      }
    }
    const NumberStyle x_style{xs, data.across.normalized, data.across.unit, chart_.digits};
    const NumberStyle y_style{ys, data.up.normalized, data.up.unit, chart_.digits};
    const QString across = recipe_.x_label.empty() ? x_style.titled(data.across.title) : text_of(recipe_.x_label);
    if (!data.steps.isEmpty()) return lines_table(data, across, y_style);
    ResultTable table{{{{}, {}, false}, {across}, {named(y_style.titled(data.up.title))}}};
    if (data.has_front) table.columns.push_back({"Pareto front", {}, false});
    for (const PointData::Series& series : data.series) {
      for (const PointData::Point& point : series.points) {
        table.rows.push_back({{{series.name}, cell(point.x, x_style), cell(point.y, y_style)}});
        if (data.has_front) table.rows.back().cells.push_back({point.on_front ? "yes" : "no"});
      }
    }
    return table;
  }

  ResultTable operator()(const HeatData& data) const {
    std::vector<Measure> all;
    for (const std::vector<Measure>& row : data.cells) all.insert(all.end(), row.begin(), row.end());
    const NumberStyle style{all, data.normalized, data.unit, chart_.digits};
    const QString across = recipe_.x_label.empty() ? data.across.title : text_of(recipe_.x_label);
    ResultTable table{{{named(data.up.title), {}, false}}};
    for (const QString& label : data.across.labels)
      table.columns.push_back({label, style.titled(data.quantity) + (across.isEmpty() ? "" : ", by " + across)});
    for (std::size_t y = 0; y < data.cells.size(); ++y) {
      ResultTable::Row row{{{data.up.labels[qsizetype(y)]}}};
      for (const Measure& measure : data.cells[y]) row.cells.push_back(cell(measure, style));
      table.rows.insert(chart_.against_up == "benchmark" ? table.rows.begin() : table.rows.end(), std::move(row));
    }
    return table;
  }

  ResultTable operator()(const RooflineData& data) const {
    if (const QString lack = roofline_lack(data); !lack.isEmpty()) throw InputError(lack.toStdString());
    std::vector<Measure> intensities, rates;
    for (const RooflineData::Point& point : data.points) {
      intensities.push_back({point.flops_per_byte});
      rates.push_back({point.flops_per_second});
    }
    const NumberStyle intensity{intensities, false, {}, chart_.digits}, rate{rates, false, "FLOP/s", chart_.digits};
    ResultTable table{{{{}, {}, false}, {"FLOP / DRAM byte"}, {rate.multiple()}}};
    for (std::size_t index = 0; index < data.points.size(); ++index)
      table.rows.push_back(
          {{{data.points[index].name}, cell(intensities[index], intensity), cell(rates[index], rate)}});
    return table;
  }

  ResultTable operator()(const SettingsData& data) const {
    ResultTable table;
    for (const QString& heading : data.headings) table.columns.push_back({heading, {}, false});
    for (const QStringList& texts : data.rows) {
      ResultTable::Row row{.starts_section = table.rows.size() == data.first_varied};
      for (const QString& text : texts) row.cells.push_back({text});
      table.rows.push_back(std::move(row));
    }
    return table;
  }

 private:
  QString named(const QString& usual) const { return recipe_.y_label.empty() ? usual : text_of(recipe_.y_label); }

  ResultTable::Cell cell(const Measure& measure, const NumberStyle& style) const {
    return {style.text(measure, chart_.errors == ChartSpec::Errors::Range), measure};
  }

  ResultTable lines_table(const PointData& data, const QString& across, const NumberStyle& style) const {
    ResultTable table{{{{}, {}, false}}};
    for (const QString& label : data.step_labels)
      table.columns.push_back({label, named(style.titled(data.up.title)) + (across.isEmpty() ? "" : ", by " + across)});
    for (const PointData::Series& series : data.series) {
      const bool starts = series.is_mean && !table.rows.empty() && !table.rows.back().is_mean;
      ResultTable::Row row{std::vector(table.columns.size(), cell({}, style)), series.is_mean, starts};
      row.cells[0] = {series.name};
      for (const PointData::Point& point : series.points)
        row.cells[1 + std::size_t(point.x.value)] = cell(point.y, style);
      table.rows.push_back(std::move(row));
    }
    return table;
  }

  const Recipe& recipe_;
  const ChartSpec& chart_;
};

QStringList plain_row_names(const ResultTable& table) {
  QStringList names;
  for (const ResultTable::Row& row : table.rows) {
    if (!row.is_mean) names << row.cells[0].text;
  }
  return names;
}

}  // namespace

ResultTable table_of(const ChartData& data, const Recipe& recipe) {
  ResultTable table = std::visit(TableMaker{recipe}, data);
  table.title = text_of(recipe.title);
  return table;
}

std::optional<ResultTable> side_by_side(const std::vector<ResultTable>& tables) {
  ResultTable joined{{tables[0].columns[0]}};
  for (const ResultTable& table : tables) {
    if (plain_row_names(table) != plain_row_names(tables[0]) || !table.columns.back().numeric) return {};
    const std::size_t before = joined.columns.size();
    for (ResultTable::Column column : std::span{table.columns}.subspan(1)) {
      if (!table.title.isEmpty()) (column.heading.isEmpty() ? column.name : column.heading) = table.title;
      joined.columns.push_back(column);
    }
    // Rows are matched in order, since a mean that only some have stands among them.
    auto place = joined.rows.begin();
    for (const ResultTable::Row& row : table.rows) {
      const auto is_same = [&](const ResultTable::Row& old) {
        return old.is_mean == row.is_mean && old.cells[0].text == row.cells[0].text;
      };
      const auto known = std::find_if(place, joined.rows.end(), is_same);
      // A mean of another kind follows those that are there for its suite, or for all.
      while (place != joined.rows.end() && place->is_mean && (row.starts_section || !place->starts_section)) ++place;
      place = known != joined.rows.end() ? known
                                         : joined.rows.insert(place, {{row.cells[0]}, row.is_mean, row.starts_section});
      place->cells.resize(before);
      place->cells.insert(place->cells.end(), row.cells.begin() + 1, row.cells.end());
      ++place;
    }
  }
  for (std::size_t index = 0; index < joined.rows.size(); ++index) {
    joined.rows[index].cells.resize(joined.columns.size());
    if (index > 0 && joined.rows[index].is_mean && joined.rows[index - 1].is_mean &&
        joined.rows[index - 1].starts_section)
      joined.rows[index].starts_section = false;
  }
  return joined;
}

}  // namespace warpsight::gui
