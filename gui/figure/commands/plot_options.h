#pragma once

#include "gui/model/recipe.h"
#include "support/options/viewer.h"

// Sets a recipe's fields from `plot`'s options. These throw InputError, also for an option that would have no effect.

namespace warpsight::gui {

/// Those that need no content.
void apply_figure_options(const PlotArguments& given, Recipe& recipe);
/// The rest, to each chart and panel that they fit.
void apply_content_options(const PlotArguments& given, Recipe& recipe);

/// Reads NAME=VALUE. `usage` heads the error if it is not that.
NamedList parse_named(const std::string& text, const std::string& usage);

}  // namespace warpsight::gui
