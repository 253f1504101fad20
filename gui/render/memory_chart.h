#pragma once

#include "gui/model/memory_reading.h"
#include "gui/render/shapes.h"

namespace warpsight::gui {

/// Where the memory chart's parts and links lie: from left to right, or from the top down if that is too narrow.
struct MemoryLayout {
  /// If `area` has no height, the chart takes its natural one.
  MemoryLayout(const MemoryReading& reading, const QRectF& area, const QFontMetricsF& font);

  bool upright = false;
  bool fits = true;
  double height = 0;
  std::vector<QRectF> parts, links;  ///< A link between parts that share no row has an empty one.
  std::vector<bool> outwards;        ///< By link: away from the first column.
};

/// Each link is an arrow that is filled to its share of its peak. `pointed` is a box to highlight.
void paint_memory_chart(QPainter& painter, const MemoryReading& reading, const MemoryLayout& layout, const Ink& ink,
                        const QRectF& pointed = {});

}  // namespace warpsight::gui
