#include "gui/views/table.h"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QKeyEvent>
#include <QMenu>
#include <QScrollBar>
#include <QStyledItemDelegate>
#include <numeric>

#include "gui/render/code.h"
#include "gui/render/shapes.h"
#include "gui/views/style.h"

namespace warpsight::gui {

class Table::Rows : public QAbstractTableModel {
 public:
  Rows(std::vector<Column> all, QObject* parent) : QAbstractTableModel(parent), columns(std::move(all)) {}

  std::size_t row_of(const QModelIndex& index) const { return order_.empty() ? index.row() : order_[index.row()]; }
  int position_of(std::size_t row) const {
    return int(order_.empty() ? row : std::find(order_.begin(), order_.end(), row) - order_.begin());
  }
  Cell cell(const QModelIndex& index) const { return source_(row_of(index), index.column()); }

  int rowCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : int(count_); }
  int columnCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : int(columns.size()); }

  QVariant data(const QModelIndex& index, int role) const override {
    if (index.isValid() && role == Qt::DisplayRole) return cell(index).text;
    if (index.isValid() && role == Qt::ToolTipRole) return plain_tip(cell(index).tip);
    return {};
  }

  QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
    if (orientation != Qt::Horizontal || section < 0 || section >= columnCount()) return {};
    const Column& column = columns[section];
    if (role == Qt::DisplayRole) return column.title + (section != sorted_by_ ? "" : ascending_ ? " ↑" : " ↓");
    if (role == Qt::ToolTipRole) return plain_tip(column.tip.isEmpty() ? column.title : column.tip);
    if (role == Qt::TextAlignmentRole) return int(Qt::AlignVCenter | (column.numeric ? Qt::AlignRight : Qt::AlignLeft));
    return {};
  }

  void reset(std::size_t count, Source source) {
    beginResetModel();
    count_ = count;
    source_ = std::move(source);
    arrange();
    endResetModel();
  }

  void sort_by(int column) {
    ascending_ = column == sorted_by_ ? !ascending_ : !columns[column].numeric;
    sorted_by_ = column;
    reset(count_, source_);
  }

  std::vector<Column> columns;

 private:
  void arrange() {
    if (sorted_by_ < 0) return;
    std::vector<std::pair<double, QString>> keys;
    for (std::size_t row = 0; row < count_; ++row) {
      const Cell key = source_(row, sorted_by_);
      keys.emplace_back(std::isnan(key.value) ? -1 : key.value, key.text);
    }
    order_.resize(count_);
    std::iota(order_.begin(), order_.end(), 0);
    std::stable_sort(order_.begin(), order_.end(),
                     [&](std::size_t a, std::size_t b) { return ascending_ ? keys[a] < keys[b] : keys[b] < keys[a]; });
  }

  std::size_t count_ = 0;
  Source source_;
  std::vector<std::size_t> order_;
  int sorted_by_ = -1;
  bool ascending_ = false;
};

class Table::Painter : public QStyledItemDelegate {
 public:
  explicit Painter(Table& table) : QStyledItemDelegate(&table), table_(table) {}

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    const Theme& theme = current_theme();
    const bool selected = option.state.testFlag(QStyle::State_Selected);
    if (selected || (table_.is_marked && table_.is_marked(table_.rows_->row_of(index)))) {
      painter->fillRect(option.rect, mix(theme.window, theme.accent, selected ? 0.24 : 0.12));
    }
    const Cell cell = table_.rows_->cell(index);
    QRectF area = QRectF{option.rect}.adjusted(6, 0, -6, 0);
    painter->setFont(cell.tone == Cell::Tone::Code ? code_font_ : table_.font());
    if (cell.tone == Cell::Tone::Code) return paint_code(*painter, area, cell.text, theme);

    if (cell.swatch.isValid()) {
      painter->fillRect(QRectF{area.left(), area.center().y() - 4.5, 9, 9}, cell.swatch);
      area.setLeft(area.left() + 15);
    }
    const double room = area.width() - text_width(*painter, "100.0 %");
    double x = area.left();
    for (const Cell::Part& part : cell.bar) {
      const double width = part.share > 0 ? std::min(part.share, 1.0) * room : 0;
      painter->fillRect(QRectF{x, area.center().y() - 5, width, 10}, part.colour);
      x += width;
    }
    const QColor colour = cell.tone == Cell::Tone::Faint     ? theme.faint
                          : cell.tone == Cell::Tone::Warning ? theme.warning
                                                             : theme.text;
    const bool right = table_.rows_->columns[index.column()].numeric || !cell.bar.empty();
    paint_text(*painter, area, cell.text, colour, right ? Qt::AlignRight : Qt::AlignLeft);
  }

 private:
  const Table& table_;
  QFont code_font_ = code_font();
};

