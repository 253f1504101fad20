#pragma once

#include "support/options/viewer.h"

namespace warpsight::gui {

/// Options override a recipe's. Throws InputError on bad input, and leaves any old file as it was.
void plot(const PlotArguments& given);

}  // namespace warpsight::gui
