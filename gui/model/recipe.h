#pragma once

#include <QByteArray>
#include <optional>
#include <string>
#include <vector>

#include "gui/model/alignment.h"
#include "gui/model/selection.h"
#include "gui/model/track_spec.h"

// Layouts and figure recipes share one TOML format: a layout is a recipe with no [figure] table.

namespace warpsight::gui {

/// A chart that is not over time.
struct ChartSpec {
  enum class Kind : std::uint8_t {
    Bars,
    Roofline,
    Scatter,
    Histogram,
    Breakdown,
    Heatmap,
    Pareto,
    Settings,
    Memory,
    Launches
  };
  /// Over benchmarks. By default it is geometric for multiples of a baseline.
  enum class Mean : std::uint8_t { Automatic, Geometric, Arithmetic, Harmonic, None };
  /// What an error bar spans, over seeds.
  enum class Errors : std::uint8_t { Interval, Deviation, Range, None };
  enum class Better : std::uint8_t { Automatic, Higher, Lower };

  Kind kind = Kind::Bars;
  std::string formula;
  std::string against;  ///< Along the foot: a formula, or the key of a setting.
  /// Bars in their own unit, or else as multiples of the baseline's. By default only a share or a rate is absolute.
  std::optional<bool> absolute;
  std::string against_up;        ///< A heatmap's second setting.
  std::vector<NamedList> parts;  ///< Of a breakdown: the counter's categories or, if there is no counter, formulas.
  std::vector<std::string> settings;  ///< The rows of a table of settings: KEY or KEY=NAME.
  Mean mean = Mean::Automatic;
  Errors errors = Errors::Interval;
  Better better = Better::Automatic, better_against = Better::Automatic;
  bool values = false;        ///< Each bar has its value above it.
  std::optional<int> digits;  ///< After the point, wherever values are written out.

  bool operator==(const ChartSpec&) const = default;
};

/// A note at a moment of a figure.
struct Annotation {
  std::uint64_t cycle = 0;
  std::string text;

  bool operator==(const Annotation&) const = default;
};

/// One result, for a paper's text.
struct NumberSpec {
  enum class Form : std::uint8_t { Automatic, Plain, Times, Percent, Gain, Saving };
  enum class Pick : std::uint8_t { Mean, Highest, Lowest };
  enum class Of : std::uint8_t { Value, Low, High, Benchmark };

  std::string name;
  std::string formula, setting;   ///< One of the two.
  std::string benchmark, config;  ///< The first may be a suite.
  std::optional<bool> absolute;
  Form form = Form::Automatic;
  Pick pick = Pick::Mean;  ///< Among the benchmarks.
  Of of = Of::Value;
  ChartSpec::Mean mean = ChartSpec::Mean::Automatic;
  std::optional<int> digits;

  bool operator==(const NumberSpec&) const = default;
};

struct Recipe {
  /// What gets a panel of its own.
  enum class Each : std::uint8_t { Nothing, Benchmark, Suite, Config, Log };

  Arrangement arrangement;
  std::optional<ChartSpec> chart;   ///< In place of the tracks.
  std::vector<std::string> logs;    ///< Or the folders of sweeps.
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
  bool greyscale = false;           ///< Whatever the style.
  bool explain_errors = true;       ///< A note says what the error bars are.
  Selection selection;

  /// In place of the tracks and the chart. See `panel_of` for what they take from the figure.
  std::vector<Recipe> panels;
  Each each = Each::Nothing;
  std::optional<int> columns;
  int span = 1;                    ///< The columns that a panel covers.
  std::optional<bool> share_axes;  ///< By default, those of one quantity are shared.

  std::vector<NumberSpec> numbers;   ///< In place of anything to draw.
  bool macros = false;               ///< LaTeX gets a macro for each value, in place of a table.
  std::vector<std::string> outputs;  ///< What `warpsight build` makes of it, relative to the recipe.
  std::vector<RunRole> roles;        ///< For each log, once `choose_runs` has opened up a sweep. They are not saved.

  bool has_content() const { return chart || !arrangement.tracks.empty() || !panels.empty() || !numbers.empty(); }
  bool operator==(const Recipe&) const = default;
};

inline constexpr std::size_t most_panels = 26;

/// A panel, with the figure's logs, selection, labels and limits wherever it has none of its own.
Recipe panel_of(const Recipe& figure, const Recipe& panel);
/// Its own and its panels'.
std::vector<std::string> all_logs(const Recipe& recipe);

/// These throw InputError with the line at fault. In a file, a recipe's logs are relative to it.
Recipe load_recipe(const std::string& path);

struct RecipeFile {
  Recipe recipe;
  std::vector<std::string> bases;  ///< The files that it starts from.
};

/// Nothing if this is TOML of another kind, such as a layout or a sweep. The recipe may have no content, as a base has
/// none. Its bases must lie in `folder`.
std::optional<RecipeFile> load_if_recipe(const std::string& path, const std::string& folder);
/// A layout, or a recipe's tracks. It may have only formulas.
Arrangement load_layout(const std::string& path);
/// These refuse what could not be loaded again.
void save_recipe(const std::string& path, const Recipe& recipe);
void save_layout(const std::string& path, const Arrangement& arrangement);
/// Makes `output` what `warpsight build` writes for the recipe at `path`, if it lies in that one's folder.
void set_output(const std::string& path, const std::string& output, Recipe& recipe);
/// Throws InputError if `save_recipe` would refuse this place. It comes before the figure is written.
void check_recipe_output(const std::string& path, const std::vector<std::string>& inputs = {});

}  // namespace warpsight::gui
