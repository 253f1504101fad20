#pragma once

#include <QColor>
#include <QStringList>

#include "gui/figure/data/results.h"

namespace warpsight::gui {

struct BarData {
  struct Series {
    QString name;
    QColor colour;
    std::size_t look = 0;       ///< Chooses its grey and its hatching.
    std::vector<Measure> bars;  ///< By group.
  };

  struct Group {
    QString label;  ///< On the axis. A group with none is a gap.
    QString name;   ///< In full, for a table.
    bool is_mean = false;
    bool starts_section = false;  ///< A suite, or the mean of all.
  };

  /// A name for the groups from `first` up to `last`.
  struct Heading {
    QString name;
    std::size_t first = 0, last = 0;
  };

  std::vector<Group> groups;
  std::vector<Heading> headings;
  std::vector<Series> series;
  std::vector<Measure> totals;  ///< By group, if the series are stacked.
  QString quantity;
  std::string unit;
  QString across;  ///< What the groups are, if their names do not say.
  bool normalized = false;
  bool ordered = false;  ///< The groups are steps of a scale.
  Notes notes;

  bool stacked() const { return !totals.empty(); }
};

/// Bars, a histogram or a breakdown, as the recipe's chart asks. Throws InputError.
BarData bar_data(const ChartRuns& runs, const Recipe& recipe);

/// A group for each row of the results, under the names of their suites. It has no series yet.
BarData groups_of(const Results& results);

/// A counter's categories, or the user's formulas, stacked.
BarData breakdown_data(const ChartRuns& runs, const Recipe& recipe);

}  // namespace warpsight::gui
