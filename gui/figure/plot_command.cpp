#include "gui/figure/plot_command.h"

#include <QRegularExpression>
#include <cstdio>

#include "gui/figure/chart_runs.h"
#include "gui/figure/figure.h"
#include "gui/model/recipe_places.h"
#include "gui/model/sweep.h"
#include "logformat/analysis/text.h"
#include "support/draft.h"

namespace warpsight::gui {
namespace {

double parse_inches(const char* option, const QString& text, double least) {
  static const QRegularExpression length{R"(\A(\d*\.?\d+) ?(in|cm|mm|pt|)\z)"};
  static const std::map<QString, double> per_inch{{"", 1}, {"in", 1}, {"cm", 2.54}, {"mm", 25.4}, {"pt", 72}};
  const QRegularExpressionMatch match = length.match(text);
  const double inches = match.hasMatch() ? match.captured(1).toDouble() / per_inch.at(match.captured(2)) : 0;
  if (inches >= least && inches <= 40) return inches;
  throw InputError(QString{"%1 needs a length from %2in to 40in, such as 3.33in or 85mm, not \"%3\""}
                       .arg(option, QString::number(least), text)
                       .toStdString());
}

/// A few logs stay open. Any more are opened again for each use, so that memory does not follow a sweep's points.
class OpenLogs {
 public:
  explicit OpenLogs(const std::vector<std::string>& paths) : paths_(paths) {}

  std::shared_ptr<log::Reader> operator()(std::size_t index) {
    constexpr std::size_t most_kept = 4;
    // A live log may be named twice, but HDF5 allows it only one reader.
    if (const auto kept = kept_.find(paths_[index]); kept != kept_.end()) return kept->second;
    std::shared_ptr<log::Reader> simulated;
    std::shared_ptr<log::Reader> reader = open_log(paths_[index], [&] {
      const auto other = std::ranges::find_if_not(paths_, log::is_profile);
      if (other != paths_.end()) simulated = (*this)(std::size_t(other - paths_.begin()));
      return simulated.get();
    });
    if (kept_.size() < most_kept) kept_[paths_[index]] = reader;
    return reader;
  }

