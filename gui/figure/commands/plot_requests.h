#pragma once

#include "gui/figure/read_figure.h"
#include "support/options/viewer.h"

namespace warpsight::gui {

/// Makes what each `-m` asks for the recipe's content, with panels if there is more than one thing. The recipe has its
/// logs and its selection. Throws InputError.
void set_content(const PlotArguments& given, FigureFormat format, FigureLogs& logs, Recipe& recipe);

}  // namespace warpsight::gui
