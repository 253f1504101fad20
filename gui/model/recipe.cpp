#include "gui/model/recipe.h"

#include <algorithm>

namespace warpsight::gui {
namespace {

template <class T>
void fill_if_unset(T& own, const T& common) {
  if (own == T{}) own = common;
}

void inherit_selection(const Selection& common, Selection& own) {
  fill_if_unset(own.benchmarks, common.benchmarks);
  fill_if_unset(own.configs, common.configs);
  fill_if_unset(own.baseline, common.baseline);
  fill_if_unset(own.suites, common.suites);
  for (const NamedList& entry : common.where) {
    if (std::ranges::count(own.where, entry.name, &NamedList::name) == 0) own.where.push_back(entry);
  }
}

}  // namespace

Recipe panel_of(const Recipe& figure, const Recipe& panel) {
  Recipe whole = panel;
  // What chooses among the figure's logs need not fit others.
  if (panel.logs.empty()) {
    whole.logs = figure.logs;
    whole.groups = figure.groups;
    fill_if_unset(whole.labels, figure.labels);
    fill_if_unset(whole.range, figure.range);
    inherit_selection(figure.selection, whole.selection);
    if (whole.comparing == Recipe{}.comparing) whole.comparing = figure.comparing;
    fill_if_unset(whole.annotations, figure.annotations);
  }
  whole.selection.renames.insert(whole.selection.renames.begin(), figure.selection.renames.begin(),
                                 figure.selection.renames.end());
  whole.selection.common_renames = figure.selection.common_renames;
  fill_if_unset(whole.x_label, figure.x_label);
  fill_if_unset(whole.y_label, figure.y_label);
  fill_if_unset(whole.low, figure.low);
  fill_if_unset(whole.high, figure.high);
  fill_if_unset(whole.time_step, figure.time_step);
  fill_if_unset(whole.each, figure.each);
  whole.legend &= figure.legend;
  whole.arrangement.microseconds |= figure.arrangement.microseconds;
  whole.arrangement.fold &= figure.arrangement.fold;
  whole.style = figure.style;
  whole.width = figure.width;
  whole.explain_errors = figure.explain_errors;
  return whole;
}

std::vector<std::string> all_logs(const Recipe& recipe) {
  std::vector<std::string> logs = recipe.logs;
  for (const Recipe& panel : recipe.panels) logs.insert(logs.end(), panel.logs.begin(), panel.logs.end());
  return logs;
}

}  // namespace warpsight::gui
