#pragma once

#include "support/options/syntax.h"

// The command lines of `warpsight view` and `warpsight plot`, which warpsight checks and warpsight-gui carries out.

namespace warpsight {

struct ViewArguments {
  std::vector<std::string> logs, pairs;
  std::string screenshot, range, selection, layout, tab, align, theme, size;
  bool compare = false, side_by_side = false;

  Syntax syntax();
};

struct PlotArguments {
  std::vector<std::string> inputs, metrics, labels, pairs;
  std::string align, output, against, range, style, width, height, title, recipe;
  bool microseconds = false, no_fold = false, side_by_side = false, absolute = false, normalize = false;

  Syntax syntax();
};

}  // namespace warpsight
