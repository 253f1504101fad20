#pragma once

#include <cmath>

#include "gui/figure/chart_runs.h"
#include "gui/figure/notes.h"

namespace warpsight::gui {

struct RooflineData {
  struct Point {
    QString name;
    std::size_t colour = 0;
    double flops_per_byte = 0, flops_per_second = 0;
    double ceiling = 0;     ///< In FLOP/s, for its own mix of types.
    bool tensor = false;    ///< The tensor cores set that.
    bool own_roof = false;  ///< That is none of its chip's roofs.

    /// It moved nothing through DRAM, and stands at the right edge.
    bool in_cache() const { return std::isinf(flops_per_byte); }
  };

  struct Roof {
    QString label;
    log::Roofline peaks;
  };

  log::Roofline roof;             ///< The first log's.
  std::vector<Roof> other_roofs;  ///< Of the logs whose chips have other peaks.
  std::vector<Point> points;
  int left_out = 0;  ///< Kernels with no floating-point work, which have no place on it.
  Notes notes;
};

RooflineData roofline_data(const ChartRuns& runs);
/// Why there is nothing to draw; empty if there is something.
QString roofline_lack(const RooflineData& data);

}  // namespace warpsight::gui
