#include "gui/views/hover_card.h"

#include <QPainter>
#include <algorithm>

#include "gui/render/shapes.h"
#include "gui/views/style.h"

namespace warpsight::gui {
namespace {

constexpr int card_row = 19;
constexpr int card_padding = 9;
constexpr int card_swatch = 15;

}  // namespace

HoverCard::HoverCard(QWidget* window) : QWidget(window) {
  setObjectName("hover");
  setAttribute(Qt::WA_TransparentForMouseEvents);
}

void HoverCard::show_rows(QWidget* over, QPoint point, std::vector<HoverRow> rows) {
  QWidget* window = over->window();
  auto* card = static_cast<HoverCard*>(window->findChild<QWidget*>("hover", Qt::FindDirectChildrenOnly));
  if (rows.empty()) {
    if (card != nullptr) card->hide();
    return;
  }
  if (card == nullptr) card = new HoverCard{window};
  const QFontMetrics plain{card->font()}, bold{scaled_font(card->font(), 1, true)};
  int width = 0;
  QString spoken;
  for (const HoverRow& row : rows) {
    const int value = row.value.isEmpty() ? 0 : bold.horizontalAdvance(row.value) + 16;
    width = std::max(width, plain.horizontalAdvance(row.label.left(300)) + value + card_swatch * row.swatch.isValid());
    spoken += row.label + ' ' + row.value + '\n';
  }
  card->setAccessibleDescription(spoken);
  const QSize size{std::min(width, 520) + 2 * card_padding + 2, int(rows.size()) * card_row + card_padding};
  const QPoint at = over->mapTo(window, point);
  const int x = at.x() + 16 + size.width() < window->width() ? at.x() + 16 : at.x() - 16 - size.width();
  const int y = std::min(at.y() + 14, window->height() - size.height() - 4);
  card->rows_ = std::move(rows);
  card->setGeometry({{std::max(x, 0), std::max(y, 0)}, size});
  card->raise();
  card->show();
  card->update();
}

void HoverCard::paintEvent(QPaintEvent*) {
  const Theme& theme = current_theme();
  QPainter painter{this};
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(mix(theme.rule, theme.faint, 0.3));
  painter.setBrush(with_alpha(theme.base, 245));
  painter.drawRoundedRect(QRectF{rect()}.adjusted(0.5, 0.5, -0.5, -0.5), 5, 5);
  QRectF line{card_padding, card_padding / 2.0, width() - 2.0 * card_padding, card_row};
  for (const HoverRow& row : rows_) {
    if (row.swatch.isValid()) painter.fillRect(QRectF{line.left(), line.center().y() - 4, 9, 9}, row.swatch);
    painter.setFont(scaled_font(font(), 1, true));
    paint_text(painter, line, row.value, theme.text, Qt::AlignRight);
    const QRectF label = line.adjusted(card_swatch * row.swatch.isValid(), 0, -text_width(painter, row.value), 0);
    painter.setFont(font());
    paint_text(painter, label, row.label, row.value.isEmpty() ? theme.faint : theme.text);
    line.translate(0, card_row);
  }
}

}  // namespace warpsight::gui
