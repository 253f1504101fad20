#pragma once

#include <QColor>
#include <QPainter>
#include <QString>
#include <vector>

#include "gui/render/theme.h"

// The small things that all painters draw alike.

namespace warpsight::gui {

/// One line of plain text, shortened to fit `area`, and centred on its height.
void paint_text(QPainter& painter, const QRectF& area, const QString& text, const QColor& colour,
                Qt::Alignment alignment = Qt::AlignLeft);
/// Wrapped and centred: why a view is empty.
void paint_notice(QPainter& painter, const QRectF& area, const QString& text, const Theme& theme);
double text_width(const QPainter& painter, const QString& text);
QFont scaled_font(QFont font, double factor, bool bold = false);

/// Parallel lines `spacing` apart, cut to `shape` by us because SVG ignores clipping.
void paint_hatching(QPainter& painter, const QPolygonF& shape, double spacing, bool rising, const QPen& pen);
/// The `index`th area of a plot: in `colour`, or in a grey with hatching.
void paint_area(QPainter& painter, const QPolygonF& shape, const QColor& colour, std::size_t index, const Ink& ink);

/// Only the hatching of that, if it has any.
void paint_pattern(QPainter& painter, const QPolygonF& shape, std::size_t index, const Ink& ink);

/// How many shapes points take in turn: a circle, a square, a diamond and a triangle.
inline constexpr std::size_t marker_shapes = 4;
void paint_marker(QPainter& painter, const QRectF& box, const QColor& colour, std::size_t index, const Ink& ink);

struct LegendEntry {
  enum class Mark : std::uint8_t { Area, Line, Point, Dashes };

  QString label;
  QColor colour;
  std::size_t index = 0;
  Mark mark = Mark::Area;
};

QPen series_pen(const QColor& colour, std::size_t index, const Ink& ink);
/// For lines whose colour says one thing and whose dashes another. The first pattern is solid.
inline constexpr std::size_t dash_patterns = 5;
QPen dashed_pen(const QColor& colour, std::size_t pattern, const Ink& ink);
/// Flows entries into rows from the top of `area`, and says how many more do not fit. Returns the height that all
/// would take. In a figure, a long label wraps.
double paint_legend(QPainter& painter, const QRectF& area, const std::vector<LegendEntry>& entries, const Ink& ink);
/// Low values at the bottom.
void paint_colour_bar(QPainter& painter, const QRectF& area, ColourMap map, const Ink& ink);

}  // namespace warpsight::gui
