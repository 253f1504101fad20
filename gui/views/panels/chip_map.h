#pragma once

#include "gui/model/panels/chip_reading.h"
#include "gui/views/panels/panel.h"

namespace warpsight::gui {

/// The SMs, the crossbar, the L2 slices and the DRAM channels at the cursor. A click on one shows its own tracks.
class ChipMap : public Panel {
 public:
  explicit ChipMap(Model& model);

  /// Levels are SMs, slices and channels, in that order.
  QRectF cell(std::size_t level, std::size_t unit) const;

 private:
  void refresh() override;
  void choose_metric();
  QRectF band(std::size_t level) const;
  QRectF cluster_box(std::size_t cluster) const;
  std::pair<const ChipLevel*, std::uint32_t> unit_at(QPointF point) const;
  void paint_level(QPainter& painter, std::size_t index) const;
  void paint_crossbar(QPainter& painter) const;

  void paintEvent(QPaintEvent*) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent*) override;

  ChipReading shown_;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> sm_places_;  ///< Each SM's cluster, and its place there.
  std::size_t clusters_ = 1, largest_cluster_ = 1;
};

}  // namespace warpsight::gui
