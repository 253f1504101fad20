#pragma once

#include "gui/render/theme.h"
#include "gui/views/timeline/time_strip.h"

namespace warpsight::gui {

/// The whole run in miniature with the view's place in it, and the ruler below.
class AxisBar : public TimeStrip {
 public:
  explicit AxisBar(Model& model);

 private:
  QRect overview() const;
  void read_overview();
  /// Where the ruler marks a check's report; empty if that is out of view, or if it is another message.
  QRectF mark_of(const log::Message& message) const;
  const log::Message* report_at(QPointF point) const;
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent*) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent*) override;

  Request request_{Worker::Priority::Track};
  std::tuple<TimeAxis, int, const Theme*> asked_;
  QImage picture_;
  std::optional<double> pressed_;  ///< Where in the overview, as a fraction.
  bool moving_view_ = false;
};

}  // namespace warpsight::gui
