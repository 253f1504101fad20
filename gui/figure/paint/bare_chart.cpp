#include "gui/figure/paint/bare_chart.h"

#include <QGraphicsLayout>
#include <QLogValueAxis>
#include <QValueAxis>

namespace warpsight::gui {

BareChart::BareChart(const ChartFrame& frame, QAbstractAxis* across, double base)
    : frame_(frame), base_(base), up_(axis_for(frame.scale())) {
  chart_->legend()->hide();
  chart_->setBackgroundVisible(false);
  chart_->setMargins({});
  chart_->layout()->setContentsMargins(0, 0, 0, 0);
  chart_->addAxis(across, Qt::AlignBottom);
  chart_->addAxis(up_, Qt::AlignLeft);
  across->hide();
  up_->hide();
  scene_.addItem(chart_);
}

void BareChart::add(QAbstractSeries* series) {
  chart_->addSeries(series);
  for (QAbstractAxis* axis : chart_->axes()) series->attachAxis(axis);
  up_->setRange(frame_.scale().low - base_, frame_.scale().high - base_);
}

void BareChart::paint(QPainter& painter) {
  const QRectF& area = frame_.area();
  chart_->setGeometry({{0, 0}, area.size()});
  chart_->setPlotArea(frame_.plot().translated(-area.topLeft()));
  chart_->layout()->activate();
  painter.save();
  painter.setRenderHint(QPainter::Antialiasing);
  scene_.render(&painter, area, {{0, 0}, area.size()});
  painter.restore();
}

QAbstractAxis* axis_for(const Scale& scale) {
  QAbstractAxis* axis = scale.log ? static_cast<QAbstractAxis*>(new QLogValueAxis) : new QValueAxis;
  axis->setRange(scale.low, scale.high);
  return axis;
}

Scale decades(double lowest, double highest) {
  return {std::pow(10, std::floor(std::log10(lowest / 1.3))), std::pow(10, std::ceil(std::log10(highest * 1.3))), true};
}

std::vector<std::pair<double, QString>> tick_marks(const Scale& scale) {
  std::vector<std::pair<double, QString>> marks;
  for (const double tick : scale.ticks(6)) marks.emplace_back(scale.fraction(tick), format_number(tick));
  return marks;
}

QLineSeries* joined(const QList<QPointF>& points, const Scale& up, const QPen& pen) {
  auto* series = new QLineSeries;
  QList<QPointF> within;
  for (const QPointF point : points) within << QPointF{point.x(), std::clamp(point.y(), up.low, up.high)};
  series->replace(within);
  series->setPen(pen);
  return series;
}

QScatterSeries* markers(const QList<QPointF>& points, const Scale& up, const LegendEntry& entry, double size,
                        const Ink& ink) {
  constexpr std::array<QScatterSeries::MarkerShape, marker_shapes> shapes{
      QScatterSeries::MarkerShapeCircle, QScatterSeries::MarkerShapeRectangle,
      QScatterSeries::MarkerShapeRotatedRectangle, QScatterSeries::MarkerShapeTriangle};
  auto* series = new QScatterSeries;
  QList<QPointF> within = points;
  within.removeIf([&](QPointF point) { return point.y() < up.low || point.y() > up.high; });
  series->replace(within);
  series->setMarkerShape(shapes[entry.index % shapes.size()]);
  series->setMarkerSize(size);
  series->setBrush(ink.fill(entry.colour, entry.index));
  series->setPen(size >= 3 * ink.unit ? QPen{ink.theme->text, 0.5 * ink.unit} : QPen{Qt::NoPen});
  return series;
}

void paint_error_bar(QPainter& painter, const QLineF& span, double cap, const QPen& pen) {
  if (span.length() < pen.widthF() / 2) return;
  const QLineF normal = span.normalVector().unitVector();
  const QPointF half{normal.dx() * cap / 2, normal.dy() * cap / 2};
  painter.setPen(pen);
  painter.drawLine(span);
  for (const QPointF end : {span.p1(), span.p2()}) painter.drawLine(QLineF{end - half, end + half});
}

void paint_baseline(QPainter& painter, const ChartFrame& frame, const Ink& ink) {
  if (frame.scale().low >= 1 || frame.scale().high <= 1) return;
  painter.setPen(QPen{ink.theme->text, 0.7 * ink.unit, Qt::DashLine});
  painter.drawLine(QLineF{frame.plot().left(), frame.y_of(1), frame.plot().right(), frame.y_of(1)});
}

}  // namespace warpsight::gui
