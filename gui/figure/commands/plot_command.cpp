#include "gui/figure/commands/plot_command.h"

#include <algorithm>
#include <cstdio>

#include "gui/figure/commands/plot_options.h"
#include "gui/figure/commands/plot_requests.h"
#include "gui/model/recipe_places.h"
#include "gui/model/sweep.h"
#include "logformat/analysis/text.h"
#include "support/draft.h"

namespace warpsight::gui {
namespace {

void check_recipe_option(const PlotArguments& given) {
  if (given.recipe.empty()) return;
  if (real_path(given.recipe) == real_path(given.output))
    throw InputError(Location{given.recipe}, "the figure and its recipe need a name each");
  check_recipe_output(given.recipe, given.inputs);
}

/// Logs that are named take the place of the recipe's.
Recipe recipe_for_logs(const std::string& path, const std::vector<std::string>& logs) {
  Recipe recipe = path.empty() ? Recipe{} : load_recipe(path);
  if (!logs.empty()) {
    // A recipe's labels serve for as many other logs.
    if (logs.size() != recipe.logs.size() || is_sweep(text_of(logs[0]))) recipe.labels = recipe.groups = {};
    recipe.logs.clear();
  }
  if (!path.empty()) require_allowed_logs(path, all_logs(recipe));
  if (!logs.empty()) recipe.logs = logs;
  return recipe;
}

/// Each recipe's panels, or else the recipe as one, on the first one's page.
Recipe as_panels(const std::vector<std::string>& paths, const std::vector<std::string>& logs) {
  Recipe figure;
  for (const std::string& path : paths) {
    const Recipe own = recipe_for_logs(path, logs);
    if (!own.numbers.empty()) throw InputError(Location{path}, "numbers make no panel");
    if (figure.panels.empty())
      figure = {.style = own.style,
                .font_size = own.font_size,
                .greyscale = own.greyscale,
                .explain_errors = own.explain_errors};
    if (own.panels.empty()) figure.panels.push_back(own);
    for (const Recipe& panel : own.panels) figure.panels.push_back(panel_of(own, panel));
  }
  for (Recipe& panel : figure.panels)
    figure.selection.common_renames.insert(figure.selection.common_renames.end(),
                                           panel.selection.common_renames.begin(),
                                           panel.selection.common_renames.end());
  return figure;
}

void set_usual_content(bool for_table, FigureLogs& logs, Recipe& recipe) {
  if (is_sweep(text_of(recipe.logs[0])) || for_table) {
    recipe.chart = ChartSpec{ChartSpec::Kind::Bars};
    return;
  }
  const auto card = std::ranges::find_if(recipe.logs, log::is_profile);
  const std::size_t index = card == recipe.logs.end() ? 0 : std::size_t(card - recipe.logs.begin());
  recipe.arrangement.tracks = default_tracks(Contents{*logs.opener(recipe.logs)(index)});
}

}  // namespace

void plot(const PlotArguments& given) {
  const FigureFormat format = figure_format(given.output);
  if (given.macros && format != FigureFormat::Latex)
    throw InputError("--macros are LaTeX, so the output's name must end in .tex");
  check_recipe_option(given);
  const auto first_log =
      std::ranges::find_if(given.inputs, [](const std::string& path) { return !path.ends_with(".toml"); });
  const std::vector<std::string> recipes{given.inputs.begin(), first_log}, paths{first_log, given.inputs.end()};
  Recipe recipe =
      recipes.size() > 1 ? as_panels(recipes, paths) : recipe_for_logs(recipes.empty() ? "" : recipes[0], paths);
  if (all_logs(recipe).empty() || (recipe.logs.empty() && !given.metrics.empty()))
    throw InputError("name a log to plot");
  apply_figure_options(given, recipe);
  if (std::ranges::any_of(recipe.logs, log::is_profile) && given.align.empty() && recipes.empty())
    recipe.comparing.align = Align::Kernel;

  FigureLogs logs;
  if (!given.pairs.empty()) {
    const std::vector<std::string> chosen = logs.choose_runs(recipe).logs;
    require_pairs(recipe.comparing.pairs, chosen.size(), logs.opener(chosen));
  }
  if (given.metrics.empty() && !given.against.empty()) throw InputError("--against needs a --metric");
  if (!given.metrics.empty()) set_content(given, format, logs, recipe);
  if (!recipe.has_content()) set_usual_content(given.table || is_table(format), logs, recipe);
  apply_content_options(given, recipe);

  const Figure figure = read_figure(recipe, format, logs);
  save_figure(given.output, format, render_figure(figure, format));
  if (!given.recipe.empty()) {
    set_output(given.recipe, given.output, recipe);
    save_recipe(given.recipe, recipe);
  }
  for (const QString& note : figure_notes(figure))
    std::fprintf(stderr, "warpsight: note: %s\n", log::printable(note.toStdString()).c_str());
}

}  // namespace warpsight::gui
