#pragma once

#include "gui/figure/chart_runs.h"
#include "gui/figure/notes.h"

// Sets out the work of runs by what ran and what it ran on, whatever is then measured of it.

namespace warpsight::gui {

/// A run, or one kernel's launches in it.
struct GridEntry {
  QString name;
  const ChartRun* run = nullptr;
  const log::Work* work = nullptr;  ///< Null if it has no figures to show.
  QString mark;
};

struct Grid {
  using Cell = std::vector<GridEntry>;  ///< One for each seed.

  /// A benchmark or a kernel.
  struct Row {
    QString name, suite;
    std::size_t colour = 0;
    std::vector<Cell> cells;  ///< By column.
    QString key;              ///< Its name before any renaming.
  };

  /// A configuration.
  struct Column {
    QString name;
    std::size_t colour = 0;
    const ChartRun* run = nullptr;  ///< The first of it.
    std::size_t baseline = 0;
    bool shown = true;
  };

  std::vector<Row> rows;
  std::vector<Column> columns;
  Notes notes;
};

/// Which runs must have done the same work for their figures to stand in one row.
enum class Equality : std::uint8_t {
  Any,           ///< Shares and rates of unequal work may stand side by side, with their marks.
  WithFullest,   ///< Counts and times may not.
  WithBaseline,  ///< For multiples of that.
};

/// A sweep by its benchmarks; else several programs that each ran as often; else by the kernels that all runs have.
/// Runs with nothing in common are as `plain_grid`. Throws InputError if two runs have one place.
Grid grid_of(const ChartRuns& runs, Equality equality);
/// One column, with a row for each run, or for each kernel of a single log.
Grid plain_grid(const ChartRuns& runs, Equality equality);
/// Like a sweep's, with a row for each program and a column for each distinct GPU.
Grid grid_by_settings(const ChartRuns& runs, Equality equality);

}  // namespace warpsight::gui
