#include "gui/render/shapes.h"

#include <QPainterPath>
#include <algorithm>
#include <cmath>
#include <map>

namespace warpsight::gui {

void paint_text(QPainter& painter, const QRectF& area, const QString& text, const QColor& colour,
                Qt::Alignment alignment) {
  const QFontMetricsF metrics{painter.font()};
  const QString line = text.left(1000).replace('\n', ' ');
  const QString shown = metrics.elidedText(line, Qt::ElideRight, area.width() + 1);
  if (shown.size() < 3 && shown != line) return;
  const double spare = area.width() - metrics.horizontalAdvance(shown);
  const double indent = alignment == Qt::AlignRight ? spare : alignment == Qt::AlignHCenter ? spare / 2 : 0;
  painter.setPen(colour);
  painter.drawText(QPointF{area.left() + indent, area.center().y() + metrics.capHeight() / 2}, shown);
}

void paint_notice(QPainter& painter, const QRectF& area, const QString& text, const Theme& theme) {
  painter.setPen(theme.faint);
  painter.drawText(area.adjusted(12, 0, -12, 0), Qt::AlignCenter | Qt::TextWordWrap, text);
}

double text_width(const QPainter& painter, const QString& text) {
  return QFontMetricsF{painter.font()}.horizontalAdvance(text.left(1000));
}

QFont scaled_font(QFont font, double factor, bool bold) {
  if (font.pixelSize() > 0) {
    font.setPixelSize(qRound(font.pixelSize() * factor));
  } else {
    font.setPointSizeF(font.pointSizeF() * factor);
  }
  font.setWeight(bold ? QFont::DemiBold : QFont::Normal);
  return font;
}

void paint_hatching(QPainter& painter, const QPolygonF& shape, double spacing, bool rising, const QPen& pen) {
  // Line n is where x + slope * y = n * spacing. It enters and leaves the shape at alternate crossings.
  const double slope = rising ? 1 : -1;
  std::map<long, std::vector<QPointF>> crossings;
  for (qsizetype index = 0; index < shape.size(); ++index) {
    const QPointF from = shape[index], to = shape[(index + 1) % shape.size()];
    const double first = (from.x() + slope * from.y()) / spacing, last = (to.x() + slope * to.y()) / spacing;
    for (long line = std::lround(std::ceil(std::min(first, last))); double(line) < std::max(first, last); ++line) {
      crossings[line].push_back(from + (to - from) * (double(line) - first) / (last - first));
    }
  }
  QPainterPath lines;
  for (auto& [line, points] : crossings) {
    std::sort(points.begin(), points.end(), [](QPointF a, QPointF b) { return a.x() < b.x(); });
    for (std::size_t index = 0; index + 1 < points.size(); index += 2) {
      if (points[index + 1].x() - points[index].x() < spacing / 50) continue;
      lines.moveTo(points[index]);
      lines.lineTo(points[index + 1]);
    }
  }
  painter.strokePath(lines, pen);
}

void paint_area(QPainter& painter, const QPolygonF& shape, const QColor& colour, std::size_t index, const Ink& ink) {
  painter.setPen(Qt::NoPen);
  painter.setBrush(ink.fill(colour, index));
  painter.drawPolygon(shape);
  painter.setBrush(Qt::NoBrush);
  if (!ink.greyscale) return;
  const QPen pen{text_on(ink.fill(colour, index)), 0.5 * ink.unit, Qt::SolidLine, Qt::FlatCap};
  const std::size_t pattern = (index + index / 8) % 8;
  if (pattern == 1 || pattern == 5 || pattern == 6) paint_hatching(painter, shape, 5 * ink.unit, true, pen);
  if (pattern == 3 || pattern == 6 || pattern == 7) paint_hatching(painter, shape, 5 * ink.unit, false, pen);
}

QPen series_pen(const QColor& colour, std::size_t index, const Ink& ink) {
  QPen pen{colour, 1.4 * ink.unit, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin};
  if (!ink.greyscale) return pen;
  constexpr std::array styles{Qt::SolidLine, Qt::DashLine, Qt::DotLine};
  pen.setColor(index % 2 == 0 ? QColor{Qt::black} : QColor{140, 140, 140});
  pen.setStyle(styles[index / 2 % styles.size()]);
  return pen;
}

double paint_legend(QPainter& painter, const QRectF& area, const std::vector<LegendEntry>& entries, const Ink& ink) {
  const double height = QFontMetricsF{painter.font()}.height() * 1.05;
  const double side = height * 0.6;
  QPointF at = area.topLeft();
  for (const LegendEntry& entry : entries) {
    const double mark = entry.line ? 2 * side : side;
    const double width = std::min(mark + side / 2 + text_width(painter, entry.label), area.width());
    if (at.x() > area.left() && at.x() + width > area.right()) at = {area.left(), at.y() + height};
    if (at.y() + height <= area.bottom() + 1) {
      const QRectF swatch{at.x(), at.y() + (height - side) / 2, mark, side};
      if (entry.line) {
        painter.setPen(series_pen(entry.colour, entry.index, ink));
        painter.drawLine(QLineF{swatch.left(), swatch.center().y(), swatch.right(), swatch.center().y()});
      } else {
        paint_area(painter, QPolygonF{swatch}, entry.colour, entry.index, ink);
        painter.setPen(QPen{ink.theme->text, 0.5 * ink.unit});
        if (ink.greyscale) painter.drawRect(swatch);
      }
      const double indent = mark + side / 2;
      paint_text(painter, {at.x() + indent, at.y(), width - indent, height}, entry.label, ink.theme->faint);
    }
    at.rx() += width + side;
  }
  return entries.empty() ? 0 : at.y() + height - area.top();
}

void paint_colour_bar(QPainter& painter, const QRectF& area, ColourMap map, const Ink& ink) {
  const ColourTable& table = colour_table(ink.greyscale ? ColourMap::Greys : map);
  QImage image{8, int(table.size()), QImage::Format_RGB32};
  for (int y = 0; y < image.height(); ++y) {
    std::fill_n(reinterpret_cast<QRgb*>(image.scanLine(y)), image.width(), table[table.size() - 1 - y]);
  }
  painter.drawImage(area, image);
}

}  // namespace warpsight::gui
