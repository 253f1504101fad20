#pragma once

#include "support/options/syntax.h"

// The command lines of `warpsight view`, `plot` and `build`, which warpsight checks and warpsight-gui carries out.

namespace warpsight {

struct ViewArguments {
  std::vector<std::string> logs, pairs;
  std::string screenshot, range, selection, layout, tab, align, theme, size;
  bool compare = false, side_by_side = false;

  Syntax syntax();
};

struct PlotArguments {
  std::vector<std::string> inputs, metrics, labels, pairs, against, parts, settings, panel_titles;
  std::vector<std::string> benchmarks, configs, filters, renames, suites;
  std::string align, output, range, style, width, height, title, x_label, y_label, recipe;
  std::string baseline, mean, errors, better, each;
  std::optional<std::uint64_t> columns, digits;
  bool microseconds = false, no_fold = false, side_by_side = false, absolute = false, normalize = false;
  bool values = false, table = false, macros = false, greyscale = false, share_axes = false, separate_axes = false;

  Syntax syntax();
};

struct BuildArguments {
  std::string folder, output;
  std::optional<std::uint64_t> jobs;
  bool sweeps = false, force = false, check = false, greyscale = false;

  Syntax syntax();
};

}  // namespace warpsight
