#include "gui/render/memory_chart.h"

#include <map>

namespace warpsight::gui {
namespace {

// In lines of text.
constexpr double level_link = 7, least_level_link = 4.8, level_slot = 3.3, least_level_slot = 2.5;
constexpr double upright_part = 1.7, upright_link = 3.6, upright_slot = 5.6, part_gap = 0.5;

/// From here on a link is drawn as nearly full.
constexpr double busy_share = 0.6;

QRectF transposed_box(const QRectF& box) { return {box.top(), box.left(), box.height(), box.width()}; }

/// The outline of an arrow from x = 0 to `length`, cut off at `until`.
QPolygonF arrow_outline(double length, double thickness, double until) {
  const double neck = length - 1.7 * thickness, shaft = thickness / 2, head = 1.15 * thickness;
  if (until <= neck) return QPolygonF{QRectF{0, -shaft, until, thickness}};
  const double left = head * (length - until) / (length - neck);
  return QPolygonF{{{0, -shaft},
                    {neck, -shaft},
                    {neck, -head},
                    {until, -left},
                    {until, left},
                    {neck, head},
                    {neck, shaft},
                    {0, shaft}}};
}

QColor colour_of_link(const MemoryReading::Link& link, const Ink& ink) {
  if (ink.greyscale) return link.share() >= busy_share ? QColor{Qt::black} : QColor{80, 80, 80};
  return link.share() >= busy_share ? ink.theme->warning : ink.theme->accent;
}

void paint_link_arrow(QPainter& painter, const QLineF& way, const MemoryReading::Link& link, const Ink& ink) {
  const double thickness = QFontMetricsF{painter.font()}.height() * 0.38;
  painter.save();
  painter.translate(way.p1());
  painter.rotate(-way.angle());
  painter.setPen(Qt::NoPen);
  painter.setBrush(mix(ink.theme->base, ink.theme->faint, (link.moved > 0 ? 0.5 : 0.24) * (ink.vector ? 0.6 : 1)));
  painter.drawPolygon(arrow_outline(way.length(), thickness, way.length()));
  if (link.share() > 0) {
    painter.setBrush(colour_of_link(link, ink));
    const double filled = std::clamp(link.share() * way.length(), 1.5 * ink.unit, way.length());
    painter.drawPolygon(arrow_outline(way.length(), thickness, filled));
  }
  painter.restore();
}

void paint_memory_link(QPainter& painter, const QRectF& box, const MemoryReading::Link& link, bool outwards,
                       bool upright, const Ink& ink) {
  const Theme& theme = *ink.theme;
  const QFont font = painter.font();
  const double line = QFontMetricsF{font}.height(), margin = 0.3 * line;
  const bool idle = link.moved == 0;
  const QColor text = idle ? mix(theme.base, theme.faint, 0.7) : theme.text;
  const QString share = idle ? "" : format_share(link.share()),
                rate = idle ? "" : format_value(link.bytes_per_second, "B/s");
  const auto paint_share = [&](const QRectF& area, Qt::Alignment side) {
    painter.setFont(scaled_font(font, 1, true));
    paint_text(painter, area, share, link.share() >= busy_share ? colour_of_link(link, ink) : text, side);
    painter.setFont(font);
  };
  const auto paint_way = [&](QPointF inner, QPointF outer) {
    paint_link_arrow(painter, outwards ? QLineF{inner, outer} : QLineF{outer, inner}, link, ink);
  };
  if (upright) {
    const double left = box.left() + std::max((box.width() - upright_slot * line) / 2, 0.0), x = left + 0.5 * line;
    paint_way({x, box.top() + margin / 2}, {x, box.bottom() - margin / 2});
    QRectF words{left + 1.15 * line, box.center().y() - 1.5 * line, box.right() - left - 1.15 * line, line};
    paint_text(painter, words.translated(0, idle ? line : 0), text_of(link.name), text);
    paint_text(painter, words.translated(0, line), rate, text);
    return paint_share(words.translated(0, 2 * line), Qt::AlignLeft);
  }
  const double y = box.center().y();
  paint_way({box.left() + margin / 2, y}, {box.right() - margin / 2, y});
  const QRectF above{box.left() + margin, y - 1.35 * line, box.width() - 2 * margin, line},
      below = above.translated(0, 1.7 * line);
  const auto fits_beside = [&](const QString& words) {
    return text_width(painter, words + share) + 0.6 * line < above.width();
  };
  // Where neither line has room, the name gives way, since the arrow's place says much of it.
  const bool share_above = fits_beside(text_of(link.name)) || !fits_beside(rate);
  const double kept = share_above && !idle ? text_width(painter, share) + 0.3 * line : 0;
  paint_text(painter, above.adjusted(0, 0, -kept, 0), text_of(link.name), text);
  if (share_above) {
    paint_share(above, Qt::AlignRight);
    const QString moved = idle ? "" : format_value(link.moved, "bytes");
    if (text_width(painter, rate + moved) + 0.5 * line < below.width())
      paint_text(painter, below, moved, theme.faint, Qt::AlignRight);
  } else {
    paint_share(below, Qt::AlignRight);
  }
  paint_text(painter, below, rate, text);
}

void paint_memory_part(QPainter& painter, const QRectF& box, const MemoryReading::Part& part, bool upright,
                       const Ink& ink) {
  const Theme& theme = *ink.theme;
  const QFont font = painter.font(), bold = scaled_font(font, 1.08, true);
  const double line = QFontMetricsF{font}.height();
  painter.setPen(ink.vector ? QPen{theme.text, 0.7 * ink.unit} : QPen{theme.rule, ink.unit});
  painter.setBrush(ink.vector ? QColor{243, 243, 243} : theme.raised);
  painter.drawRoundedRect(box, 0.3 * line, 0.3 * line);
  QStringList figures;
  for (std::size_t index = 0; index < part.figures.size(); ++index) {
    if (!std::isfinite(part.values[index])) continue;
    const QString label = text_of(part.figures[index].label),
                  value = format_brief(part.values[index], part.figures[index].unit);
    const bool side_by_side = upright || text_width(painter, label + " 100 %") < box.width();
    figures << (side_by_side ? QStringList{label + ' ' + value} : QStringList{label, value});
  }
  const QString name = text_of(part.name);
  if (upright) {
    const double name_width = QFontMetricsF{bold}.horizontalAdvance(name);
    const auto width = [&] {
      return name_width + (figures.isEmpty() ? 0 : 0.7 * line + text_width(painter, figures.join(",  ")));
    };
    while (!figures.isEmpty() && width() > box.width()) figures.removeLast();
    const QRectF words = box.adjusted((box.width() - width()) / 2, 0, 0, 0);
    paint_text(painter, words.adjusted(name_width + 0.7 * line, 0, 0, 0), figures.join(",  "), theme.text);
    painter.setFont(bold);
    paint_text(painter, words, name, theme.text);
  } else {
    figures = figures.mid(0, std::max(qsizetype(box.height() / line - 1.5), qsizetype{0}));
    QRectF words{box.left() + 1, box.center().y() - (1.2 + double(figures.size())) * line / 2, box.width() - 2,
                 1.2 * line};
    for (qsizetype index = 0; index < figures.size(); ++index)
      paint_text(painter, words.translated(0, (1.1 + double(index)) * line), figures[index], theme.faint,
                 Qt::AlignHCenter);
    painter.setFont(bold);
    paint_text(painter, words, name, theme.text, Qt::AlignHCenter);
  }
  painter.setFont(font);
}

/// What each column needs for its parts' names, and for their figures' labels with `value` beside them.
std::map<std::uint32_t, double> column_widths(const MemoryReading& reading, const QFontMetricsF& font,
                                              const QString& value) {
  std::map<std::uint32_t, double> widths;
  for (const MemoryReading::Part& part : reading.parts) {
    double& width = widths[part.column];
    width = std::max(width, 1.2 * font.horizontalAdvance(text_of(part.name)) + 0.7 * font.height());
    for (const log::MemoryFigure& figure : part.figures)
      width = std::max(width, font.horizontalAdvance(text_of(figure.label) + value) + 0.5 * font.height());
  }
  return widths;
}

}  // namespace

// It is laid out from left to right, and then turned over its diagonal if it is upright.
MemoryLayout::MemoryLayout(const MemoryReading& reading, const QRectF& area, const QFontMetricsF& font) {
  const double line = font.height();
  std::map<std::uint32_t, double> columns = column_widths(reading, font, " 100 %");
  double rows = 1;
  for (const MemoryReading::Part& part : reading.parts) rows = std::max(rows, double(part.first_row) + part.rows);
  const auto gaps = double(std::max<std::size_t>(columns.size(), 1) - 1);
  const auto length_with = [&](double link) {
    double length = gaps * link * line;
    for (const auto& column : columns) length += column.second;
    return length;
  };
  if (area.width() < length_with(0.85 * level_link)) columns = column_widths(reading, font, "");
  const bool too_narrow = area.width() < length_with(least_level_link);
  upright = too_narrow && (area.height() == 0 || area.height() > area.width() / 2);
  for (auto& column : columns) column.second = upright ? upright_part * line : column.second;
  const double natural = upright ? length_with(upright_link) : 2 * rows * level_slot * line;
  height = area.height() > 0 ? area.height() : natural;
  fits = upright ? height >= 0.9 * natural && area.width() >= 2 * rows * 0.8 * upright_slot * line
                 : height >= 2 * rows * least_level_slot * line && !too_narrow;
  QRectF room{area.topLeft(), QSizeF{area.width(), height}};
  if (upright) room = transposed_box(room);

  // Links take all the room that is left, until they have enough.
  const double stretch = std::max(room.width() / length_with(upright ? upright_link : level_link), 1.0);
  const double link_length = (room.width() - stretch * length_with(0)) / std::max(gaps, 1.0);
  const double row_height = (room.height() + part_gap * line) / rows;
  for (const MemoryReading::Part& part : reading.parts) {
    double left = room.left();
    for (auto before = columns.begin(); before->first != part.column; ++before)
      left += stretch * before->second + link_length;
    parts.emplace_back(left, room.top() + part.first_row * row_height, stretch * columns[part.column],
                       part.rows * row_height - part_gap * line);
  }
  const auto place_of = [&](const std::string& name) {
    return std::size_t(std::ranges::find(reading.parts, name, &MemoryReading::Part::name) - reading.parts.begin());
  };
  std::map<std::pair<std::size_t, std::size_t>, std::vector<std::size_t>> between;
  links.resize(reading.links.size());
  outwards.resize(links.size());
  for (std::size_t index = 0; index < links.size(); ++index) {
    const std::size_t from = place_of(reading.links[index].from), to = place_of(reading.links[index].to);
    if (std::max(from, to) >= parts.size()) continue;
    outwards[index] = parts[from].left() < parts[to].left();
    between[outwards[index] ? std::pair{from, to} : std::pair{to, from}].push_back(index);
  }
  for (const auto& [ends, members] : between) {
    const QRectF &inner = parts[ends.first], &outer = parts[ends.second];
    QRectF gap{QPointF{inner.right(), std::max(inner.top(), outer.top())},
               QPointF{outer.left(), std::min(inner.bottom(), outer.bottom())}};
    // Links that pass a column keep to the rows that it leaves free.
    for (const QRectF& passed : parts) {
      if (passed.left() <= inner.left() || passed.left() >= outer.left() || !passed.intersects(gap)) continue;
      if (passed.center().y() < gap.center().y()) {
        gap.setTop(passed.bottom() + part_gap * line);
      } else {
        gap.setBottom(passed.top() - part_gap * line);
      }
    }
    if (gap.isEmpty()) continue;
    // Links towards the SMs come first, wherever they are declared.
    std::vector<std::size_t> ordered = members;
    std::stable_partition(ordered.begin(), ordered.end(), [&](std::size_t index) { return !outwards[index]; });
    const double slot = gap.height() / double(ordered.size());
    for (std::size_t place = 0; place < ordered.size(); ++place)
      links[ordered[place]] = {gap.left(), gap.top() + double(place) * slot, gap.width(), slot};
  }
  if (!upright) return;
  for (std::vector<QRectF>* boxes : {&parts, &links}) std::ranges::transform(*boxes, boxes->begin(), transposed_box);
}

void paint_memory_chart(QPainter& painter, const MemoryReading& reading, const MemoryLayout& layout, const Ink& ink,
                        const QRectF& pointed) {
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  for (std::size_t index = 0; index < reading.parts.size(); ++index)
    paint_memory_part(painter, layout.parts[index], reading.parts[index], layout.upright, ink);
  if (!pointed.isEmpty()) painter.fillRect(pointed, with_alpha(ink.theme->accent, 30));
  for (std::size_t index = 0; index < reading.links.size(); ++index) {
    if (!layout.links[index].isEmpty())
      paint_memory_link(painter, layout.links[index], reading.links[index], layout.outwards[index], layout.upright,
                        ink);
  }
  painter.restore();
}

}  // namespace warpsight::gui
