#pragma once

#include <QAbstractTableModel>
#include <cmath>
#include <functional>
#include <vector>

namespace warpsight::gui {

/// A colour, named by what it means. The view looks it up in its theme.
struct Hue {
  enum class Kind : std::uint8_t { None, Accent, Good, Warning, Series, State };

  Kind kind = Kind::None;
  std::size_t index = 0;  ///< Which series, or which of `state_groups`.
};

struct Cell {
  enum class Tone : std::uint8_t { Plain, Faint, Warning, Code };
  struct Part {
    double share;  ///< Of the room for the bar.
    Hue hue;
  };

  QString text;
  double value = NAN;  ///< Used for sorting and in CSV. If it is NaN, `text` is used instead.
  Tone tone = Tone::Plain;
  std::vector<Part> bar;
  Hue swatch;
  QString tip;
  std::vector<Part> histogram;  ///< Upright bars across the cell, in place of its text.
};

/// A cell that is faint if `value` is 0 or absent, so that the others stand out.
Cell amount_cell(const QString& text, double value);

struct Column {
  QString title;
  int width = 0;  ///< In pixels. Columns with 0 share what the others leave.
  bool numeric = true;
  QString tip;
};

/// The contents of a table. A cell is worked out only when it is asked for, so a long table costs no more than a short
/// one. A *row* keeps its number when the table is sorted; its *position* is where it is then shown.
class TableModel : public QAbstractTableModel {
 public:
  explicit TableModel(std::vector<Column> columns) : columns_(std::move(columns)) {}

  virtual Cell cell(std::size_t row, int column) const = 0;
  Cell cell_at(const QModelIndex& index) const { return cell(row_of(index), index.column()); }
  std::size_t row_of(const QModelIndex& index) const { return order_.empty() ? index.row() : order_[index.row()]; }
  int position_of(std::size_t row) const;

  const std::vector<Column>& columns() const { return columns_; }
  void set_column_title(int column, const QString& title);
  /// A `numeric` column is sorted downwards, and any other upwards. A second call for that column reverses the order.
  void sort_by(int column);
  QString csv() const;

  int rowCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : int(size()); }
  int columnCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : int(columns_.size()); }
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

 protected:
  virtual std::size_t size() const = 0;
  /// Whatever `cell` and `size` read must change only inside `change`. This warns the views first, and sorts
  /// afterwards.
  void replace(const std::function<void()>& change);

 private:
  void arrange();

  std::vector<Column> columns_;
  std::vector<std::size_t> order_;  ///< The row at each position. Empty until the table is sorted.
  int sorted_by_ = -1;
  bool ascending_ = false;
};

/// A table whose cells come from a function, for plain lists that have nothing to work out.
class PlainTableModel final : public TableModel {
 public:
  using Source = std::function<Cell(std::size_t row, int column)>;
  using TableModel::TableModel;

  void set_rows(std::size_t count, Source source);
  Cell cell(std::size_t row, int column) const override { return source_(row, column); }

 private:
  std::size_t size() const override { return count_; }

  std::size_t count_ = 0;
  Source source_;
};

}  // namespace warpsight::gui
