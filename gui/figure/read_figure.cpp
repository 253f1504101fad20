#include "gui/figure/read_figure.h"

#include <algorithm>

#include "gui/figure/diagram.h"
#include "gui/figure/panels.h"
#include "gui/model/choose_runs.h"

namespace warpsight::gui {
namespace {

Figure read_tracks(const Recipe& recipe, FigureFormat format, const OpenLog& open) {
  std::vector<std::shared_ptr<const Contents>> logs;
  for (std::size_t index = 0; index < recipe.logs.size(); ++index) {
    const auto contents = std::make_shared<Contents>(*open(index));
    // Nothing that is drawn needs these, and they are most of a small log's.
    contents->catalog.programs = std::vector<log::ProgramInfo>{};
    contents->catalog.schema = {};
    std::string{}.swap(contents->catalog.run.configuration);
    logs.push_back(contents);
  }
  Figure figure = plan_figure(recipe, logs);
  for (std::size_t index = 0; index < logs.size(); ++index) {
    const std::shared_ptr<log::Reader> reader = open(index);
    read_source(*reader, recipe, format, figure.sources[index]);
    figure.origins.push_back(origin_of(*reader, recipe.logs[index]));
    if (index < recipe.roles.size() && !recipe.roles[index].place.isEmpty())
      figure.origins.back().name = recipe.roles[index].place;
  }
  return figure;
}

Figure read_diagrams(const Recipe& recipe, const OpenLog& open) {
  Figure figure{recipe};
  std::vector<std::pair<QString, std::shared_ptr<const Diagram>>> labelled;
  for (std::size_t index = 0; index < recipe.logs.size(); ++index) {
    const std::shared_ptr<log::Reader> reader = open(index);
    labelled.emplace_back(label_of(recipe, index), read_diagram(*reader, recipe));
    figure.origins.push_back(origin_of(*reader, recipe.logs[index]));
  }
  figure.diagram = stack_diagrams(std::move(labelled));
  return figure;
}

Figure read_one(const Recipe& given, FigureFormat format, FigureLogs& logs) {
  const Recipe recipe = logs.choose_runs(given);
  const OpenLog open = logs.opener(recipe.logs);
  if (!recipe.chart && recipe.numbers.empty()) return read_tracks(recipe, format, open);
  if (recipe.numbers.empty() && is_diagram(*recipe.chart)) return read_diagrams(recipe, open);
  Figure figure{recipe, std::make_shared<const ChartRuns>(read_chart_runs(recipe, open, &logs.summaries()))};
  for (const ChartRun& run : figure.runs->all) figure.origins.push_back(run.origin);
  std::optional<ChartSpec>& chart = figure.recipe.chart;
  if (chart && chart->kind == ChartSpec::Kind::Bars && chart->formula.empty())
    chart->formula = default_sweep_formula(*figure.runs);
  return figure;
}

/// A panel for each log of `whole`.
std::vector<Recipe> split_by_log(const Recipe& whole, const Recipe& chosen) {
  if (!chosen.roles.empty() && whole.chart)
    throw InputError("a sweep's charts are split by benchmark, suite or config, not by log");
  std::vector<Recipe> parts;
  for (std::size_t index = 0; index < chosen.logs.size(); ++index) {
    Recipe& part = parts.emplace_back(whole);
    part.logs = {chosen.logs[index]};
    part.labels = part.groups = {};
    part.selection = {};
    part.title = label_of(chosen, index).toStdString();
  }
  return parts;
}

/// The panels that a recipe's `each` makes of it, with their names for titles.
std::vector<Recipe> split(const Recipe& whole, FigureLogs& logs) {
  using Each = Recipe::Each;
  const Recipe chosen = logs.choose_runs(whole);
  if (whole.each == Each::Log) return split_by_log(whole, chosen);
  if (chosen.roles.empty())
    throw InputError(
        "only a sweep has benchmarks, suites and configurations; other logs can have a panel for each `log`");
  std::vector<Recipe> parts;
  for (const RunRole& role : chosen.roles) {
    // The baseline's own panel would be all 1.
    const bool is_relative = whole.chart && (is_speedup_name(whole.chart->formula) || whole.chart->absolute == false);
    if (!role.shown || (whole.each == Each::Config && is_relative && role.config == role.baseline)) continue;
    const QString suite = role.suite.isEmpty() ? "other" : role.suite;
    const std::string title = (whole.each == Each::Benchmark ? role.group
                               : whole.each == Each::Suite   ? suite
                                                             : role.series)
                                  .toStdString();
    auto part = std::ranges::find(parts, title, &Recipe::title);
    if (part == parts.end()) {
      part = parts.insert(part, whole);
      part->title = title;
      (whole.each == Each::Config ? part->selection.configs : part->selection.benchmarks).clear();
      // With one configuration chosen, that would pass for the baseline.
      if (whole.each == Each::Config && whole.selection.baseline.empty())
        part->selection.baseline = role.baseline.toStdString();
    }
    if (whole.each == Each::Config) part->selection.configs = {role.config.toStdString()};
    if (whole.each != Each::Config) part->selection.benchmarks.push_back(role.benchmark.toStdString());
  }
  if (parts.empty()) throw InputError("there is no configuration but the baseline to compare with it");
  return parts;
}

std::vector<Recipe> whole_panels(const Recipe& recipe, FigureLogs& logs) {
  std::vector<Recipe> panels;
  const auto add = [&](const Recipe& panel, const std::string& title) {
    if (panel.each == Recipe::Each::Nothing) return panels.push_back(panel);
    for (Recipe& part : split(panel, logs)) {
      if (!title.empty()) part.title = title + ", " + part.title;
      panels.push_back(std::move(part));
    }
  };
  if (recipe.panels.empty()) add(recipe, {});
  for (const Recipe& panel : recipe.panels) in_panel(panels.size(), [&] { add(panel_of(recipe, panel), panel.title); });
  if (panels.size() > most_panels)
    throw InputError("this makes " + std::to_string(panels.size()) + " panels, and the limit is 26");
  return panels;
}

}  // namespace

std::shared_ptr<log::Reader> FigureLogs::open(const std::string& path, const std::vector<std::string>& beside) {
  constexpr std::size_t most_kept = 4;
  if (const auto kept = kept_.find(path); kept != kept_.end()) return kept->second;
  std::shared_ptr<log::Reader> simulated;
  std::shared_ptr<log::Reader> reader = open_log(path, [&] {
    const auto other = std::ranges::find_if_not(beside, log::is_profile);
    if (other != beside.end()) simulated = open(*other, beside);
    return simulated.get();
  });
  if (kept_.size() < most_kept) kept_[path] = reader;
  return reader;
}

OpenLog FigureLogs::opener(const std::vector<std::string>& paths) {
  return [this, &paths](std::size_t index) { return open(paths[index], paths); };
}

Recipe FigureLogs::choose_runs(const Recipe& recipe) {
  return gui::choose_runs(recipe, [this](const std::string& path) {
    SettingValues settings;
    for (auto& setting : settings_of(open(path, {})->catalog())) settings.insert(std::move(setting));
    return settings;
  });
}

Figure read_figure(const Recipe& recipe, FigureFormat format, FigureLogs& logs) {
  figure_style(recipe.style);
  require_known_renames(recipe);
  if (!recipe.numbers.empty() || (recipe.panels.empty() && recipe.each == Recipe::Each::Nothing))
    return read_one(recipe, format, logs);
  Figure figure{recipe};
  for (const Recipe& panel : whole_panels(recipe, logs)) {
    figure.panels.push_back(in_panel(figure.panels.size(), [&] { return read_one(panel, format, logs); }));
    figure.origins.insert(figure.origins.end(), figure.panels.back().origins.begin(),
                          figure.panels.back().origins.end());
  }
  return figure;
}

}  // namespace warpsight::gui
