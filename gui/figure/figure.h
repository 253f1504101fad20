#pragma once

#include <QByteArray>
#include <QImage>
#include <QStringList>
#include <memory>
#include <vector>

#include "gui/figure/origin.h"
#include "gui/model/recipe.h"
#include "gui/model/track_data.h"
#include "gui/render/theme.h"

namespace warpsight::gui {

/// Figures are laid out in quarters of a point, which is fine enough for whole-number font sizes and for heatmaps.
inline constexpr int figure_dpi = 288;

struct FigureStyle {
  const char* name;
  const char* description;
  double width;  ///< In inches.
  double font_points;
  bool greyscale = false;
};

const std::vector<FigureStyle>& figure_styles();
/// Throws InputError if there is none of that name.
const FigureStyle& figure_style(const std::string& name);

enum class FigureFormat : std::uint8_t { Pdf, Svg, Png, Csv, Latex, Markdown };
inline bool is_table(FigureFormat format) { return format == FigureFormat::Latex || format == FigureFormat::Markdown; }
/// From the file's ending. Throws InputError for any other.
FigureFormat figure_format(const std::string& path);

struct ChartRuns;
class Diagram;

/// What one log gives to a figure over time.
struct FigureSource {
  QString label;
  std::shared_ptr<const Contents> contents;
  TimeAxis axis;
  std::vector<TrackData> tracks;
  std::vector<bool> lacks;  ///< For each track: whether only other logs have its metric. Then its data is empty.
  QString mark;             ///< See log::RunExtent.
};

struct Figure {
  Recipe recipe;                          ///< With its runs chosen.
  std::shared_ptr<const ChartRuns> runs;  ///< For a chart, in place of the rest.
  std::vector<FigureSource> sources;
  TimeAxis ruler;  ///< What the foot of the tracks is labelled with.
  QString time_label;
  std::vector<Figure> panels;  ///< In place of all but the recipe.
  std::vector<LogOrigin> origins;
  std::shared_ptr<const Diagram> diagram;  ///< For a chart that is one, in place of `runs`.
};

/// The recipe's name for one of its logs, or else the file's.
QString label_of(const Recipe& recipe, std::size_t index);

/// The steps of a figure over time; `read_figure` takes the first two. All throw InputError. `logs` match the recipe's.
Figure plan_figure(const Recipe& recipe, const std::vector<std::shared_ptr<const Contents>>& logs);
/// For CSV, samples are not merged down to the figure's resolution.
void read_source(log::Reader& reader, const Recipe& recipe, FigureFormat format, FigureSource& source);
/// The same figure always gives the same bytes. All but CSV record the logs, builds and plug-ins behind them.
QByteArray render_figure(const Figure& figure, FigureFormat format);
/// Writes what `render_figure` gave, in place of nothing but another figure of that format.
void save_figure(const std::string& path, FigureFormat format, const QByteArray& bytes);

/// What is untimed, cut short or missing in it. They also stand under the figure.
QStringList figure_notes(const Figure& figure);

QImage figure_image(const Figure& figure, double dpi);

}  // namespace warpsight::gui
