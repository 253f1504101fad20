#pragma once

#include "gui/render/shapes.h"

namespace warpsight::gui {

/// The one legend of a figure of several panels. Panels that show the same things in the same colours share a row. If
/// there are several rows, each says which panels it is for, since a colour may mean something else in each.
class SharedLegend {
 public:
  void add(std::size_t panel, const std::vector<LegendEntry>& entries, const Ink& ink);
  /// Returns its height, and paints only if `shown`.
  double paint(QPainter& painter, const QRectF& area, const Ink& ink, bool shown) const;

 private:
  struct Row {
    std::vector<std::size_t> panels;
    std::vector<LegendEntry> entries;
  };

  std::vector<Row> rows_;
};

/// "(a, c)" for 0 and 2.
QString panel_letters(const std::vector<std::size_t>& panels);

}  // namespace warpsight::gui
