#pragma once

#include "gui/views/timeline/time_strip.h"

class QScrollBar;

namespace warpsight::gui {

/// Labelled rows under a ruler, on the shared time axis. They scroll if there are many, and any button pans.
class RowStrip : public TimeStrip {
 protected:
  RowStrip(Model& model, int row_height);

  void set_rows(std::size_t count);
  QRect plot() const override;
  QRectF row_area(std::size_t row) const;
  /// It may be past the last.
  std::size_t row_at(double y) const;

  /// Also clips the painter to the rows.
  void paint_frame(QPainter& painter) const;
  static void paint_label(QPainter& painter, double top, double tall, const QString& text);

  void resizeEvent(QResizeEvent*) override { set_rows(rows_); }
  void wheelEvent(QWheelEvent* event) override;
  void mousePressEvent(QMouseEvent* event) override { start_pan(*event, true); }
  void mouseReleaseEvent(QMouseEvent*) override { end_pan(); }

 private:
  int row_height_;
  std::size_t rows_ = 0;
  QScrollBar* scroll_;
};

}  // namespace warpsight::gui
