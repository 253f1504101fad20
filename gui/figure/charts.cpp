#include "gui/figure/charts.h"

#include <QBarCategoryAxis>
#include <QBarSeries>
#include <QBarSet>
#include <QChart>
#include <QGraphicsLayout>
#include <QGraphicsScene>
#include <QLineSeries>
#include <QLogValueAxis>
#include <QScatterSeries>
#include <QStackedBarSeries>
#include <QValueAxis>
#include <numeric>

#include "gui/render/shapes.h"

namespace warpsight::gui {
namespace {

/// A chart whose plot we place and whose axes we label: at a column's width, Qt Charts' own layout cuts labels to
/// "...", and it reads them as markup.
class BareChart {
 public:
  BareChart(QPainter& painter, const Ink& ink) : painter_(painter), ink_(ink) {
    chart_->legend()->hide();
    chart_->setBackgroundVisible(false);
    chart_->setMargins({});
    chart_->layout()->setContentsMargins(0, 0, 0, 0);
    scene_.addItem(chart_);
  }

  void set_axes(QAbstractAxis* across, QAbstractAxis* up) {
    chart_->addAxis(across, Qt::AlignBottom);
    chart_->addAxis(up, Qt::AlignLeft);
    across->hide();
    up->hide();
  }

  void add(QAbstractSeries* series) {
    chart_->addSeries(series);
    for (QAbstractAxis* axis : chart_->axes()) series->attachAxis(axis);
  }

  void paint(const QRectF& area, const QRectF& plot) {
    chart_->setGeometry({{0, 0}, area.size()});
    chart_->setPlotArea(plot.translated(-area.topLeft()));
    chart_->layout()->activate();
    painter_.save();
    painter_.setRenderHint(QPainter::Antialiasing);
    scene_.render(&painter_, area, {{0, 0}, area.size()});
    painter_.restore();
    painter_.setPen(QPen{ink_.vector ? ink_.theme->text : ink_.theme->rule, 0.8 * ink_.unit});
    painter_.setBrush(Qt::NoBrush);
    painter_.drawRect(plot);
  }

