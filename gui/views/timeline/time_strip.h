#pragma once

#include <QWidget>
#include <optional>

#include "gui/model/model.h"

namespace warpsight::gui {

/// A widget that lies along the shared time axis. The wheel zooms it, and a drag with Shift or the middle button pans.
class TimeStrip : public QWidget {
 public:
  static constexpr int header_width = 188;
  static constexpr int scale_width = 68;

 protected:
  explicit TimeStrip(Model& model);

  virtual QRect plot() const { return {header_width, 0, std::max(width() - header_width - scale_width, 1), height()}; }
  double fraction_at(double x) const { return (x - plot().left()) / plot().width(); }
  double cycle_at(double x) const { return viewport_.axis().cycle_at(std::clamp(fraction_at(x), 0.0, 1.0)); }

  /// These return whether they took the event.
  bool start_pan(const QMouseEvent& event, bool with_any_button = false);
  bool continue_pan(const QMouseEvent& event);
  bool end_pan();

  /// The selection, the checks' reports, the bookmarks and the cursor.
  void paint_marks(QPainter& painter, const QRect& area) const;
  void wheelEvent(QWheelEvent* event) override;
  void leaveEvent(QEvent*) override;

  Model& model_;
  Viewport& viewport_;

 private:
  std::optional<double> pan_x_;
};

}  // namespace warpsight::gui
