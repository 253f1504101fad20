#include "gui/figure/commands/plot_options.h"

#include <QRegularExpression>
#include <algorithm>
#include <map>

#include "gui/model/format.h"
#include "gui/model/recipe_names.h"
#include "logformat/analysis/diff.h"
#include "logformat/report/stats.h"
#include "support/text.h"

namespace warpsight::gui {
namespace {

double parse_inches(const char* option, const std::string& text, double least) {
  static const QRegularExpression length{R"(\A(\d*\.?\d+) ?(in|cm|mm|pt|)\z)"};
  static const std::map<QString, double> per_inch{{"", 1}, {"in", 1}, {"cm", 2.54}, {"mm", 25.4}, {"pt", 72}};
  const QRegularExpressionMatch match = length.match(text_of(text));
  const double inches = match.hasMatch() ? match.captured(1).toDouble() / per_inch.at(match.captured(2)) : 0;
  if (inches >= least && inches <= 40) return inches;
  throw InputError(QString{"%1 needs a length from %2in to 40in, such as 3.33in or 85mm, not \"%3\""}
                       .arg(option, QString::number(least), text_of(text))
                       .toStdString());
}

template <class Enum>
void choose_if_given(const char* option, const std::string& text, const Names& names, Enum& choice) {
  if (text.empty()) return;
  const auto found = std::ranges::find(names, lowercase(trim(text)));
  if (found == names.end()) throw InputError(option + (" is \"" + text + "\"; choose one of: ") + join(names));
  choice = Enum(found - names.begin());
}

int count_within(const char* option, std::uint64_t count, std::uint64_t least, std::uint64_t most) {
  if (count >= least && count <= most) return int(count);
  throw InputError(option + (" must be from " + std::to_string(least) + " to " + std::to_string(most)));
}

/// A name that is given again gets more members.
std::vector<NamedList> parse_lists(const std::vector<std::string>& texts, const std::string& usage) {
  std::vector<NamedList> lists;
  for (const std::string& text : texts) {
    const NamedList entry = parse_named(text, usage);
    const auto known = std::ranges::find(lists, entry.name, &NamedList::name);
    known == lists.end() ? lists.push_back(entry) : known->members.push_back(entry.members[0]);
  }
  return lists;
}

void apply_selection(const PlotArguments& given, Selection& selection) {
  if (!given.benchmarks.empty()) selection.benchmarks = given.benchmarks;
  if (!given.configs.empty()) selection.configs = given.configs;
  if (!given.baseline.empty()) selection.baseline = given.baseline;
  if (!given.suites.empty()) selection.suites = parse_lists(given.suites, "--suite needs NAME=BENCHMARK,BENCHMARK");
  for (const NamedList& filter : parse_lists(given.filters, "--where needs KEY=VALUE")) {
    std::erase_if(selection.where, [&](const NamedList& old) { return old.name == filter.name; });
    selection.where.push_back(filter);
  }
  for (const std::string& text : given.renames) {
    const std::size_t split = text.rfind('=');
    if (split == std::string::npos || split == 0 || split + 1 == text.size())
      throw InputError("--rename needs OLD=NEW, not \"" + text + '"');
    selection.renames.emplace_back(trim(text.substr(0, split)), trim(text.substr(split + 1)));
  }
}

void apply_comparing(const PlotArguments& given, Comparing& comparing) {
  // A range of cycles is taken to mean the same cycles of every log.
  if (!given.range.empty() && comparing.align == Align::Launch) comparing.align = Align::Cycle;
  if (!given.pairs.empty()) comparing = {Align::Kernel, comparing.side_by_side};
  for (const std::string& pair : given.pairs) comparing.pairs.push_back(log::parse_pair(pair));
  if (!given.align.empty()) comparing.align = parse_align(given.align);
  if (given.side_by_side) comparing.side_by_side = true;
}

}  // namespace

NamedList parse_named(const std::string& text, const std::string& usage) {
  const std::size_t split = text.find('=');
  NamedList entry{std::string{trim(text.substr(0, split))}};
  if (split != std::string::npos) entry.members = {std::string{trim(text.substr(split + 1))}};
  if (entry.name.empty() || entry.members.empty() || entry.members[0].empty())
    throw InputError(usage + ", not \"" + text + '"');
  return entry;
}

void apply_figure_options(const PlotArguments& given, Recipe& recipe) {
  if (given.absolute && given.normalize) throw InputError("choose one of --absolute and --normalize");
  if (given.share_axes && given.separate_axes) throw InputError("choose one of --share-axes and --separate-axes");
  if (!given.labels.empty()) recipe.labels = given.labels;
  if (!given.range.empty()) recipe.range = log::parse_range(given.range);
  if (!given.style.empty()) recipe.style = given.style;
  if (!given.width.empty()) recipe.width = parse_inches("--width", given.width, 1.5);
  if (!given.height.empty()) recipe.height = parse_inches("--height", given.height, 0.75);
  if (!given.title.empty()) recipe.title = given.title;
  if (!given.x_label.empty()) recipe.x_label = given.x_label;
  if (!given.y_label.empty()) recipe.y_label = given.y_label;
  if (given.microseconds) recipe.arrangement.microseconds = true;
  if (given.no_fold) recipe.arrangement.fold = false;
  if (given.greyscale) recipe.greyscale = true;
  if (given.macros) recipe.macros = true;
  if (given.columns) recipe.columns = count_within("--columns", *given.columns, 1, most_panels);
  if (given.share_axes || given.separate_axes) recipe.share_axes = given.share_axes;
  choose_if_given("--each", given.each, each_names, recipe.each);
  apply_selection(given, recipe.selection);
  apply_comparing(given, recipe.comparing);
  for (Recipe& panel : recipe.panels) {
    if (!panel.logs.empty()) apply_selection(given, panel.selection);
  }
}

void apply_content_options(const PlotArguments& given, Recipe& recipe) {
  using Kind = ChartSpec::Kind;
  std::vector<ChartSpec*> charts;
  if (recipe.chart) charts.push_back(&*recipe.chart);
  for (Recipe& panel : recipe.panels) {
    if (panel.chart) charts.push_back(&*panel.chart);
  }
  const auto apply = [&](bool is_given, const std::vector<Kind>& kinds, const char* need, const auto& change) {
    const auto fits = [&](const ChartSpec* chart) { return std::ranges::count(kinds, chart->kind) > 0; };
    if (is_given && need != nullptr && std::ranges::none_of(charts, fits)) throw InputError(need);
    for (ChartSpec* chart : charts) {
      if (is_given && fits(chart)) change(*chart);
    }
  };
  const std::vector measured{Kind::Bars, Kind::Histogram, Kind::Breakdown, Kind::Scatter, Kind::Heatmap, Kind::Pareto};
  // Tracks are always in their own unit.
  apply(given.absolute, measured, nullptr, [](ChartSpec& chart) { chart.absolute = true; });
  apply(given.normalize, measured, "--normalize needs bars, such as -m sm.ipc:bars",
        [](ChartSpec& chart) { chart.absolute = false; });
  apply(!given.mean.empty(), measured, "--mean needs a chart, such as -m speedup",
        [&](ChartSpec& chart) { choose_if_given("--mean", given.mean, mean_names, chart.mean); });
  apply(!given.errors.empty(), measured, "--errors needs a chart, such as -m speedup",
        [&](ChartSpec& chart) { choose_if_given("--errors", given.errors, errors_names, chart.errors); });
  apply(given.digits.has_value(), measured, "--digits needs a chart or a table of results",
        [&](ChartSpec& chart) { chart.digits = count_within("--digits", *given.digits, 0, 9); });
  apply(given.values, {Kind::Bars, Kind::Histogram, Kind::Breakdown}, "--values needs bars",
        [](ChartSpec& chart) { chart.values = true; });
  const bool has_breakdown = std::ranges::count(charts, Kind::Breakdown, &ChartSpec::kind) > 0;
  apply(!given.parts.empty(), {has_breakdown ? Kind::Breakdown : Kind::Bars},
        "--part needs a breakdown, such as -m sm.warp_states:breakdown", [&](ChartSpec& chart) {
          chart.parts = parse_lists(given.parts, "--part needs NAME=CATEGORY,CATEGORY or NAME=FORMULA");
        });
  apply(!given.settings.empty(), {Kind::Settings}, "--setting needs -m settings",
        [&](ChartSpec& chart) { chart.settings = given.settings; });
  apply(!given.better.empty(), {Kind::Pareto}, "--better needs a Pareto chart", [&](ChartSpec& chart) {
    choose_if_given("--better", text_of(given.better).section(',', 0, 0).toStdString(), better_names, chart.better);
    choose_if_given("--better", text_of(given.better).section(',', 1).toStdString(), better_names,
                    chart.better_against);
  });
  if (given.panel_titles.size() > recipe.panels.size())
    throw InputError(
        "there are more of --panel-title than there are panels; the panels of --each have their names for titles");
  for (std::size_t index = 0; index < given.panel_titles.size(); ++index)
    recipe.panels[index].title = given.panel_titles[index];
}

}  // namespace warpsight::gui
