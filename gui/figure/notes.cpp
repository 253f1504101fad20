#include "gui/figure/notes.h"

#include <QPainter>
#include <algorithm>

#include "support/error.h"

namespace warpsight::gui {

void Notes::add(const QString& kind, const QString& name) {
  constexpr qsizetype most_names = 4;
  if (kind.isEmpty()) return;
  const auto found = std::ranges::find(kinds_, kind, &Kind::text);
  Kind& own = found != kinds_.end() ? *found : kinds_.emplace_back(Kind{kind});
  if (name.isEmpty() || own.first_names.contains(name)) return;
  if (++own.names <= most_names) own.first_names << name;
}

void Notes::add(const Notes& more) {
  for (const Kind& kind : more.kinds_) {
    if (std::ranges::count(kinds_, kind.text, &Kind::text) == 0) kinds_.push_back(kind);
  }
}

QStringList Notes::lines() const {
  QStringList lines;
  for (const Kind& kind : kinds_) {
    QString line = kind.text.left(1).toUpper() + kind.text.mid(1);
    if (kind.names > 0) line += ": " + kind.first_names.join("; ");
    if (kind.names > kind.first_names.size()) line += QString{" and %1 more"}.arg(kind.names - kind.first_names.size());
    lines << line + '.';
  }
  return lines;
}

double paint_above_notes(QPainter& painter, const QRectF& area, const QStringList& notes, const Ink& ink,
                         const std::function<double(const QRectF&)>& paint) {
  if (notes.isEmpty()) return paint(area);
  QTextOption wrapping;
  wrapping.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
  const QString text = notes.join('\n');
  const double gap = QFontMetricsF{painter.font()}.height() / 3;
  const double height = gap + painter.boundingRect({0, 0, area.width(), 1e4}, text, wrapping).height();
  if (area.height() > 0 && area.height() <= height)
    throw InputError("the figure is too small for its notes; make it larger");
  const double used = paint(area.height() > 0 ? area.adjusted(0, 0, 0, -height) : area);
  painter.setPen(ink.theme->text);
  painter.drawText(QRectF{area.left(), area.top() + used + gap, area.width(), height}, text, wrapping);
  return used + height;
}

}  // namespace warpsight::gui
