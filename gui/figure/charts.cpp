#include "gui/figure/charts.h"

#include "gui/figure/diagram.h"

namespace warpsight::gui {

double paint_chart(QPainter& painter, const QRectF& area, const Figure& figure, const Ink& ink, PanelFit* fit) {
  if (figure.diagram) {
    return paint_above_notes(painter, area, fit == nullptr ? figure.diagram->notes() : QStringList{}, ink,
                             [&](const QRectF& room) { return figure.diagram->paint(painter, room, ink); });
  }
  ChartData data = chart_data(figure);
  const Recipe& recipe = figure.recipe;
  if (auto* roofline = std::get_if<RooflineData>(&data)) {
    if (const QString lack = roofline_lack(*roofline); !lack.isEmpty()) throw InputError(lack.toStdString());
    if (std::ranges::any_of(roofline->points, &RooflineData::Point::own_roof)) {
      roofline->notes.add(own_roof_note);
    }
  }
  // A panel keeps only this note, which is about how it is drawn.
  QStringList notes = notes_of(data);
  if (fit != nullptr) notes = notes.filter(own_roof_note);
  return paint_above_notes(painter, area, notes, ink, [&](const QRectF& room) {
    if (const auto* bars = std::get_if<BarData>(&data)) return paint_bars(painter, room, *bars, recipe, ink, fit);
    if (const auto* points = std::get_if<PointData>(&data))
      return paint_points(painter, room, *points, recipe, ink, fit);
    if (const auto* heat = std::get_if<HeatData>(&data)) return paint_heat(painter, room, *heat, recipe, ink, fit);
    if (const auto* roofs = std::get_if<RooflineData>(&data))
      return paint_roofline(painter, room, *roofs, recipe, ink, fit);
    throw InputError("this is a table, so the output's name must end in .tex, .md or .csv");
  });
}

}  // namespace warpsight::gui
