#pragma once

#include <QStringList>
#include <optional>

#include "gui/model/alignment.h"

namespace warpsight::gui {

/// The options of `warpsight plot`. Those that are set override a recipe's.
struct PlotOptions {
  QStringList inputs;  ///< Logs, after a recipe if there is one.
  QStringList metrics;
  QStringList labels;
  QString output, against, style, width, height, title, recipe_output;
  std::optional<log::Range> range;
  bool microseconds = false, no_fold = false;
  std::optional<Align> align;
  Comparing comparing;  ///< But for its `align`.
  std::optional<bool> absolute;
};

/// Throws InputError on bad input, and leaves any old file as it was.
void plot(const PlotOptions& options);

}  // namespace warpsight::gui
