#pragma once

#include "gui/figure/data/measure.h"
#include "gui/figure/figure.h"

// Single results, for a paper's text.

namespace warpsight::gui {

struct Numbers {
  struct Entry {
    QString name;     ///< Letters only.
    QString text;     ///< "12%" or "1.12×".
    Measure measure;  ///< Before it was put in that form.
    QString meaning;
  };

  std::vector<Entry> entries;
  QStringList notes;
};

/// Those that the recipe lists, or else one for each bar of its charts. Throws InputError if one has no value.
Numbers numbers_of(const Figure& figure);

/// A \newcommand for each.
QString latex_of(const Numbers& numbers);

}  // namespace warpsight::gui
