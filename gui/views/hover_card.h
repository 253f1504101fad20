#pragma once

#include <QWidget>
#include <vector>

namespace warpsight::gui {

struct HoverRow {
  QString label;
  QString value;  ///< A row without one is a caption.
  QColor swatch;
};

/// The values under the pointer, as plain text and with no delay. Each window has one.
class HoverCard : public QWidget {
 public:
  /// Beside `point` of `over`. No rows hide it.
  static void show_rows(QWidget* over, QPoint point, std::vector<HoverRow> rows);
  static void dismiss(QWidget* over) { show_rows(over, {}, {}); }

 private:
  explicit HoverCard(QWidget* window);
  void paintEvent(QPaintEvent*) override;

  std::vector<HoverRow> rows_;
};

}  // namespace warpsight::gui
