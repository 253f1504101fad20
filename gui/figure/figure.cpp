#include "gui/figure/figure.h"

#include <QFileInfo>
#include <algorithm>
#include <filesystem>

#include "gui/figure/chart_data.h"
#include "gui/figure/diagram.h"
#include "gui/figure/panels.h"
#include "gui/figure/tables/numbers.h"
#include "gui/figure/time_frames.h"
#include "logformat/analysis/work.h"
#include "support/text.h"

namespace warpsight::gui {
namespace {

constexpr double bins_per_inch = 130;
constexpr std::uint64_t most_csv_bins = 20'000;

/// In the first log's cycles. With no range, it is all that any log has, or for several from launch to launch.
TimeAxis first_axis(const Figure& figure, const std::vector<std::shared_ptr<const Folds>>& folds) {
  const Recipe& recipe = figure.recipe;
  const bool trimmed = folds.size() > 1 && recipe.comparing.align != Align::Cycle && !recipe.range;
  double left = HUGE_VAL, right = 0;
  for (std::size_t index = 0; index < folds.size(); ++index) {
    const log::Catalog& catalog = figure.sources[index].contents->catalog;
    const log::Range span = trimmed ? launches_span(catalog) : log::Range{0, catalog.cycles};
    const TimeAxis whole{folds[index], trimmed ? double(span.from) : folds[index]->first_cycle(), double(span.to)};
    left = std::min(left, whole.left());
    right = std::max(right, whole.left() + whole.width() * whole.end_fraction(double(span.to)));
  }
  if (recipe.range) {
    // By cycle, a range may reach beyond the first log, into those that are longer.
    const auto position = [&](std::uint64_t cycle) {
      return recipe.comparing.align == Align::Cycle && folds.size() > 1 ? double(cycle)
                                                                        : folds[0]->position(double(cycle));
    };
    if (position(recipe.range->from) >= right) {
      throw InputError(
          Location{recipe.logs.at(0)},
          "the log ends at cycle " + std::to_string(figure.sources[0].contents->catalog.cycles) + ", before the range");
    }
    left = position(recipe.range->from);
    right = std::min(right, position(recipe.range->to));
  }
  return {folds[0], folds[0]->cycle(left), folds[0]->cycle(right)};
}

void label_time(Figure& figure, const Folds& folds) {
  const FigureSource& first = figure.sources[0];
  const Clock clock = clock_of(first.contents->catalog, figure.recipe.arrangement.microseconds);
  const auto seen = first.axis.folds();
  const bool squeezed = std::any_of(seen.begin(), seen.end(), [](auto& fold) { return !fold.pause; });
  const QString unit = '(' + clock.name() + (squeezed ? "; compressed where hatched)" : ")");
  const Align align = figure.recipe.comparing.align;
  figure.ruler = first.axis;
  figure.time_label = "Time " + unit;
  if (figure.sources.size() > 1 && align == Align::Kernel) {
    const auto paused = [](const FigureSource& source) {
      double width = 0;
      for (const Folds::Fold& fold : source.axis.folds()) width += fold.pause ? fold.width : 0;
      return width;
    };
    const auto slowest = std::min_element(figure.sources.begin(), figure.sources.end(),
                                          [&](auto& a, auto& b) { return paused(a) < paused(b); });
    figure.ruler = slowest->axis;
    // A log that waits for another has a ruler that counts that time too.
    figure.time_label =
        (figure.ruler.is_aligned() ? "Time " : "Time in " + slowest->label + ' ') + unit + ", launches aligned";
  } else if (figure.sources.size() > 1) {
    const double origin =
        align == Align::Cycle ? 0 : folds.position(double(launches_span(first.contents->catalog).from));
    figure.ruler = {nullptr, first.axis.left() - origin, first.axis.left() + first.axis.width() - origin};
    if (align == Align::Launch) figure.time_label = "Time since the first launch " + unit;
  }
  if (!figure.recipe.x_label.empty()) figure.time_label = text_of(figure.recipe.x_label);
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
    if (style.name == lowercase(name)) return style;
    names.emplace_back(style.name);
  }
  throw InputError("there is no style \"" + name + "\"; choose one of: " + join(names));
}

FigureFormat figure_format(const std::string& path) {
  const qsizetype index =
      QStringList{"pdf", "svg", "png", "csv", "tex", "md"}.indexOf(QFileInfo{text_of(path)}.suffix().toLower());
  if (index < 0)
    throw InputError(Location{path},
                     "a figure's name must end in .pdf, .svg or .png, and a table's in .tex, .md or .csv");
  return FigureFormat(index);
}

QString label_of(const Recipe& recipe, std::size_t index) {
  if (index < recipe.labels.size()) return text_of(recipe.labels[index]);
  const std::filesystem::path path{recipe.logs[index]};
  const std::string name = path.stem();
  // The folder may be what tells them apart.
  const auto alike = std::ranges::count_if(recipe.logs, [&](const std::string& other) {
    return other.rfind(name) != std::string::npos && std::filesystem::path{other}.stem() == name;
  });
  return text_of(alike > 1 ? path.parent_path().filename().string() + '/' + name : name);
}

Figure plan_figure(const Recipe& recipe, const std::vector<std::shared_ptr<const Contents>>& logs) {
  figure_style(recipe.style);
  Figure figure{recipe};
  std::vector<const log::Catalog*> catalogs;
  for (const auto& contents : logs) {
    figure.sources.push_back({label_of(recipe, catalogs.size()), contents});
    catalogs.push_back(&contents->catalog);
  }
  for (const TrackSpec& spec : recipe.arrangement.tracks) {
    const auto has_it = [&](const auto& contents) { return quantity_of(*contents, spec.formula).has_value(); };
    const bool some_have_it = std::ranges::any_of(logs, has_it);
    for (FigureSource& source : figure.sources) source.lacks.push_back(some_have_it && !has_it(source.contents));
  }

  const auto folds = logs.size() > 1
                         ? align_logs(catalogs, recipe.comparing, recipe.arrangement.fold)
                         : std::vector{recipe.arrangement.fold ? logs[0]->folds : std::make_shared<const Folds>()};
  const TimeAxis first = first_axis(figure, folds);
  for (std::size_t index = 0; index < logs.size(); ++index) {
    figure.sources[index].axis = index == 0 ? first : first.on(folds[index]);
  }
  label_time(figure, *folds[0]);
  return figure;
}

void read_source(log::Reader& reader, const Recipe& recipe, FigureFormat format, FigureSource& source) {
  try {
    source.mark = text_of(log::run_totals(reader).extent.mark);
    const bool csv = format == FigureFormat::Csv;
    const double width = recipe.width.value_or(figure_style(recipe.style).width);
    const double bins = csv ? double(std::min(most_csv_bins, 8 * reader.catalog().samples + 1)) : width * bins_per_inch;
    for (TrackSpec spec : recipe.arrangement.tracks) {
      if (source.lacks[source.tracks.size()]) {
        source.tracks.push_back({.spec = spec, .axis = source.axis});
        continue;
      }
      // These would get only marks, which mean nothing without a pointer to ask them.
      if (csv || spec.is_derived() || (spec.is_difference() && recipe.logs.size() > 1)) spec.spikes = false;
      TrackData& data = source.tracks.emplace_back(read_track_data(reader, spec, source.axis, int(bins)));
      for (bool found = false; !found;) found = find_spikes(reader, data, 1000);
    }
  } catch (const InputError& error) {
    if (std::string_view{error.what()}.starts_with(reader.path())) throw;
    throw InputError(Location{reader.path()}, error.what());
  }
}

QStringList figure_notes(const Figure& figure) {
  if (!figure.panels.empty()) return panels_notes(figure);
  if (!figure.recipe.numbers.empty()) return numbers_of(figure).notes;
  if (figure.diagram) return figure.diagram->notes();
  return figure.recipe.chart ? notes_of(chart_data(figure)) : time_figure_notes(figure);
}

}  // namespace warpsight::gui
