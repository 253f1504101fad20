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

#include "gui/figure/chart_frame.h"

namespace warpsight::gui {
namespace {

constexpr double bar_width = 0.74;  ///< Of a group's room.
constexpr std::size_t most_named_series = 16;

QAbstractAxis* axis_for(const Scale& scale) {
  QAbstractAxis* axis = scale.log ? static_cast<QAbstractAxis*>(new QLogValueAxis) : new QValueAxis;
  axis->setRange(scale.low, scale.high);
  return axis;
}

/// A chart that is all plot, to go in a ChartFrame.
class BareChart {
 public:
  /// The series' upright values are counted from `base`.
  BareChart(const ChartFrame& frame, QAbstractAxis* across, double base = 0)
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

  void add(QAbstractSeries* series) {
    chart_->addSeries(series);
    for (QAbstractAxis* axis : chart_->axes()) series->attachAxis(axis);
    up_->setRange(frame_.scale().low - base_, frame_.scale().high - base_);
  }

  void paint(QPainter& painter) {
    const QRectF& area = frame_.area();
    chart_->setGeometry({{0, 0}, area.size()});
    chart_->setPlotArea(frame_.plot().translated(-area.topLeft()));
    chart_->layout()->activate();
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    scene_.render(&painter, area, {{0, 0}, area.size()});
    painter.restore();
  }

