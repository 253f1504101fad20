#include "gui/figure/figure.h"

#include <QFileInfo>
#include <algorithm>

#include "support/text.h"

namespace warpsight::gui {
namespace {

constexpr double bins_per_inch = 130;
constexpr std::uint64_t most_csv_bins = 20'000;

/// From the first launch to the end of the last, or the whole log if it has none.
log::Range launches_span(const log::Catalog& catalog) {
  log::Range span{catalog.kernels.empty() ? 0 : catalog.cycles, catalog.kernels.empty() ? catalog.cycles : 0};
  for (const log::Kernel& kernel : catalog.kernels) {
    span = {std::min(span.from, kernel.start_cycle), std::max(span.to, kernel.end.end_cycle)};
  }
  return span;
}

/// File names, with their folders if that is what tells them apart.
QString label_of(const Recipe& recipe, std::size_t index) {
  if (index < recipe.labels.size()) return text_of(recipe.labels[index]);
  const auto stem = [](const std::string& path) { return QFileInfo{text_of(path)}.completeBaseName(); };
  const QString name = stem(recipe.logs[index]);
  const auto alike =
      std::count_if(recipe.logs.begin(), recipe.logs.end(), [&](auto& log) { return stem(log) == name; });
  return alike > 1 ? text_of(recipe.logs[index]).section('/', -2, -2) + '/' + name : name;
}

}  // namespace

const std::vector<FigureStyle>& figure_styles() {
  static const std::vector<FigureStyle> styles{
      {"acm", "ACM, one column", 3.33, 7.5}, {"acm-wide", "ACM, two columns", 7, 8},
      {"ieee", "IEEE, one column", 3.5, 8},  {"ieee-wide", "IEEE, two columns", 7.16, 8},
      {"slides", "Slides", 10, 14},          {"greyscale", "Greyscale with hatching", 3.33, 7.5, true}};
  return styles;
}

const FigureStyle& figure_style(const std::string& name) {
  std::vector<std::string> names;
  for (const FigureStyle& style : figure_styles()) {
    if (style.name == name) return style;
    names.emplace_back(style.name);
  }
  throw InputError("there is no style \"" + name + "\"; choose one of: " + join(names));
}

FigureFormat figure_format(const std::string& path) {
  const qsizetype index = QStringList{"pdf", "svg", "png", "csv"}.indexOf(QFileInfo{text_of(path)}.suffix().toLower());
  if (index < 0) throw InputError(Location{path}, "a figure's name must end in .pdf, .svg, .png or .csv");
  return FigureFormat(index);
}

Figure plan_figure(const Recipe& recipe, const std::vector<std::shared_ptr<const Contents>>& logs) {
  figure_style(recipe.style);
  Figure figure{recipe, {}, logs.size() > 1 && !recipe.range};
  std::uint64_t end = 0, longest = 0;
  for (const auto& contents : logs) {
    end = std::max(end, contents->catalog.cycles);
    longest = std::max(longest, launches_span(contents->catalog).cycles());
  }
  const log::Range range{recipe.range ? recipe.range->from : 0, std::min(recipe.range.value_or(log::Range{}).to, end)};
  if (range.from >= range.to) {
    throw InputError(Location{recipe.logs.at(0)},
                     "the log ends at cycle " + std::to_string(end) + ", before the range");
  }
  for (const auto& contents : logs) {
    const auto start = double(launches_span(contents->catalog).from);
    const auto folds = recipe.arrangement.fold && logs.size() == 1 ? contents->folds : nullptr;
    const TimeAxis axis = figure.from_first_launch ? TimeAxis{nullptr, start, start + double(longest)}
                                                   : TimeAxis{folds, double(range.from), double(range.to)};
    figure.sources.push_back({label_of(recipe, figure.sources.size()), contents, axis});
  }
  return figure;
}

void read_source(log::Reader& reader, const Recipe& recipe, FigureFormat format, FigureSource& source) {
  try {
    if (recipe.chart) {
      if (recipe.chart->kind != ChartSpec::Kind::Roofline)
        log::Formula(recipe.chart->formula, reader.layout(), 1).terms();
      source.kernels = log::kernel_table(reader, recipe.range.value_or(log::Range{}));
      return;
    }
    const bool csv = format == FigureFormat::Csv;
    const double width = recipe.width.value_or(figure_style(recipe.style).width);
    const double bins = csv ? double(std::min(most_csv_bins, 8 * reader.catalog().samples + 1)) : width * bins_per_inch;
    for (const TrackSpec& spec : recipe.arrangement.tracks) {
      source.tracks.push_back(read_track_data(reader, spec, source.axis, int(bins)));
    }
  } catch (const InputError& error) {
    if (std::string_view{error.what()}.starts_with(reader.path())) throw;
    throw InputError(Location{reader.path()}, error.what());
  }
}

}  // namespace warpsight::gui
