#include "gui/figure/charts.h"
#include "gui/figure/paint/bare_chart.h"

namespace warpsight::gui {
namespace {

enum class Fit : std::uint8_t { FromZero, Close };

/// Logarithmic if the values are positive and span more than a factor of 50.
Scale point_scale(const PointData& data, Measure PointData::Point::*axis, Fit fit) {
  double lowest = HUGE_VAL, highest = -HUGE_VAL, least_value = HUGE_VAL;
  for (const PointData::Series& series : data.series) {
    for (const PointData::Point& point : series.points) {
      const Measure& measure = point.*axis;
      least_value = std::min(least_value, measure.value);
      lowest = std::fmin(lowest, std::fmin(measure.value, measure.low));
      highest = std::fmax(highest, std::fmax(measure.value, measure.high));
    }
  }
  if (least_value > 0 && highest > 50 * least_value) return decades(least_value, highest);
  if (fit == Fit::Close && highest > lowest) {
    const double margin = (highest - lowest) / 12;
    return {lowest >= 0 ? std::max(lowest - margin, 0.0) : lowest - margin, highest + margin};
  }
  const double low = std::min(least_value, 0.0), high = std::max(highest, 0.0), step = round_step((high - low) / 10);
  return {std::floor(low / step) * step, (std::floor(high / step + 0.3) + 1) * step};
}

LegendEntry entry_for(const QString& name, std::size_t look, bool is_mean, const Ink& ink) {
  if (is_mean) return {name, ink.theme->text, 0, LegendEntry::Mark::Line};
  if (look == PointData::plain_look) return {name, QColor{0xb4b4b4}, 4, LegendEntry::Mark::Point};
  return {name, series_colour(look), look, LegendEntry::Mark::Point};
}

QString title_of(const PointData& data, const PointData::Axis& axis) {
  if (!data.has_front) return axis.title;
  const QString start =
      axis.title.endsWith(')') && axis.title.contains(" (") ? axis.title.chopped(1) + "; " : axis.title + " (";
  return start + (axis.higher_is_better ? "higher" : "lower") + " is better)";
}

ChartFrame::Content frame_content(const PointData& data, const Scale& across, const Ink& ink) {
  const bool swept = !data.steps.isEmpty();
  ChartFrame::Content content{
      title_of(data, data.across), title_of(data, data.up),
      point_scale(data, &PointData::Point::y, data.has_front || data.up.normalized ? Fit::Close : Fit::FromZero)};
  content.marks = swept ? even_marks(data.step_labels) : tick_marks(across);
  content.ordered = true;
  content.relative = data.up.normalized;
  if (content.relative && !content.scale.log) content.scale.low = std::min(content.scale.low, 1.0);
  for (const PointData::Key& key : data.keys) content.legend.push_back(entry_for(key.name, key.look, key.is_mean, ink));
  for (qsizetype index = 0; index < data.variants.size(); ++index)
    content.legend.push_back({data.variants[index], ink.theme->faint, std::size_t(index), LegendEntry::Mark::Dashes});
  if (data.has_front) content.legend.push_back({"Pareto front", ink.theme->faint, 1, LegendEntry::Mark::Dashes});
  return content;
}

QPen line_pen(const PointData& data, const PointData::Series& series, const Ink& ink) {
  const LegendEntry entry = entry_for({}, series.look, series.is_mean, ink);
  QPen pen = series_pen(entry.colour, entry.index, ink);
  if (!data.variants.isEmpty()) pen = dashed_pen(pen.color(), series.variant, ink);
  if (series.is_mean) pen.setWidthF(2.2 * ink.unit);
  return pen;
}

/// In steps, since nothing between two configurations was run.
QList<QPointF> front_of(const PointData& data) {
  QList<QPointF> corners, steps;
  for (const PointData::Series& series : data.series) {
    if (series.points[0].on_front) corners << QPointF{series.points[0].x.value, series.points[0].y.value};
  }
  std::ranges::sort(corners, {},
                    [&](QPointF corner) { return data.across.higher_is_better ? -corner.x() : corner.x(); });
  for (const QPointF corner : corners) {
    if (!steps.isEmpty()) steps << QPointF{corner.x(), steps.back().y()};
    steps << corner;
  }
  return steps;
}

void paint_errors(QPainter& painter, const ChartFrame& frame, const Scale& across, const PointData& data,
                  const Ink& ink) {
  const auto x_of = [&](double value) { return frame.plot().left() + across.fraction(value) * frame.plot().width(); };
  for (const PointData::Series& series : data.series) {
    const QColor colour = ink.greyscale ? ink.theme->text : entry_for({}, series.look, series.is_mean, ink).colour;
    const QPen pen{colour, 0.7 * ink.unit, Qt::SolidLine, Qt::FlatCap};
    for (const auto& [x, y, on_front] : series.points) {
      if (y.value < frame.scale().low || y.value > frame.scale().high) continue;
      if (y.has_error())
        paint_error_bar(painter, {x_of(x.value), frame.y_of(y.low), x_of(x.value), frame.y_of(y.high)},
                        frame.line() / 3, pen);
      if (x.has_error())
        paint_error_bar(painter, {x_of(x.low), frame.y_of(y.value), x_of(x.high), frame.y_of(y.value)},
                        frame.line() / 3, pen);
      if (!y.mark.isEmpty() && !data.has_front)
        frame.paint_turned({x_of(x.value) + frame.line() / 2, frame.y_of(y.value) - frame.line() / 4}, 0, "*", false);
    }
  }
}

}  // namespace

double paint_points(QPainter& painter, const QRectF& area, const PointData& data, const Recipe& recipe, const Ink& ink,
                    PanelFit* fit) {
  const bool swept = !data.steps.isEmpty();
  const Scale across = swept ? Scale{-0.5, double(data.steps.size()) - 0.5}
                             : point_scale(data, &PointData::Point::x, data.has_front ? Fit::Close : Fit::FromZero);
  const ChartFrame frame{painter, area, frame_content(data, across, ink), recipe, ink, fit};
  if (is_on_trial(fit)) return frame.area().height();
  BareChart chart{frame, axis_for(across)};
  // Markers shrink where many steps stand side by side.
  const double size =
      std::clamp(frame.plot().width() / double(data.steps.size() + 1) * 0.8, frame.line() * 0.2, frame.line() * 0.55);
  if (data.has_front) chart.add(joined(front_of(data), frame.scale(), dashed_pen(ink.theme->faint, 1, ink)));
  std::map<std::size_t, QList<QPointF>, std::greater<>> by_look;
  for (const PointData::Series& series : data.series) {
    QList<QPointF> points;
    for (const PointData::Point& point : series.points) points << QPointF{point.x.value, point.y.value};
    if (swept) chart.add(joined(points, frame.scale(), line_pen(data, series, ink)));
    if (!series.is_mean) by_look[series.look] << points;
  }
  for (const auto& [look, points] : by_look) {
    const double factor = look == PointData::plain_look ? 0.7 : data.has_front ? 1.2 : 1;
    chart.add(markers(points, frame.scale(), entry_for({}, look, false, ink), size * factor, ink));
  }
  frame.paint_grid();
  if (data.up.normalized) paint_baseline(painter, frame, ink);
  paint_errors(painter, frame, across, data, ink);
  chart.paint(painter);
  frame.paint_labels();
  return frame.area().height();
}

}  // namespace warpsight::gui
