#include "gui/views/table.h"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QKeyEvent>
#include <QMenu>
#include <QScrollBar>
#include <QStyledItemDelegate>

#include "gui/render/code.h"
#include "gui/render/shapes.h"
#include "gui/views/style.h"

namespace warpsight::gui {
namespace {

QColor colour_of_hue(Hue hue, const Theme& theme) {
  switch (hue.kind) {
    case Hue::Kind::None: break;
    case Hue::Kind::Accent: return theme.accent;
    case Hue::Kind::Good: return theme.good;
    case Hue::Kind::Warning: return theme.warning;
    case Hue::Kind::Series: return series_colour(hue.index);
    case Hue::Kind::State: return state_colour(hue.index);
  }
  return {};
}

}  // namespace

class Table::Painter : public QStyledItemDelegate {
 public:
  explicit Painter(Table& table) : QStyledItemDelegate(&table), table_(table) {}

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    const Theme& theme = current_theme();
    const bool selected = option.state.testFlag(QStyle::State_Selected);
    if (selected || (table_.is_marked && table_.is_marked(table_.rows_->row_of(index)))) {
      painter->fillRect(option.rect, mix(theme.window, theme.accent, selected ? 0.24 : 0.12));
    }
    const Cell cell = table_.rows_->cell_at(index);
    QRectF area = QRectF{option.rect}.adjusted(6, 0, -6, 0);
    painter->setFont(cell.tone == Cell::Tone::Code ? code_font_ : table_.font());
    if (cell.tone == Cell::Tone::Code) return paint_code(*painter, area, cell.text, theme);

    if (cell.swatch.kind != Hue::Kind::None) {
      painter->fillRect(QRectF{area.left(), area.center().y() - 4.5, 9, 9}, colour_of_hue(cell.swatch, theme));
      area.setLeft(area.left() + 15);
    }
    for (std::size_t bin = 0; bin < cell.histogram.size(); ++bin) {
      const double width = area.width() / double(cell.histogram.size()), share = cell.histogram[bin].share;
      const double height = share > 0 ? std::max(share * (area.height() - 5), 4.0) : 1;
      painter->fillRect(QRectF{area.left() + double(bin) * width, area.bottom() - 2 - height, width, height},
                        share > 0 ? colour_of_hue(cell.histogram[bin].hue, theme) : theme.rule);
    }
    const double room = area.width() - text_width(*painter, "100.0 %");
    double x = area.left();
    for (const Cell::Part& part : cell.bar) {
      const double width = part.share > 0 ? std::min(part.share, 1.0) * room : 0;
      painter->fillRect(QRectF{x, area.center().y() - 5, width, 10}, colour_of_hue(part.hue, theme));
      x += width;
    }
    const QColor colour = cell.tone == Cell::Tone::Faint     ? theme.faint
                          : cell.tone == Cell::Tone::Warning ? theme.warning
                                                             : theme.text;
    const bool right = table_.rows_->columns()[index.column()].numeric || !cell.bar.empty();
    paint_text(*painter, area, cell.text, colour, right ? Qt::AlignRight : Qt::AlignLeft);
  }

 private:
  const Table& table_;
  QFont code_font_ = code_font();
};

Table::Table(TableModel* model, bool sortable) : rows_(model) {
  rows_->setParent(this);
  setModel(rows_);
  connect(rows_, &TableModel::modelAboutToBeReset, this, &Table::remember_place);
  connect(rows_, &TableModel::modelReset, this, &Table::restore_place);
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
  connect(horizontalHeader(), &QHeaderView::sectionClicked, this, [this](int column) {
    selectionModel()->clear();  // Another row will stand at that position.
    rows_->sort_by(column);
  });
  connect(this, &QTableView::clicked, this, [this](const QModelIndex& index) {
    if (on_chosen) on_chosen(rows_->row_of(index));
  });
  connect(this, &QTableView::doubleClicked, this, [this](const QModelIndex& index) {
    if (on_activated) on_activated(rows_->row_of(index));
  });
}

void Table::remember_place() {
  scrolled_ = verticalScrollBar()->value();
  current_ = currentIndex().row();
}

void Table::restore_place() {
  if (current_ >= 0) setCurrentIndex(rows_->index(current_, 0));
  updateGeometries();
  verticalScrollBar()->setValue(scrolled_);
  fit_columns();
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
  menu->addActions(actions());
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
    if (!isColumnHidden(column)) left -= rows_->columns()[column].width;
    stretching += rows_->columns()[column].width == 0;
  }
  for (int column = 0; column < rows_->columnCount(); ++column) {
    const int width = rows_->columns()[column].width;
    setColumnWidth(column, width > 0 ? width : std::max(left / stretching, 110));
  }
}

}  // namespace warpsight::gui
