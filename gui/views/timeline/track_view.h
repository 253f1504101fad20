#pragma once

#include <QImage>

#include "gui/model/track_data.h"
#include "gui/render/shapes.h"
#include "gui/views/timeline/time_strip.h"

namespace warpsight::gui {

/// One track of the timeline. The worker reads and paints it; until that is done, the last picture is stretched to
/// where it now belongs, so that pan and zoom never wait.
class TrackView : public TimeStrip {
 public:
  explicit TrackView(Model& model);

  const TrackSpec& spec() const { return spec_; }
  void assign(std::size_t index, const TrackSpec& spec);
  /// Null until the first answer, and after an error.
  const TrackData* shown() const { return frame_ ? &frame_->data : nullptr; }
  QRect plot() const override;

  /// The user drags the header to this height of the timeline, or the lower edge by this much.
  std::function<void(int y, bool dropped)> on_moved;
  std::function<void(int pixels)> on_resized;

 private:
  struct Frame {
    TrackData data;
    QImage image;
    std::vector<LegendEntry> legend;
  };
  enum class Drag : std::uint8_t { None, Click, Select, Cursor, Move, Resize };

  void request_frame();
  void paint_header(QPainter& painter) const;
  void paint_scale(QPainter& painter) const;
  void paint_row_labels(QPainter& painter) const;
  QString subtitle() const;
  QRect button(int from_right) const;
  double depth_at(QPointF point) const { return (point.y() - plot().top()) / plot().height(); }
  const Bar* bar_under(QPointF point) const;
  void hover(QPointF point);
  void click(QPointF point);

  void paintEvent(QPaintEvent*) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void mouseDoubleClickEvent(QMouseEvent* event) override;
  void contextMenuEvent(QContextMenuEvent* event) override;
  void leaveEvent(QEvent* event) override;

  std::size_t index_ = 0;
  TrackSpec spec_;
  QString title_;
  Request request_{Worker::Priority::Track};
  std::tuple<TrackSpec, TimeAxis, QSize, const Theme*, std::shared_ptr<const Contents>, std::shared_ptr<const Contents>>
      asked_;
  std::shared_ptr<const Frame> frame_;
  QString error_;
  Drag drag_ = Drag::None;
  QPointF pressed_;
  double anchor_cycle_ = 0;
  bool over_header_ = false;
};

}  // namespace warpsight::gui
