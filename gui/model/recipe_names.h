#pragma once

#include <string>
#include <vector>

// The words for a recipe's choices, in files and on the command line. Each list is in the order of its enumeration.

namespace warpsight::gui {

using Names = std::vector<std::string>;

inline const Names kind_names{"kernels", "line", "stack", "heatmap", "blocks", "ranges", "addresses", "pipeline"};
inline const Names rows_names{"single", "categories", "units", "banks", "streams", "buffers", "lines", "ptx"};
inline const Names scope_names{"chip", "unit", "stream", "buffer", "line"};
inline const Names colour_names{"viridis", "magma", "cividis", "greys", "diverging"};
inline const Names chart_names{"bars",    "roofline", "scatter",  "histogram", "breakdown",
                               "heatmap", "pareto",   "settings", "memory",    "launches"};
inline const Names mean_names{"automatic", "geometric", "arithmetic", "harmonic", "none"};
inline const Names errors_names{"ci95", "sd", "range", "none"};
inline const Names better_names{"automatic", "higher", "lower"};
inline const Names each_names{"nothing", "benchmark", "suite", "config", "log"};
inline const Names form_names{"automatic", "plain", "times", "percent", "gain", "saving"};
inline const Names pick_names{"mean", "highest", "lowest"};
inline const Names of_names{"value", "low", "high", "benchmark"};

}  // namespace warpsight::gui