Table::Table(std::vector<Column> columns, bool sortable) : rows_(new Rows{std::move(columns), this}) {
  setModel(rows_);
  setItemDelegate(new Painter{*this});
  setShowGrid(false);
  setTabKeyNavigation(false);
  setSelectionBehavior(SelectRows);
  setSelectionMode(SingleSelection);
  setHorizontalScrollMode(ScrollPerPixel);
  verticalHeader()->hide();
  verticalHeader()->setMinimumSectionSize(10);
  verticalHeader()->setDefaultSectionSize(21);
  horizontalHeader()->setHighlightSections(false);
  horizontalHeader()->setTextElideMode(Qt::ElideRight);
  horizontalHeader()->setSectionsClickable(sortable);
  connect(horizontalHeader(), &QHeaderView::sectionClicked, this, [this](int column) { rows_->sort_by(column); });
  connect(this, &QTableView::clicked, this, [this](const QModelIndex& index) {
    if (on_chosen) on_chosen(rows_->row_of(index));
  });
  connect(this, &QTableView::doubleClicked, this, [this](const QModelIndex& index) {
    if (on_activated) on_activated(rows_->row_of(index));
  });
}

void Table::set_rows(std::size_t count, Source source) {
  const int scrolled = verticalScrollBar()->value();
  const int current = currentIndex().row();
  rows_->reset(count, std::move(source));
  if (current >= 0) setCurrentIndex(rows_->index(current, 0));
  updateGeometries();
  verticalScrollBar()->setValue(scrolled);
  fit_columns();
}

void Table::set_column_title(int column, const QString& title) {
  rows_->columns[column].title = title;
  horizontalHeader()->viewport()->update();
}

void Table::set_notice(const QString& notice) {
  notice_ = notice;
  setAccessibleDescription(notice);
  viewport()->update();
}

void Table::reveal(std::size_t row) {
  const QModelIndex index = rows_->index(rows_->position_of(row), 0);
  const bool in_sight = viewport()->rect().adjusted(-9999, 0, 9999, 0).contains(visualRect(index));
  setCurrentIndex(index);
  if (!in_sight) scrollTo(index, PositionAtCenter);
}

QString Table::csv() const {
  QStringList lines, fields;
  for (const Column& column : rows_->columns) fields << csv_text(column.title);
  lines << fields.join(',');
  for (int row = 0; row < rows_->rowCount(); ++row) {
    fields.clear();
    for (int column = 0; column < rows_->columnCount(); ++column) {
      const Cell cell = rows_->cell(rows_->index(row, column));
      fields << (std::isnan(cell.value) && cell.text != "–" ? csv_text(cell.text) : csv_number(cell.value));
    }
    lines << fields.join(',');
  }
  return lines.join('\n') + '\n';
}

void Table::keyPressEvent(QKeyEvent* event) {
  if (event->matches(QKeySequence::Copy)) return QApplication::clipboard()->setText(csv());
  const int before = currentIndex().row();
  QTableView::keyPressEvent(event);
  if (!currentIndex().isValid()) return;
  if ((event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) && on_activated)
    return on_activated(rows_->row_of(currentIndex()));
  if (currentIndex().row() != before && on_chosen) on_chosen(rows_->row_of(currentIndex()));
}

void Table::contextMenuEvent(QContextMenuEvent* event) {
  auto* menu = new QMenu{this};
  menu->setAttribute(Qt::WA_DeleteOnClose);
  menu->addAction("Copy as CSV", this, [this] { QApplication::clipboard()->setText(csv()); });
  menu->addAction("Copy as image", this, [this] { QApplication::clipboard()->setPixmap(grab()); });
  menu->popup(event->globalPos());
}

void Table::paintEvent(QPaintEvent* event) {
  if (rows_->rowCount() > 0) return QTableView::paintEvent(event);
  QPainter painter{viewport()};
  paint_notice(painter, viewport()->rect(), notice_, current_theme());
}

void Table::resizeEvent(QResizeEvent* event) {
  QTableView::resizeEvent(event);
  fit_columns();
}

void Table::showEvent(QShowEvent* event) {
  QTableView::showEvent(event);
  fit_columns();
}

void Table::fit_columns() {
  int left = viewport()->width(), stretching = 0;
  for (int column = 0; column < rows_->columnCount(); ++column) {
    if (!isColumnHidden(column)) left -= rows_->columns[column].width;
    stretching += rows_->columns[column].width == 0;
  }
  for (int column = 0; column < rows_->columnCount(); ++column) {
    const int width = rows_->columns[column].width;
    setColumnWidth(column, width > 0 ? width : std::max(left / stretching, 110));
  }
}

}  // namespace warpsight::gui
