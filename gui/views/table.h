#pragma once

#include <QTableView>
#include <cmath>
#include <functional>
#include <vector>

namespace warpsight::gui {

struct Cell {
  enum class Tone : std::uint8_t { Plain, Faint, Warning, Code };
  struct Part {
    double share;  ///< Of the room for the bar.
    QColor colour;
  };

  QString text;
  double value = NAN;  ///< For sorting and CSV; `text` serves if it is NaN.
  Tone tone = Tone::Plain;
  std::vector<Part> bar;
  QColor swatch;
  QString tip;
};

struct Column {
  QString title;
  int width = 0;  ///< 0 takes what is left.
  bool numeric = true;
  QString tip;
};

/// A table whose cells are made when they are drawn, so that its length costs nothing. Rows are numbered as given,
/// however they are sorted.
class Table : public QTableView {
 public:
  using Source = std::function<Cell(std::size_t row, int column)>;

  Table(std::vector<Column> columns, bool sortable);

  /// Keeps the scroll position and the current row.
  void set_rows(std::size_t count, Source source);
  void set_column_title(int column, const QString& title);
  /// Shown when there are no rows.
  void set_notice(const QString& notice);
  /// Makes it current, and scrolls to it, without calling `on_chosen`.
  void reveal(std::size_t row);
  QString csv() const;

  std::function<void(std::size_t)> on_chosen;     ///< By a click or an arrow key.
  std::function<void(std::size_t)> on_activated;  ///< By a double click or Enter.
  std::function<bool(std::size_t)> is_marked;

 private:
  class Rows;
  class Painter;

  void keyPressEvent(QKeyEvent* event) override;
  void contextMenuEvent(QContextMenuEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void showEvent(QShowEvent* event) override;
  void fit_columns();

  Rows* rows_;
  QString notice_;
};

}  // namespace warpsight::gui
