#pragma once

#include "gui/views/timeline/time_strip.h"
#include "gui/views/timeline/track_frame.h"

namespace warpsight::gui {

/// One track of the timeline. The worker reads and paints it; until that is done, the last picture is stretched to
/// where it now belongs, so that pan and zoom never wait.
class TrackView : public TimeStrip {
 public:
  explicit TrackView(Model& model);

  const TrackSpec& spec() const { return spec_; }
  void assign(std::size_t index, const TrackSpec& spec);
  /// Null until the first answer, and after an error.
  const TrackFrame* frame() const { return frame_.get(); }
  const TrackData* shown() const { return frame_ ? &frame_->own() : nullptr; }

  /// What its header and its strips need. Kernels take no more than that.
  int least_height() const;
  /// Its claim on the timeline's height.
  double weight() const;
  QRect plot() const override;

  /// The user drags the header to this height of the timeline, or the lower edge by this much.
  std::function<void(int y, bool dropped)> on_moved;
  std::function<void(int pixels)> on_resized;

 private:
  enum class Drag : std::uint8_t { None, Click, Select, Cursor, Move, Resize };

  void request_frame();
  void search(const std::shared_ptr<TrackFrame>& frame);
  void paint_bars(QPainter& painter) const;
  void paint_picture(QPainter& painter) const;
  void paint_pipeline_margins(QPainter& painter) const;
  void zoom_offsets(const QWheelEvent& event);
  std::size_t strip_count() const;
  /// With the number of the strip.
  std::pair<QRect, std::size_t> strip_at(QPointF point) const;
  /// The heatmap row of the view's own log, or null.
  const log::TrackRow* row_under(QPointF point) const;
  const Bar* bar_under(QPointF point) const;
  bool in_own_strip(QPointF point) const { return strip_at(point).second + 1 == strip_count(); }
  QRect button(int from_right) const;
  void hover(QPointF point);
  void click(QPointF point);

  void paintEvent(QPaintEvent*) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void contextMenuEvent(QContextMenuEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;
  void leaveEvent(QEvent* event) override;

  std::size_t index_ = 0;
  TrackSpec spec_;
  QString title_;
  Request request_{Worker::Priority::Track};
  Request searching_{Worker::Priority::Search};
  FrameRequest asked_;
  std::shared_ptr<const TrackFrame> frame_;
  QString error_;
  Drag drag_ = Drag::None;
  QPointF pressed_;
  double anchor_cycle_ = 0;
  bool over_header_ = false;
};

}  // namespace warpsight::gui
