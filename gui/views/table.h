#pragma once

#include <QTableView>
#include <functional>
#include <vector>

#include "gui/model/table_model.h"

namespace warpsight::gui {

/// Draws a TableModel. Its functions and callbacks count in the model's rows, which sorting does not change. When the
/// model gets new rows, the table keeps its scroll position and the position of its current row.
class Table : public QTableView {
 public:
  /// The table becomes the model's owner.
  Table(TableModel* model, bool sortable);

  /// Shown when there are no rows.
  void set_notice(const QString& notice);
  /// Makes the row current, and scrolls to it, without calling `on_chosen`.
  void reveal(std::size_t row);
  /// Shares the width out again. Call it after hiding or showing a column; new rows and resizing do so themselves.
  void fit_columns();
  QString csv() const { return rows_->csv(); }

  std::function<void(std::size_t)> on_chosen;     ///< By a click or an arrow key.
  std::function<void(std::size_t)> on_activated;  ///< By a double click or Enter.
  std::function<bool(std::size_t)> is_marked;

 private:
  class Painter;

  void keyPressEvent(QKeyEvent* event) override;
  void contextMenuEvent(QContextMenuEvent* event) override;
  void paintEvent(QPaintEvent* event) override;
  void resizeEvent(QResizeEvent* event) override;
  void showEvent(QShowEvent* event) override;
  void remember_place();
  void restore_place();

  TableModel* rows_;
  QString notice_;
  int scrolled_ = 0, current_ = -1;  ///< Kept while the model replaces its rows.
};

/// A table with a PlainTableModel of its own.
class PlainTable : public Table {
 public:
  PlainTable(std::vector<Column> columns, bool sortable) : Table(new PlainTableModel{std::move(columns)}, sortable) {}

  void set_rows(std::size_t count, PlainTableModel::Source source) { rows().set_rows(count, std::move(source)); }
  void set_column_title(int column, const QString& title) { rows().set_column_title(column, title); }

 private:
  PlainTableModel& rows() { return *static_cast<PlainTableModel*>(model()); }
};

}  // namespace warpsight::gui