 private:
  QPainter& painter_;
  const Ink& ink_;
  QGraphicsScene scene_;
  QChart* chart_ = new QChart;
};

double line_height(const QPainter& painter) { return QFontMetricsF{painter.font()}.height(); }

/// Centred on `anchor`, or ending there if `ends` is set.
void paint_turned(QPainter& painter, QPointF anchor, double degrees, const QString& text, bool ends, const Ink& ink) {
  const double width = text_width(painter, text), line = line_height(painter);
  painter.save();
  painter.translate(anchor);
  painter.rotate(-degrees);
  paint_text(painter, {ends ? -width : -width / 2, -line / 2, width, line}, text, ink.theme->text);
  painter.restore();
}

double widest_tick(const QPainter& painter, const std::vector<double>& ticks) {
  double width = 0;
  for (const double tick : ticks) width = std::max(width, text_width(painter, format_number(tick)));
  return width;
}

/// With their grid lines, so it comes before the chart.
void paint_left_ticks(QPainter& painter, const QRectF& plot, const Scale& scale, const std::vector<double>& ticks,
                      const Ink& ink) {
  for (const double tick : ticks) {
    const double y = plot.bottom() - scale.fraction(tick) * plot.height();
    painter.setPen(QPen{ink.theme->rule, 0.6 * ink.unit});
    painter.drawLine(QLineF{plot.left(), y, plot.right(), y});
    paint_turned(painter, {plot.left() - 4 * ink.unit, y}, 0, format_number(tick), true, ink);
  }
}

void paint_bottom_tick(QPainter& painter, const QRectF& plot, double fraction, const QString& label, const Ink& ink) {
  const double x = plot.left() + fraction * plot.width();
  painter.setPen(QPen{ink.theme->faint, 0.8 * ink.unit});
  painter.drawLine(QLineF{x, plot.bottom(), x, plot.bottom() - 4 * ink.unit});
  paint_turned(painter, {x, plot.bottom() + line_height(painter) * 0.7}, 0, label, false, ink);
}

/// Takes room for the entries from the top of `area`.
void take_legend(QPainter& painter, QRectF& area, double left, const std::vector<LegendEntry>& entries,
                 const Ink& ink) {
  QRectF room{left, area.top(), area.right() - left, 0};
  room.setHeight(paint_legend(painter, room, entries, ink));
  if (!ink.vector) return area.setTop(area.top() + line_height(painter) / 2);  // The window lists them beside it.
  if (room.height() > area.height() / 2) throw InputError("the figure is too small for its legend; make it taller");
  paint_legend(painter, room, entries, ink);
  area.setTop(room.bottom() + line_height(painter) / 2);
}

Scale bar_scale(const BarData& data) {
  double highest = 0, lowest = 0;
  for (const BarData::Series& series : data.series) {
    for (const double value : series.values) {
      if (std::isfinite(value))
        std::tie(lowest, highest) = std::pair{std::min(lowest, value), std::max(highest, value)};
    }
  }
  const double step = round_step((highest - lowest) / 10);
  return {std::floor(lowest / step) * step, data.stacked ? 100 : (std::floor(highest / step) + 1) * step};
}

Scale decades(double lowest, double highest) {
  return {std::pow(10, std::floor(std::log10(lowest / 1.3))), std::pow(10, std::ceil(std::log10(highest * 1.3))), true};
}

QAbstractAxis* axis_for(const Scale& scale) {
  QAbstractAxis* axis = scale.log ? static_cast<QAbstractAxis*>(new QLogValueAxis) : new QValueAxis;
  axis->setRange(scale.low, scale.high);
  return axis;
}

/// Logarithmic if the values are positive and span more than a factor of 50.
Scale point_scale(const std::vector<double>& values) {
  const auto [lowest, highest] = std::minmax_element(values.begin(), values.end());
  if (*lowest > 0 && *highest > 50 * *lowest) return decades(*lowest, *highest);
  const double low = std::min(*lowest, 0.0), high = std::max(*highest, 0.0), step = round_step((high - low) / 10);
  return {std::floor(low / step) * step, (std::floor(high / step + 0.3) + 1) * step};
}

QLineSeries* joined(const QList<QPointF>& points, const QPen& pen) {
  auto* series = new QLineSeries;
  series->append(points);
  series->setPen(pen);
  return series;
}

QScatterSeries* markers(const QList<QPointF>& points, const QColor& colour, double size, const Ink& ink) {
  auto* series = new QScatterSeries;
  series->append(points);
  series->setMarkerSize(size);
  series->setBrush(colour);
  series->setPen(QPen{ink.theme->text, 0.5 * ink.unit});
  return series;
}

}  // namespace

void paint_bars(QPainter& painter, const QRectF& area, const BarData& data, bool legend, const Ink& ink) {
  const double line = line_height(painter);
  const Scale scale = bar_scale(data);
  const std::vector<double> ticks = scale.ticks(6);
  double widest = 0;
  for (const QString& group : data.groups) widest = std::max(widest, text_width(painter, group));

  QRectF plot = area.adjusted(widest_tick(painter, ticks) + 1.3 * line + 4 * ink.unit, 0, -ink.unit, 0);
  const bool slanted = widest + line / 2 > plot.width() / double(data.groups.size());
  const double angle = plot.width() / double(data.groups.size()) < 1.7 * line ? 90 : 35;
  const double slot = plot.width() / double(data.groups.size());
  if (slanted && angle < 90) {
    plot.setLeft(std::max(plot.left(), area.left() + text_width(painter, data.groups[0]) * 0.82 - slot / 2 + line));
  }
  plot.setBottom(area.bottom() - (data.across.isEmpty() ? 1.3 : 2.3) * line -
                 (slanted ? widest * std::sin(angle * M_PI / 180) : 0));
  std::vector<LegendEntry> entries;
  for (const BarData::Series& series : data.series) {
    // Qt Charts cannot hatch in vector form, so bars differ by their greys alone.
    const int grey = 245 - int(215 * entries.size() / std::max<std::size_t>(data.series.size() - 1, 1));
    entries.push_back({series.name, ink.greyscale ? QColor{grey, grey, grey} : series.colour});
  }
  take_legend(painter, plot, plot.left(), legend && entries.size() > 1 ? entries : std::vector<LegendEntry>{},
              {ink.theme, ink.unit, ink.vector});
  if (plot.height() < 3 * line) throw InputError("the figure is too small for its text; make it taller");

  BareChart chart{painter, ink};
  auto* across = new QBarCategoryAxis;
  for (qsizetype group = 0; group < data.groups.size(); ++group) across->append(QString::number(group));
  QAbstractAxis* up = axis_for(scale);
  chart.set_axes(across, up);
  QAbstractBarSeries* bars = data.stacked ? static_cast<QAbstractBarSeries*>(new QStackedBarSeries) : new QBarSeries;
  for (std::size_t index = 0; index < data.series.size(); ++index) {
    auto* set = new QBarSet{{}};
    for (const double value : data.series[index].values) *set << (std::isfinite(value) ? value : 0);
    set->setBrush(entries[index].colour);
    set->setPen(QPen{ink.greyscale ? ink.theme->text : ink.theme->base, 0.5 * ink.unit});
    bars->append(set);
  }
  bars->setBarWidth(0.72);
  chart.add(bars);
  up->setRange(scale.low, scale.high);
  paint_left_ticks(painter, plot, scale, ticks, ink);
  chart.paint(area, plot);

  if (data.normalized) {
    const double y = plot.bottom() - scale.fraction(1) * plot.height();
    painter.setPen(QPen{ink.theme->text, 0.7 * ink.unit, Qt::DashLine});
    painter.drawLine(QLineF{plot.left(), y, plot.right(), y});
  }
  paint_turned(painter, {plot.center().x(), area.bottom() - line / 2}, 0, data.across, false, ink);
  const double middle = std::max(plot.center().y(), area.top() + text_width(painter, data.quantity) / 2);
  paint_turned(painter, {area.left() + line / 2, middle}, 90, data.quantity, false, ink);
  for (qsizetype group = 0; group < data.groups.size(); ++group) {
    const double x = plot.left() + plot.width() * (double(group) + 0.5) / double(data.groups.size());
    paint_turned(painter, {x, plot.bottom() + line * (slanted ? 0.55 : 0.75)}, slanted ? angle : 0, data.groups[group],
                 slanted, ink);
  }
}

void paint_points(QPainter& painter, const QRectF& area, const PointData& data, bool legend, const Ink& ink) {
  const double line = line_height(painter);
  std::vector<double> xs, ys;
  std::vector<LegendEntry> entries;
  for (const PointData::Series& series : data.series) {
    entries.push_back({series.name, ink.fill(series_colour(entries.size()), entries.size())});
    for (const QPointF point : series.points) {
      xs.push_back(point.x());
      ys.push_back(point.y());
    }
  }
  const bool swept = !data.steps.isEmpty();
  const Scale up = point_scale(ys);
  const Scale across = swept ? Scale{-0.5, double(data.steps.size()) - 0.5} : point_scale(xs);
  const std::vector<double> rows = up.ticks(6);
  std::vector<double> columns = across.ticks(6);
  if (swept) {
    columns.resize(data.steps.size());
    std::iota(columns.begin(), columns.end(), 0);
  }
  QRectF plot = area.adjusted(widest_tick(painter, rows) + 1.3 * line + 4 * ink.unit, 0, -line, -2.3 * line);
  const bool named = legend && entries.size() > 1 && entries.size() <= 16;
  take_legend(painter, plot, plot.left(), named ? entries : std::vector<LegendEntry>{},
              {ink.theme, ink.unit, ink.vector});

  BareChart chart{painter, ink};
  chart.set_axes(axis_for(across), axis_for(up));
  for (std::size_t index = 0; index < data.series.size(); ++index) {
    if (swept) chart.add(joined(data.series[index].points, series_pen(entries[index].colour, index, ink)));
    chart.add(markers(data.series[index].points, entries[named ? index : 0].colour, line * 0.5, ink));
  }
  paint_left_ticks(painter, plot, up, rows, ink);
  chart.paint(area, plot);

  for (const double tick : columns) {
    paint_bottom_tick(painter, plot, across.fraction(tick), swept ? data.steps[qsizetype(tick)] : format_number(tick),
                      ink);
  }
  paint_turned(painter, {area.left() + line / 2, plot.center().y()}, 90, data.up, false, ink);
  paint_turned(painter, {plot.center().x(), area.bottom() - line / 2}, 0, data.across, false, ink);
}

void paint_roofline(QPainter& painter, const QRectF& area, const RooflineData& data, const Ink& ink) {
  const double line = line_height(painter);
  const log::Roofline& roof = data.roof;
  const double top = std::max(roof.flops_per_second, roof.tensor_flops_per_second);
  double least_x = 1, most_x = top / roof.dram_bytes_per_second * 2, least_y = roof.flops_per_second / 10;
  std::vector<LegendEntry> entries;
  for (const RooflineData::Point& point : data.points) {
    least_x = std::min(least_x, point.flops_per_byte);
    most_x = std::max(most_x, point.flops_per_byte);
    least_y = std::min(least_y, point.flops_per_second);
    entries.push_back({point.name, ink.fill(series_colour(point.colour), entries.size()), entries.size()});
  }
  const Scale across = decades(least_x, most_x), up = decades(least_y, top * 1.5);
  QRectF plot = area.adjusted(text_width(painter, "100M") + 1.3 * line + 4 * ink.unit, 0, -line, -2.3 * line);
  take_legend(painter, plot, plot.left(), entries, {ink.theme, ink.unit, ink.vector});

  BareChart chart{painter, ink};
  chart.set_axes(axis_for(across), axis_for(up));
  const auto place = [&](double x, double y) {
    return QPointF{plot.left() + across.fraction(x) * plot.width(), plot.bottom() - up.fraction(y) * plot.height()};
  };
  const double first = std::max(across.low, up.low / roof.dram_bytes_per_second);
  for (const double ceiling : {roof.flops_per_second, roof.tensor_flops_per_second}) {
    if (!(ceiling > 0)) continue;
    chart.add(joined({{first, first * roof.dram_bytes_per_second},
                      {ceiling / roof.dram_bytes_per_second, ceiling},
                      {across.high, ceiling}},
                     QPen{ink.theme->faint, 1.4 * ink.unit}));
  }
  for (std::size_t index = 0; index < data.points.size(); ++index) {
    const QPointF point{data.points[index].flops_per_byte, data.points[index].flops_per_second};
    chart.add(markers({point}, entries[index].colour, line * 0.7, ink));
  }
  paint_left_ticks(painter, plot, up, up.ticks(std::max(int(plot.height() / line / 1.2), 2)), ink);
  chart.paint(area, plot);

  const auto label_ceiling = [&](const char* name, double ceiling, double side) {
    if (!(ceiling > 0)) return;
    paint_turned(painter, place(across.high, ceiling) + QPointF{-4 * ink.unit, side * line * 0.6}, 0,
                 name + format_value(ceiling, "FLOP/s"), true, ink);
  };
  label_ceiling("FP32 ", roof.flops_per_second, 1);
  label_ceiling("tensor ", roof.tensor_flops_per_second, -1);
  const QLineF slope{place(first, first * roof.dram_bytes_per_second), place(top / roof.dram_bytes_per_second, top)};
  paint_turned(painter, slope.center() - QPointF{0, line * 0.8}, slope.angle(),
               "DRAM " + format_value(roof.dram_bytes_per_second, "B/s"), false, ink);
  for (const double tick : across.ticks(std::max(int(plot.width() / line / 3), 2))) {
    paint_bottom_tick(painter, plot, across.fraction(tick), format_number(tick), ink);
  }
  paint_turned(painter, {area.left() + line / 2, plot.center().y()}, 90, "FLOP/s", false, ink);
  paint_turned(painter, {plot.center().x(), area.bottom() - line / 2}, 0, "FLOPs for each byte of DRAM traffic", false,
               ink);
}

}  // namespace warpsight::gui
