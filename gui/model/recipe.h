#pragma once

#include <QByteArray>
#include <optional>
#include <string>
#include <vector>

#include "gui/model/alignment.h"
#include "gui/model/track_spec.h"

// Layouts and figure recipes share one TOML format: a layout is a recipe with no [figure] table.

namespace warpsight::gui {

/// A chart that is not over time.
struct ChartSpec {
  enum class Kind : std::uint8_t { Bars, Roofline, Scatter, Histogram };

  Kind kind = Kind::Bars;
  std::string formula;
  std::string against;  ///< A scatter's other axis: a formula, or the key of a setting.
  /// Bars in their own unit, or else as multiples of the baseline's. By default only a share or a rate is absolute.
  std::optional<bool> absolute;

  bool operator==(const ChartSpec&) const = default;
};

/// A note at a moment of a figure.
struct Annotation {
  std::uint64_t cycle = 0;
  std::string text;

  bool operator==(const Annotation&) const = default;
};

struct Recipe {
  Arrangement arrangement;
  std::optional<ChartSpec> chart;  ///< In place of the tracks.
  std::vector<std::string> logs;
  std::vector<std::string> labels;  ///< For each log, in place of its file's name.
  /// For each log, the GROUP of its label "GROUP / SERIES". Only needed if one has " / " in it.
  std::vector<std::string> groups;
  std::optional<log::Range> range;
  std::string style = "acm";
  std::optional<double> width, height;  ///< In inches.
  std::string title;
  bool legend = true;
  std::vector<Annotation> annotations;
  Comparing comparing{Align::Launch};
  std::string x_label, y_label;     ///< Empty for the usual ones. Tracks have titles in place of the second.
  std::optional<double> low, high;  ///< Of a chart's upright axis.
  std::optional<double> font_size;  ///< In points.
  std::optional<double> time_step;  ///< Between the ticks of time.

  bool operator==(const Recipe&) const = default;
};

/// These throw InputError with the line at fault. In a file, a recipe's logs are relative to it.
Recipe load_recipe(const std::string& path);
/// A layout, or a recipe's tracks. It may have only formulas.
Arrangement load_layout(const std::string& path);
/// These refuse what could not be loaded again.
void save_recipe(const std::string& path, const Recipe& recipe);
void save_layout(const std::string& path, const Arrangement& arrangement);
/// Throws InputError if `save_recipe` would refuse this place. It comes before the figure is written.
void check_recipe_output(const std::string& path, const std::vector<std::string>& inputs = {});

}  // namespace warpsight::gui
