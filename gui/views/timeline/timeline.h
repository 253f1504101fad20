#pragma once

#include <QWidget>
#include <vector>

class QScrollBar;

namespace warpsight::gui {

class Model;
class TrackView;

/// The axis and the tracks under it. Tracks share the height in proportion, and scroll once they are too short.
class Timeline : public QWidget {
 public:
  explicit Timeline(Model& model);

  const std::vector<TrackView*>& tracks() const { return views_; }

 private:
  void rebuild();
  void place();
  void move_track(const TrackView& view, int y, bool dropped);
  void resize_track(const TrackView& view, int pixels);
  std::size_t index_of(const TrackView& view) const;

  void resizeEvent(QResizeEvent*) override;
  void paintEvent(QPaintEvent*) override;
  void wheelEvent(QWheelEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

  Model& model_;
  QWidget* axis_;
  QWidget* port_;
  QScrollBar* scroll_;
  QWidget* drop_mark_;
  std::vector<TrackView*> views_;
  double scale_ = 1;  ///< Pixels for each unit of a track's weight.
};

}  // namespace warpsight::gui
