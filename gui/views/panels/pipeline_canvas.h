#pragma once

#include "gui/render/pipeline.h"
#include "gui/views/panels/row_strip.h"

namespace warpsight::gui {

/// One SM's instructions on the shared time axis: a row for each warp, or for each lane of the chosen warp.
class PipelineCanvas : public RowStrip {
 public:
  explicit PipelineCanvas(Model& model);

  void set_detail(std::shared_ptr<const log::Detail> detail, const QString& notice);
  void show_lanes(bool lanes);
  void choose(const log::IssueRecord& issue);

  std::function<void(const log::IssueRecord&)> on_chosen;

 private:
  WarpRow lanes_warp() const;
  const log::IssueRecord* issue_at(QPointF point) const;

  void paintEvent(QPaintEvent*) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;

  std::shared_ptr<const log::Detail> detail_;
  std::vector<WarpRow> rows_;
  std::optional<log::IssueRecord> chosen_;
  bool lanes_ = false;
};

}  // namespace warpsight::gui
