#include "gui/views/panels/row_strip.h"

#include <QPainter>
#include <QScrollBar>
#include <QWheelEvent>

#include "gui/render/lanes.h"
#include "gui/views/style.h"

namespace warpsight::gui {
namespace {

constexpr int rows_ruler_height = 20, row_label_width = 112;

}  // namespace

RowStrip::RowStrip(Model& model, int row_height)
    : TimeStrip(model), row_height_(row_height), scroll_(new QScrollBar{Qt::Vertical, this}) {
  scroll_->setSingleStep(row_height);
  connect(scroll_, &QScrollBar::valueChanged, this, [this] { update(); });
}

void RowStrip::set_rows(std::size_t count) {
  rows_ = count;
  scroll_->setGeometry(width() - 9, plot().top(), 9, plot().height());
  scroll_->setPageStep(plot().height());
  scroll_->setRange(0, std::max(int(count) * row_height_ - plot().height(), 0));
  scroll_->setVisible(scroll_->maximum() > 0);
  update();
}

QRect RowStrip::plot() const {
  return {row_label_width, rows_ruler_height, std::max(width() - row_label_width - 12, 1),
          height() - rows_ruler_height};
}

QRectF RowStrip::row_area(std::size_t row) const {
  return QRect{plot().left(), plot().top() + int(row) * row_height_ - scroll_->value(), plot().width(), row_height_};
}

std::size_t RowStrip::row_at(double y) const {
  return std::size_t(std::max(y - plot().top() + scroll_->value(), 0.0) / row_height_);
}

void RowStrip::paint_frame(QPainter& painter) const {
  painter.setFont(scaled_font(font(), 0.8));
  paint_ruler(painter, QRect{plot().left(), 0, plot().width(), rows_ruler_height}, viewport_.axis(), viewport_.clock(),
              Qt::BottomEdge, 8, {&current_theme()});
  painter.setClipRect(0, plot().top(), width(), plot().height());
}

void RowStrip::paint_label(QPainter& painter, double top, double tall, const QString& text) {
  paint_text(painter, {10, top, row_label_width - 14, tall}, text, current_theme().faint);
}

void RowStrip::wheelEvent(QWheelEvent* event) {
  if (event->position().x() >= plot().left()) return TimeStrip::wheelEvent(event);
  scroll_->setValue(scroll_->value() - event->angleDelta().y() / 2);
}

}  // namespace warpsight::gui
