#pragma once

#include "gui/render/pipeline.h"
#include "gui/views/timeline/time_strip.h"

class QScrollBar;

namespace warpsight::gui {

/// One SM's instructions on the shared time axis: a row for each warp, or for each lane of the chosen warp.
class PipelineCanvas : public TimeStrip {
 public:
  explicit PipelineCanvas(Model& model);

  void set_detail(std::shared_ptr<const log::Detail> detail, const QString& notice);
  void show_lanes(bool lanes);
  void choose(const log::IssueRecord& issue);

  std::function<void(const log::IssueRecord&)> on_chosen;

 private:
  QRect plot() const override;
  QRectF row_area(std::size_t row) const;
  WarpRow lanes_warp() const;
  const log::IssueRecord* issue_at(QPointF point) const;
  void fit_scroll_bar();

  void paintEvent(QPaintEvent*) override;
  void resizeEvent(QResizeEvent*) override;
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent*) override;

  std::shared_ptr<const log::Detail> detail_;
  std::vector<WarpRow> rows_;
  std::optional<log::IssueRecord> chosen_;
  bool lanes_ = false;
  QScrollBar* scroll_;
};

}  // namespace warpsight::gui
