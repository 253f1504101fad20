#include "gui/figure/chart_data.h"

namespace warpsight::gui {
namespace {

ChartData data_of_kind(const Figure& figure) {
  using Kind = ChartSpec::Kind;
  const ChartRuns& runs = *figure.runs;
  const Recipe& recipe = figure.recipe;
  switch (recipe.chart->kind) {
    case Kind::Scatter: return point_data(runs, recipe);
    case Kind::Pareto: return pareto_data(runs, recipe);
    case Kind::Heatmap: return heat_data(runs, recipe);
    case Kind::Settings: return settings_data(runs, *recipe.chart);
    case Kind::Roofline: return roofline_data(runs);
    default: return bar_data(runs, recipe);
  }
}

}  // namespace

ChartData chart_data(const Figure& figure) {
  ChartData data = data_of_kind(figure);
  for (const ChartRun& run : figure.runs->all)
    std::visit([&](auto& own) { own.notes.add(what_if_note(run.what_if), run.label); }, data);
  return data;
}

QStringList notes_of(const ChartData& data) {
  return std::visit([](const auto& own) { return own.notes.lines(); }, data);
}

}  // namespace warpsight::gui
