#pragma once

#include "gui/figure/data/grid.h"
#include "gui/figure/data/measure.h"

// One metric of every benchmark on every configuration, with the means. Bars, lines, heatmaps, tables and macros all
// take their numbers from here, so that a paper's text cannot disagree with its figures.

namespace warpsight::gui {

struct Results {
  struct Row {
    QString name;  ///< "bfs", "Rodinia geomean" or "geomean".
    QString suite;
    std::size_t colour = 0;
    std::vector<Measure> cells;  ///< By column of the grid.
    std::size_t in_grid = log::none;
    std::vector<std::size_t> members;  ///< For a mean: the rows of the grid that it is over.

    bool is_mean() const { return in_grid == log::none; }
  };

  Grid grid;
  std::vector<Row> rows;  ///< Each suite is followed by its mean, and that of all comes last.
  QString quantity;       ///< For an axis, with its unit.
  std::string unit;       ///< Empty if it is normalized.
  QString mean_name;
  bool normalized = false, is_speedup = false, is_rate = false;
  Notes notes;

  std::vector<std::size_t> shown_columns() const;
  /// The only benchmark, or else the mean of all. Throws InputError if there is neither.
  const Row& summary() const;
};

struct ResultsQuery {
  std::string formula;
  /// By default a count or a time is normalized, if there is a baseline to divide by.
  std::optional<bool> absolute;
  ChartSpec::Mean mean = ChartSpec::Mean::Automatic;
  ChartSpec::Errors errors = ChartSpec::Errors::Interval;
  Grid (*arrange)(const ChartRuns&, Equality) = grid_of;
  bool needs_mean = false;  ///< Even of values in their own unit.
  bool any_work = false;    ///< The values only say which runs have figures, so their work may be unequal.
  bool explain_errors = true;
  const char* missing = "No bar";
};

/// With the chart's formula and choices.
ResultsQuery query_of(const Recipe& recipe);

/// Throws InputError if there would be no value, or only the baseline's 1.
Results results_of(const ChartRuns& runs, const ResultsQuery& query);

/// Whether it is 1 / time, for these runs.
bool is_speedup(const std::string& formula, const ChartRuns& runs);
/// With its unit.
QString axis_title(const log::Quantity& quantity);
/// Says so if `formula` counts cycles, and the runs' are not of one length.
void note_clocks(const ChartRuns& runs, const std::string& formula, Notes& notes);

}  // namespace warpsight::gui
