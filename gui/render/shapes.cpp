#include "gui/render/shapes.h"

#include <QPainterPath>
#include <algorithm>
#include <cmath>
#include <map>

namespace warpsight::gui {
namespace {

void paint_swatch(QPainter& painter, const QRectF& box, const LegendEntry& entry, const Ink& ink) {
  switch (entry.mark) {
    case LegendEntry::Mark::Point: return paint_marker(painter, box, entry.colour, entry.index, ink);
    case LegendEntry::Mark::Line:
    case LegendEntry::Mark::Dashes:
      painter.setPen((entry.mark == LegendEntry::Mark::Line ? series_pen : dashed_pen)(entry.colour, entry.index, ink));
      return painter.drawLine(QLineF{box.left(), box.center().y(), box.right(), box.center().y()});
    case LegendEntry::Mark::Area:
      paint_area(painter, QPolygonF{box}, entry.colour, entry.index, ink);
      painter.setPen(QPen{ink.theme->text, 0.5 * ink.unit});
      if (ink.greyscale) painter.drawRect(box);
  }
}

}  // namespace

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
  paint_pattern(painter, shape, index, ink);
}

void paint_marker(QPainter& painter, const QRectF& box, const QColor& colour, std::size_t index, const Ink& ink) {
  const QPointF middle = box.center();
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen{ink.theme->text, 0.5 * ink.unit});
  painter.setBrush(ink.fill(colour, index));
  switch (index % marker_shapes) {
    case 0: painter.drawEllipse(box); break;
    case 1: painter.drawRect(box); break;
    case 2:
      painter.drawPolygon(QPolygonF{
          {{middle.x(), box.top()}, {box.right(), middle.y()}, {middle.x(), box.bottom()}, {box.left(), middle.y()}}});
      break;
    default: painter.drawPolygon(QPolygonF{{{middle.x(), box.top()}, box.bottomRight(), box.bottomLeft()}});
  }
  painter.restore();
}

void paint_pattern(QPainter& painter, const QPolygonF& shape, std::size_t index, const Ink& ink) {
  if (!ink.greyscale) return;
  const QPen pen{text_on(ink.fill({}, index)), 0.5 * ink.unit, Qt::SolidLine, Qt::FlatCap};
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

QPen dashed_pen(const QColor& colour, std::size_t pattern, const Ink& ink) {
  const std::array<QList<qreal>, dash_patterns> dashes{{{}, {3.5, 2}, {1, 1.2}, {4, 1.2, 1, 1.2}, {7, 2}}};
  QPen pen{colour, 1.4 * ink.unit, Qt::SolidLine, Qt::FlatCap, Qt::RoundJoin};
  if (pattern % dash_patterns > 0) pen.setDashPattern(dashes[pattern % dash_patterns]);
  return pen;
}

double paint_legend(QPainter& painter, const QRectF& area, const std::vector<LegendEntry>& entries, const Ink& ink) {
  const double height = QFontMetricsF{painter.font()}.height() * 1.05;
  const double side = height * 0.6;
  QTextOption wrapping;
  wrapping.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
  const auto indent_of = [side](const LegendEntry& entry) {
    return side * (entry.mark == LegendEntry::Mark::Dashes ? 3.5 : entry.mark == LegendEntry::Mark::Line ? 2.5 : 1.5);
  };
  std::vector<QRectF> boxes;
  for (const LegendEntry& entry : entries) {
    QRectF box{0, 0, indent_of(entry) + text_width(painter, entry.label), height};
    if (box.width() > area.width()) {
      const QRectF room{0, 0, area.width() - indent_of(entry), 1e4};
      box.setSize({area.width(), ink.vector ? painter.boundingRect(room, entry.label, wrapping).height() : height});
    }
    box.moveTopLeft(boxes.empty() ? area.topLeft() : boxes.back().topRight() + QPointF{side, 0});
    if (!boxes.empty() && box.right() > area.right()) box.moveTopLeft({area.left(), boxes.back().bottom()});
    boxes.push_back(box);
  }

  std::size_t shown = 0;
  while (shown < boxes.size() && boxes[shown].bottom() <= area.bottom() + 1) ++shown;
  if (shown > 0 && shown < boxes.size()) {
    --shown;
    const QString rest = QString{"+%1 more"}.arg(boxes.size() - shown);
    paint_text(painter, {boxes[shown].topLeft(), QSizeF{text_width(painter, rest), height}}, rest, ink.theme->faint);
  }
  for (std::size_t index = 0; index < shown; ++index) {
    const QRectF& box = boxes[index];
    const double indent = indent_of(entries[index]);
    paint_swatch(painter, {box.left(), box.top() + (height - side) / 2, indent - side / 2, side}, entries[index], ink);
    painter.setPen(ink.theme->faint);
    if (box.height() > 1.5 * height) {
      painter.drawText(box.adjusted(indent, 0, 0, 0), entries[index].label, wrapping);
    } else {
      paint_text(painter, box.adjusted(indent, 0, 0, 0), entries[index].label, ink.theme->faint);
    }
  }
  return boxes.empty() ? 0 : boxes.back().bottom() - area.top();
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