 private:
  const std::vector<std::string>& paths_;
  std::map<std::string, std::shared_ptr<log::Reader>> kept_;
};

/// Of the first log that has `formula`, which says what kind of track suits it.
Contents contents_with(const std::string& formula, std::size_t logs, const OpenLog& open) {
  for (std::size_t index = 0;; ++index) {
    Contents contents{*open(index)};
    if (index + 1 == logs || quantity_of(contents, formula)) return contents;
  }
}

void add_metric(const QString& request, const OpenLog& open, Recipe& recipe) {
  using Kind = TrackSpec::Kind;
  static const QRegularExpression with_form{R"(\A([^?]*|.*:.*):([a-z]+)\z)"};
  const QRegularExpressionMatch match = with_form.match(request);
  const std::string formula = (match.hasMatch() ? match.captured(1) : request).toStdString();
  const QString form = match.captured(2);
  static const std::map<QString, std::optional<Kind>> kinds{
      {"", std::nullopt}, {"line", Kind::Line}, {"stack", Kind::Stack}, {"heatmap", Kind::Heatmap}};
  std::vector<TrackSpec>& tracks = recipe.arrangement.tracks;
  const bool had_chart = recipe.chart.has_value();
  if (request == "roofline") {
    recipe.chart = ChartSpec{ChartSpec::Kind::Roofline};
  } else if (form == "bars" || form == "histogram") {
    recipe.chart = ChartSpec{form == "bars" ? ChartSpec::Kind::Bars : ChartSpec::Kind::Histogram, formula};
  } else if (request == "kernels" || request == "blocks") {
    tracks.push_back(request == "kernels" ? kernels_track() : blocks_track());
  } else if (request == "ranges") {
    tracks.push_back(ranges_track());
  } else if (form == "source" || form == "ptx") {
    tracks.push_back(split_track(formula, form == "ptx" ? Rows::PtxLines : Rows::Lines));
  } else if (form == "difference") {
    if (recipe.logs.size() < 2) throw InputError("a difference needs two logs or more, the baseline first");
    tracks.push_back(track_for(contents_with(formula, recipe.logs.size(), open), formula, Kind::Heatmap));
    tracks.back().difference = true;
  } else if (kinds.contains(form)) {
    tracks.push_back(track_for(contents_with(formula, recipe.logs.size(), open), formula, kinds.at(form)));
  } else {
    throw InputError("there is no form \"" + form.toStdString() +
                     "\"; choose one of: line, stack, heatmap, difference, source, ptx, bars, histogram");
  }
  if (had_chart || (recipe.chart && !tracks.empty())) {
    throw InputError("a chart that is not over time needs a figure of its own");
  }
}

void apply_options(const PlotOptions& options, Recipe& recipe) {
  if (!options.labels.isEmpty()) recipe.labels.clear();
  for (const QString& label : options.labels) recipe.labels.push_back(label.toStdString());
  if (options.range) recipe.range = options.range;
  if (!options.style.isEmpty()) recipe.style = options.style.toStdString();
  if (!options.width.isEmpty()) recipe.width = parse_inches("--width", options.width, 1.5);
  if (!options.height.isEmpty()) recipe.height = parse_inches("--height", options.height, 0.75);
  if (!options.title.isEmpty()) recipe.title = options.title.toStdString();
  if (options.microseconds) recipe.arrangement.microseconds = true;
  if (options.no_fold) recipe.arrangement.fold = false;
  // A range of cycles is taken to mean the same cycles of every log.
  if (options.align || (options.range && recipe.comparing.align == Align::Launch)) {
    recipe.comparing.align = options.align.value_or(Align::Cycle);
  }
  if (options.comparing.side_by_side) recipe.comparing.side_by_side = true;
  if (options.comparing.pairs.empty()) return;
  recipe.comparing.pairs = options.comparing.pairs;
  recipe.comparing.align = options.align.value_or(Align::Kernel);
}

void check_recipe_option(const PlotOptions& options) {
  const std::string path = options.recipe_output.toStdString();
  if (path.empty()) return;
  if (real_path(path) == real_path(options.output.toStdString()))
    throw InputError(Location{path}, "the figure and its recipe need a name each");
  check_recipe_output(path, {options.inputs.value(0).toStdString()});
}

Figure read_time_figure(const Recipe& recipe, FigureFormat format, const OpenLog& open) {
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
  for (std::size_t index = 0; index < logs.size(); ++index)
    read_source(*open(index), recipe, format, figure.sources[index]);
  return figure;
}

}  // namespace

void plot(const PlotOptions& options) {
  const FigureFormat format = figure_format(options.output.toStdString());
  check_recipe_option(options);
  QStringList paths = options.inputs;
  Recipe recipe;
  const bool has_recipe = !paths.isEmpty() && paths[0].endsWith(".toml");
  if (has_recipe) {
    const std::string path = paths.takeFirst().toStdString();
    recipe = load_recipe(path);
    if (paths.isEmpty()) require_allowed_logs(path, recipe.logs);
  }
  // A recipe's labels serve for as many other logs.
  if (!paths.isEmpty() && std::size_t(paths.size()) != recipe.logs.size()) recipe.labels.clear();
  if (!paths.isEmpty()) recipe.logs.clear();
  for (const QString& path : paths) recipe.logs.push_back(path.toStdString());
  if (recipe.logs.empty()) throw InputError("name a log to plot");
  const bool sweep = recipe.logs.size() == 1 && is_sweep(text_of(recipe.logs[0]));
  if (sweep) set_runs(read_sweep(text_of(recipe.logs[0])), recipe);
  apply_options(options, recipe);

  const OpenLog open = OpenLogs{recipe.logs};
  require_pairs(options.comparing.pairs, recipe.logs.size(), open);

  if (!options.metrics.isEmpty()) {
    recipe.arrangement.tracks.clear();
    recipe.chart.reset();
  }
  if (options.against.isEmpty()) {
    for (const QString& metric : options.metrics) add_metric(metric, open, recipe);
  } else if (options.metrics.size() == 1) {
    recipe.chart = ChartSpec{ChartSpec::Kind::Scatter, options.metrics[0].toStdString(), options.against.toStdString()};
  } else {
    throw InputError("--against needs exactly one --metric");
  }
  const auto card = std::ranges::find_if(recipe.logs, log::is_profile);
  if (card != recipe.logs.end() && !options.align && !has_recipe) recipe.comparing.align = Align::Kernel;
  const bool by_default = !recipe.chart && recipe.arrangement.tracks.empty();
  if (by_default && sweep) recipe.chart = ChartSpec{ChartSpec::Kind::Bars};
  if (by_default && !sweep)
    recipe.arrangement.tracks =
        default_tracks(Contents{*open(card == recipe.logs.end() ? 0 : std::size_t(card - recipe.logs.begin()))});
  const bool bars =
      recipe.chart && (recipe.chart->kind == ChartSpec::Kind::Bars || recipe.chart->kind == ChartSpec::Kind::Histogram);
  if (options.absolute == false && !bars) throw InputError("--normalize needs bars, such as -m sm.ipc:bars");
  if (options.absolute && bars) recipe.chart->absolute = options.absolute;

  const auto runs = recipe.chart ? std::make_shared<const ChartRuns>(read_chart_runs(recipe, open)) : nullptr;
  if (by_default && sweep) recipe.chart->formula = default_sweep_formula(*runs);
  const Figure figure = runs ? Figure{recipe, runs} : read_time_figure(recipe, format, open);
  save_figure(options.output.toStdString(), format, render_figure(figure, format));
  if (!options.recipe_output.isEmpty()) save_recipe(options.recipe_output.toStdString(), recipe);
  for (const QString& note : figure_notes(figure))
    std::fprintf(stderr, "warpsight: note: %s\n", log::printable(note.toStdString()).c_str());
}

}  // namespace warpsight::gui