 private:
  const ChartFrame& frame_;
  double base_;
  QGraphicsScene scene_;
  QChart* chart_ = new QChart;
  QAbstractAxis* up_;
};

Scale bar_scale(const BarData& data) {
  double highest = 0, lowest = 0;
  std::vector<double> sums(std::size_t(data.groups.size()));
  bool starred = false;
  for (const BarData::Series& series : data.series) {
    for (std::size_t group = 0; group < sums.size(); ++group) {
      if (!std::isfinite(series.values[group])) continue;
      sums[group] = series.values[group] + (data.stacked ? sums[group] : 0);
      lowest = std::min(lowest, sums[group]);
      highest = std::max(highest, sums[group]);
      starred |= !series.marks.value(qsizetype(group)).isEmpty();
    }
  }
  if (starred) highest *= 1.08;
  const double step = round_step((highest - lowest) / 10);
  const bool percentages = data.stacked && std::abs(highest - 100) < 1e-6;
  return {std::floor(lowest / step) * step, percentages ? 100 : (std::floor(highest / step) + 1) * step};
}

/// Colours repeat after a few series, so each of many stands apart under its own name, with its group's below.
BarData spread_out(const BarData& data) {
  BarData spread{.series = {{{}, series_colour(0)}}, .quantity = data.quantity, .normalized = data.normalized};
  BarData::Series& bars = spread.series[0];
  for (qsizetype group = 0; group < data.groups.size(); ++group) {
    if (group > 0) {
      spread.groups << "";
      bars.values.push_back(NAN);
      bars.marks << "";
    }
    spread.headings.push_back(
        {data.groups[group], spread.groups.size(), spread.groups.size() + qsizetype(data.series.size())});
    for (const BarData::Series& series : data.series) {
      spread.groups << series.name;
      bars.values.push_back(series.values[std::size_t(group)]);
      bars.marks << series.marks.value(group);
    }
  }
  return spread;
}

Scale decades(double lowest, double highest) {
  return {std::pow(10, std::floor(std::log10(lowest / 1.3))), std::pow(10, std::ceil(std::log10(highest * 1.3))), true};
}

/// Logarithmic if the values are positive and span more than a factor of 50.
Scale point_scale(const std::vector<double>& values) {
  const auto [lowest, highest] = std::minmax_element(values.begin(), values.end());
  if (*lowest > 0 && *highest > 50 * *lowest) return decades(*lowest, *highest);
  const double low = std::min(*lowest, 0.0), high = std::max(*highest, 0.0), step = round_step((high - low) / 10);
  return {std::floor(low / step) * step, (std::floor(high / step + 0.3) + 1) * step};
}

std::vector<std::pair<double, QString>> tick_marks(const Scale& scale) {
  std::vector<std::pair<double, QString>> marks;
  for (const double tick : scale.ticks(6)) marks.emplace_back(scale.fraction(tick), format_number(tick));
  return marks;
}

/// Each in the middle of an equal share of the width.
std::vector<std::pair<double, QString>> even_marks(const QStringList& labels) {
  std::vector<std::pair<double, QString>> marks;
  for (const QString& label : labels) marks.emplace_back((double(marks.size()) + 0.5) / double(labels.size()), label);
  return marks;
}

/// SVG ignores clipping, so lines stop at the limits and points beyond them are left out.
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

/// Where each bar begins and ends, within the limits.
struct BarSpan {
  double foot = 0, top = 0;
};

std::vector<std::vector<BarSpan>> bar_spans(const BarData& data, const Scale& scale) {
  std::vector<std::vector<BarSpan>> spans;
  std::vector<double> sums(std::size_t(data.groups.size()));
  const auto within = [&](double value) { return std::clamp(value, scale.low, scale.high); };
  for (const BarData::Series& series : data.series) {
    spans.emplace_back();
    for (std::size_t group = 0; group < sums.size(); ++group) {
      const double value = std::isfinite(series.values[group]) ? series.values[group] : 0;
      spans.back().push_back({within(sums[group]), within(sums[group] + value)});
      if (data.stacked) sums[group] += value;
    }
  }
  return spans;
}

/// A star over a bar that is not a whole result, or the reason in place of one that is missing.
void paint_bar_mark(QPainter& painter, const ChartFrame& frame, const QRectF& bar, const QString& mark, bool missing) {
  if (mark.isEmpty()) return;
  const double length = text_width(painter, mark), line = frame.line();
  if (missing && bar.width() >= 0.6 * line && length + line < frame.plot().height())
    return frame.paint_turned({bar.center().x(), bar.bottom() - (length + line) / 2}, 90, mark, false);
  frame.paint_turned({bar.center().x(), std::max(bar.top() - line / 3, frame.plot().top() + line / 2)}, 0,
                     missing ? "×" : "*", false);
}

/// What Qt Charts cannot do: hatching as vectors, marks, and the value of a bar that the upper limit cuts off.
void finish_bars(QPainter& painter, const ChartFrame& frame, const BarData& data, const Ink& ink) {
  const QRectF& plot = frame.plot();
  const double room = plot.width() / double(data.groups.size());
  const double width = room * bar_width / (data.stacked ? 1 : double(data.series.size()));
  const auto spans = bar_spans(data, frame.scale());
  for (std::size_t index = 0; index < spans.size(); ++index) {
    for (std::size_t group = 0; group < spans[index].size(); ++group) {
      const double left =
          plot.left() + room * (double(group) + (1 - bar_width) / 2) + (data.stacked ? 0 : double(index) * width);
      const QRectF bar{QPointF{left, frame.y_of(spans[index][group].top)},
                       QPointF{left + width, frame.y_of(spans[index][group].foot)}};
      paint_pattern(painter, QPolygonF{bar}, index, ink);
      const double value = data.series[index].values[group];
      const double top = frame.y_of(spans[data.stacked ? spans.size() - 1 : index][group].top);
      paint_bar_mark(painter, frame, {QPointF{left, top}, bar.bottomRight()},
                     data.series[index].marks.value(qsizetype(group)), std::isnan(value));
      if (data.stacked || !(value > frame.scale().high)) continue;
      const QSizeF plate{frame.line() * 0.85, text_width(painter, format_number(value)) + 3 * ink.unit};
      const QRectF label{QPointF{bar.center().x() - plate.width() / 2, plot.top() + 3 * ink.unit}, plate};
      painter.fillRect(label, ink.theme->base);
      frame.paint_turned(label.center(), 90, format_number(value), false);
    }
  }
  if (!data.normalized) return;
  painter.setPen(QPen{ink.theme->text, 0.7 * ink.unit, Qt::DashLine});
  painter.drawLine(QLineF{plot.left(), frame.y_of(1), plot.right(), frame.y_of(1)});
  if (!data.has_mean) return;
  painter.setPen(QPen{ink.theme->faint, 0.5 * ink.unit});
  painter.drawLine(QLineF{plot.right() - room, plot.top(), plot.right() - room, plot.bottom()});
}

double paint_bars(QPainter& painter, const QRectF& area, const BarData& data, const Recipe& recipe, const Ink& ink) {
  if (!data.stacked && !data.ordered && data.series.size() > most_named_series)
    return paint_bars(painter, area, spread_out(data), recipe, ink);
  ChartFrame::Content content{data.across, data.quantity, bar_scale(data), {}, even_marks(data.groups), false,
                              {},          data.ordered};
  for (const BarData::Series& series : data.series) {
    if (data.series.size() > 1) content.legend.push_back({series.name, series.colour, content.legend.size()});
  }
  for (const BarData::Heading& heading : data.headings) {
    content.headings.emplace_back(double(heading.first + heading.last) / 2 / double(data.groups.size()), heading.name);
  }
  std::erase_if(content.marks, [](auto& mark) { return mark.second.isEmpty(); });
  const ChartFrame frame{painter, area, content, recipe, ink};

  auto* across = new QBarCategoryAxis;
  for (qsizetype group = 0; group < data.groups.size(); ++group) across->append(QString::number(group));
  // SVG ignores clipping, so bars grow from the nearer limit if 0 lies beyond it.
  BareChart chart{frame, across, std::clamp(0.0, frame.scale().low, frame.scale().high)};
  QAbstractBarSeries* bars = data.stacked ? static_cast<QAbstractBarSeries*>(new QStackedBarSeries) : new QBarSeries;
  const auto spans = bar_spans(data, frame.scale());
  // An outline would hide a thin bar.
  const double side_by_side = double(data.groups.size()) * double(data.stacked ? 1 : spans.size());
  const bool outlined = frame.plot().width() / side_by_side >= 2 * ink.unit;
  for (std::size_t index = 0; index < spans.size(); ++index) {
    auto* set = new QBarSet{{}};
    for (const BarSpan span : spans[index]) *set << span.top - span.foot;
    set->setBrush(ink.fill(data.series[index].colour, data.series.size() > 1 ? index : 0));
    set->setPen(outlined ? QPen{ink.greyscale ? ink.theme->text : ink.theme->base, 0.5 * ink.unit} : QPen{Qt::NoPen});
    bars->append(set);
  }
  bars->setBarWidth(bar_width);
  chart.add(bars);
  frame.paint_grid();
  chart.paint(painter);
  finish_bars(painter, frame, data, ink);
  frame.paint_labels();
  return frame.area().height();
}

double paint_points(QPainter& painter, const QRectF& area, const PointData& data, const Recipe& recipe,
                    const Ink& ink) {
  std::vector<double> xs, ys;
  std::vector<LegendEntry> entries;
  const bool named = data.series.size() > 1 && data.series.size() <= most_named_series;
  for (const PointData::Series& series : data.series) {
    const std::size_t index = named ? entries.size() : 0;
    entries.push_back({series.name, series_colour(index), index, LegendEntry::Mark::Point});
    for (const QPointF point : series.points) {
      xs.push_back(point.x());
      ys.push_back(point.y());
    }
  }
  const bool swept = !data.steps.isEmpty();
  const Scale across = swept ? Scale{-0.5, double(data.steps.size()) - 0.5} : point_scale(xs);
  const ChartFrame frame{painter,
                         area,
                         {data.across,
                          data.up,
                          point_scale(ys),
                          named ? entries : std::vector<LegendEntry>{},
                          swept ? even_marks(data.steps) : tick_marks(across),
                          true,
                          {},
                          true},
                         recipe,
                         ink};
  BareChart chart{frame, axis_for(across)};
  // Markers shrink where many steps stand side by side.
  const double size =
      std::clamp(frame.plot().width() / double(data.steps.size() + 1) * 0.8, frame.line() * 0.2, frame.line() * 0.55);
  QList<QPointF> unnamed;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    const QList<QPointF>& points = data.series[index].points;
    if (swept) chart.add(joined(points, frame.scale(), series_pen(entries[index].colour, entries[index].index, ink)));
    if (named) chart.add(markers(points, frame.scale(), entries[index], size, ink));
    if (!named) unnamed << points;
  }
  if (!named) chart.add(markers(unnamed, frame.scale(), entries[0], size, ink));
  frame.paint_grid();
  chart.paint(painter);
  frame.paint_labels();
  return frame.area().height();
}

}  // namespace

