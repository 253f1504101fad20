#pragma once

#include <array>

#include "gui/views/panels/panel.h"

namespace warpsight::gui {

/// The SMs, the crossbar, the L2 slices and the DRAM channels at the cursor. A click on one shows its own tracks.
class ChipMap : public Panel {
 public:
  explicit ChipMap(Model& model);

  /// Levels are SMs, slices and channels, in that order.
  QRectF cell(std::size_t level, std::size_t unit) const;

 private:
  struct Level {
    Domain domain;
    std::string formula;
    std::vector<double> values;
    std::string unit;
    double chip_value = NAN;
    double top = 0;  ///< Of the colour scale, which only rises during a replay, so that its moments compare.
  };
  struct Reading {
    std::array<Level, 3> levels;
    double requests = NAN, replies = NAN;  ///< Through the crossbar, in bytes each second.
  };

  static Reading read(log::Reader& reader, Reading wanted, std::uint64_t cycle, bool replaying);
  void refresh() override;
  void choose_metric();
  QRectF band(std::size_t level) const;
  QRectF cluster_box(std::size_t cluster) const;
  std::pair<const Level*, std::uint32_t> unit_at(QPointF point) const;
  void paint_level(QPainter& painter, std::size_t index) const;
  void paint_crossbar(QPainter& painter) const;

  void paintEvent(QPaintEvent*) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void leaveEvent(QEvent*) override;

  Reading shown_;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> sm_places_;  ///< Each SM's cluster, and its place there.
  std::size_t clusters_ = 1, largest_cluster_ = 1;
};

}  // namespace warpsight::gui