double paint_roofline(QPainter& painter, const QRectF& area, const RooflineData& data, const Recipe& recipe,
                      const Ink& ink) {
  const log::Roofline& roof = data.roof;
  const auto highest = [](const log::Roofline& of) {
    return std::max(of.flops_per_second, of.tensor_flops_per_second);
  };
  double top = highest(roof);
  double least_x = 1, most_x = top / roof.dram_bytes_per_second * 2, least_y = roof.flops_per_second / 10;
  std::vector<LegendEntry> entries;
  const bool named = data.points.size() <= 2 * most_named_series;
  for (const RooflineData::Point& point : data.points) {
    least_x = std::min(least_x, point.flops_per_byte);
    if (!point.in_cache()) most_x = std::max(most_x, point.flops_per_byte);
    least_y = std::min(least_y, point.flops_per_second);
    if (point.own_roof) top = std::max(top, point.ceiling);
    if (!named) continue;
    entries.push_back({point.name + (point.in_cache() ? " (no DRAM traffic)" : ""), series_colour(point.colour),
                       entries.size(), LegendEntry::Mark::Point});
  }
  const std::size_t first_roof = entries.size();
  for (const RooflineData::Roof& other : data.other_roofs) {
    top = std::max(top, highest(other.peaks));
    most_x = std::max(most_x, highest(other.peaks) / other.peaks.dram_bytes_per_second * 2);
    entries.push_back(
        {"roofs of " + other.label, series_colour(entries.size()), entries.size(), LegendEntry::Mark::Line});
  }
  const Scale across = decades(least_x, std::max(most_x, top / roof.dram_bytes_per_second * 2));
  const ChartFrame frame{painter,
                         area,
                         {"Arithmetic intensity (FLOP / DRAM byte)",
                          "FLOP/s",
                          {decades(least_y, top).low, 5 * top, true},
                          entries,
                          tick_marks(across)},
                         recipe,
                         ink};
  const Scale& up = frame.scale();
  const double line = frame.line(), bandwidth = roof.dram_bytes_per_second;
  BareChart chart{frame, axis_for(across)};
  const auto start_of = [&](const log::Roofline& of) {
    return std::max(across.low, up.low / of.dram_bytes_per_second);
  };
  const auto add_roofs = [&](const log::Roofline& of, const QPen& pen) {
    const double start = start_of(of), slope = of.dram_bytes_per_second;
    for (const double ceiling : {of.flops_per_second, of.tensor_flops_per_second}) {
      if (!(ceiling > up.low)) continue;
      const double level = std::min(ceiling, up.high);
      chart.add(joined({{start, start * slope}, {level / slope, level}, {across.high, level}}, up, pen));
    }
  };
  for (std::size_t index = 0; index < data.other_roofs.size(); ++index) {
    const LegendEntry& entry = entries[first_roof + index];
    add_roofs(data.other_roofs[index].peaks, series_pen(entry.colour, entry.index, ink));
  }
  add_roofs(roof, QPen{ink.theme->faint, 1.4 * ink.unit});
  QList<QPointF> places;
  for (const RooflineData::Point& point : data.points) {
    places << QPointF{std::min(point.flops_per_byte, across.high / 1.2), point.flops_per_second};
    if (!named) continue;
    const LegendEntry& entry = entries[std::size_t(places.size() - 1)];
    if (point.own_roof && point.ceiling > up.low && point.ceiling < up.high) {
      const double knee = std::clamp(point.ceiling / bandwidth, across.low, across.high);
      const double start = std::min(highest(roof), point.ceiling);
      chart.add(joined({{std::clamp(start / bandwidth, across.low, knee), start},
                        {knee, point.ceiling},
                        {across.high, point.ceiling}},
                       up, QPen{ink.greyscale ? ink.theme->text : entry.colour, ink.unit, Qt::DashLine}));
    }
    chart.add(markers({places.back()}, up, entry, line * 0.65, ink));
  }
  if (!named) chart.add(markers(places, up, {{}, series_colour(0)}, line * 0.45, ink));
  chart.paint(painter);

  const auto place = [&](double x, double y) {
    return QPointF{frame.plot().left() + across.fraction(x) * frame.plot().width(), frame.y_of(y)};
  };
  const auto label_ceiling = [&](const char* name, double ceiling, double side) {
    if (ceiling <= up.low || ceiling >= up.high) return;
    frame.paint_turned(place(across.high, ceiling) + QPointF{-1.2 * line, side * line * 0.6}, 0,
                       name + format_value(ceiling, "FLOP/s"), true);
  };
  label_ceiling("FP32 ", roof.flops_per_second, 1);
  label_ceiling("tensor ", roof.tensor_flops_per_second, -1);
  const double first = start_of(roof), last = std::min(highest(roof), up.high) / bandwidth;
  const QLineF slope{place(first, first * bandwidth), place(last, last * bandwidth)};
  frame.paint_turned(slope.center() - QPointF{0, line * 0.8}, slope.angle(), "DRAM " + format_value(bandwidth, "B/s"),
                     false);
  frame.paint_labels();
  return frame.area().height();
}

double paint_chart(QPainter& painter, const QRectF& area, const Figure& figure, const Ink& ink) {
  const Recipe& recipe = figure.recipe;
  const auto paint = [&](const auto& data, const QStringList& notes, auto* paint_data) {
    return paint_above_notes(painter, area, notes, ink,
                             [&](const QRectF& room) { return paint_data(painter, room, data, recipe, ink); });
  };
  if (recipe.chart->kind == ChartSpec::Kind::Scatter) {
    const PointData data = point_data(figure);
    return paint(data, data.notes.lines(), paint_points);
  }
  if (recipe.chart->kind != ChartSpec::Kind::Roofline) {
    const BarData data = bar_data(figure);
    return paint(data, data.notes.lines(), paint_bars);
  }
  RooflineData data = roofline_data(*figure.runs);
  if (const QString lack = roofline_lack(data); !lack.isEmpty()) throw InputError(lack.toStdString());
  if (std::ranges::any_of(data.points, &RooflineData::Point::own_roof)) data.notes.add(own_roof_note);
  return paint(data, data.notes.lines(), paint_roofline);
}

}  // namespace warpsight::gui
