#include <QBarCategoryAxis>
#include <QBarSeries>
#include <QBarSet>
#include <QStackedBarSeries>

#include "gui/figure/charts.h"
#include "gui/figure/paint/bare_chart.h"
#include "gui/figure/tables/number_style.h"

namespace warpsight::gui {
namespace {

constexpr double bar_width = 0.74;  ///< Of a group's room.
constexpr std::size_t most_named_series = 16;

/// What stands at the top of each bar or stack.
std::vector<Measure> tops_of(const BarData& data) {
  std::vector<Measure> tops = data.totals;
  for (std::size_t index = 0; !data.stacked() && index < data.series.size(); ++index)
    tops.insert(tops.end(), data.series[index].bars.begin(), data.series[index].bars.end());
  return tops;
}

Scale bar_scale(const BarData& data, bool with_values) {
  double highest = 0, lowest = 0;
  bool starred = false;
  for (const Measure& top : tops_of(data)) {
    if (!std::isfinite(top.value)) continue;
    lowest = std::min(lowest, top.value);
    highest = std::max(highest, std::fmax(top.value, top.high));
    starred |= !top.mark.isEmpty();
  }
  highest *= with_values ? 1.25 : starred ? 1.08 : 1;
  if (data.normalized) return {lowest, std::max(highest, 1.0) * 1.01};
  const double step = round_step((highest - lowest) / 10);
  const bool percentages = data.stacked() && std::abs(highest - 100) < 1e-6;
  return {std::floor(lowest / step) * step, percentages ? 100 : (std::floor(highest / step) + 1) * step};
}

/// Colours repeat after a few series, so each of many stands apart under its own name, with its group's below.
BarData spread_out(const BarData& data) {
  BarData spread{
      .series = {{{}, series_colour(0)}}, .quantity = data.quantity, .unit = data.unit, .normalized = data.normalized};
  std::vector<Measure>& bars = spread.series[0].bars;
  for (std::size_t group = 0; group < data.groups.size(); ++group) {
    if (group > 0) {
      spread.groups.push_back({.starts_section = data.groups[group].starts_section});
      bars.emplace_back();
    }
    spread.headings.push_back({data.groups[group].name, bars.size(), bars.size() + data.series.size()});
    for (const BarData::Series& series : data.series) {
      spread.groups.push_back({series.name, {}, data.groups[group].is_mean});
      bars.push_back(series.bars[group]);
    }
  }
  return spread;
}

ChartFrame::Content frame_content(const BarData& data, bool with_values) {
  QStringList labels;
  for (const BarData::Group& group : data.groups) labels << group.label;
  ChartFrame::Content content{data.across, data.quantity, bar_scale(data, with_values), {}, even_marks(labels), false};
  content.ordered = data.ordered;
  content.relative = data.normalized;
  for (const BarData::Series& series : data.series) {
    if (data.series.size() > 1 || data.stacked()) content.legend.push_back({series.name, series.colour, series.look});
  }
  for (const BarData::Heading& heading : data.headings)
    content.headings.emplace_back(double(heading.first + heading.last) / 2 / double(data.groups.size()), heading.name);
  std::erase_if(content.marks, [](auto& mark) { return mark.second.isEmpty(); });
  return content;
}

class BarPainter {
 public:
  BarPainter(QPainter& painter, const ChartFrame& frame, const BarData& data, const ChartSpec& chart, const Ink& ink)
      : painter_(painter),
        frame_(frame),
        data_(data),
        ink_(ink),
        with_values_(chart.values),
        style_(tops_of(data), data.normalized, {}, chart.digits),
        room_(frame.plot().width() / double(data.groups.size())),
        width_(room_ * bar_width / (data.stacked() ? 1 : double(data.series.size()))) {
    std::vector<double> sums(data.groups.size());
    const auto within = [&](double value) { return std::clamp(value, frame.scale().low, frame.scale().high); };
    for (const BarData::Series& series : data.series) {
      spans_.emplace_back();
      for (std::size_t group = 0; group < sums.size(); ++group) {
        const double value = std::isfinite(series.bars[group].value) ? series.bars[group].value : 0;
        spans_.back().push_back({within(sums[group]), within(sums[group] + value)});
        if (data.stacked()) sums[group] += value;
      }
    }
  }

  void paint() const {
    paint_sections();
    frame_.paint_grid();
    paint_bodies();
    // Qt Charts cannot hatch with vectors.
    for (std::size_t series = 0; series < spans_.size(); ++series) {
      for (std::size_t group = 0; group < data_.groups.size(); ++group)
        paint_pattern(painter_, QPolygonF{rectangle(series, group)}, data_.series[series].look, ink_);
    }
    if (data_.normalized) paint_baseline(painter_, frame_, ink_);
    for (std::size_t series = data_.stacked() ? spans_.size() - 1 : 0; series < spans_.size(); ++series) {
      for (std::size_t group = 0; group < data_.groups.size(); ++group)
        paint_top(rectangle(series, group), data_.stacked() ? data_.totals[group] : data_.series[series].bars[group]);
    }
  }

 private:
  /// Where a bar begins and ends, within the limits.
  struct Span {
    double foot = 0, top = 0;
  };

  QRectF rectangle(std::size_t series, std::size_t group) const {
    const double left = frame_.plot().left() + room_ * (double(group) + (1 - bar_width) / 2) +
                        (data_.stacked() ? 0 : double(series) * width_);
    const Span span = spans_[series][group];
    return {QPointF{left, frame_.y_of(span.top)}, QPointF{left + width_, frame_.y_of(span.foot)}};
  }

  /// Means stand on a tint, and a rule parts one suite from the next.
  void paint_sections() const {
    const QRectF& plot = frame_.plot();
    for (std::size_t group = 0; group < data_.groups.size(); ++group) {
      const BarData::Group& own = data_.groups[group];
      const double left = plot.left() + room_ * double(group);
      if (own.is_mean)
        painter_.fillRect(QRectF{left, plot.top(), room_, plot.height()},
                          mix(ink_.theme->base, ink_.theme->text, 0.06));
      if (!own.starts_section) continue;
      const double x = left + (own.label.isEmpty() ? room_ / 2 : 0);
      painter_.setPen(QPen{ink_.theme->faint, 0.5 * ink_.unit});
      painter_.drawLine(QLineF{x, plot.top(), x, plot.bottom()});
    }
  }

  void paint_bodies() const {
    auto* across = new QBarCategoryAxis;
    for (std::size_t group = 0; group < data_.groups.size(); ++group) across->append(QString::number(group));
    // SVG ignores clipping, so bars grow from the nearer limit if 0 lies beyond it.
    BareChart chart{frame_, across, std::clamp(0.0, frame_.scale().low, frame_.scale().high)};
    QAbstractBarSeries* bars =
        data_.stacked() ? static_cast<QAbstractBarSeries*>(new QStackedBarSeries) : new QBarSeries;
    // An outline would hide a thin bar.
    const bool outlined = width_ >= 1.5 * ink_.unit;
    for (std::size_t index = 0; index < spans_.size(); ++index) {
      auto* set = new QBarSet{{}};
      for (const Span span : spans_[index]) *set << span.top - span.foot;
      set->setBrush(ink_.fill(data_.series[index].colour, data_.series[index].look));
      set->setPen(outlined ? QPen{ink_.greyscale ? ink_.theme->text : ink_.theme->base, 0.5 * ink_.unit}
                           : QPen{Qt::NoPen});
      bars->append(set);
    }
    bars->setBarWidth(bar_width);
    chart.add(bars);
    chart.paint(painter_);
  }

  /// Its error bar, its value, and a star if it is not a whole result; or the reason why it is missing.
  void paint_top(const QRectF& bar, const Measure& measure) const {
    const double line = frame_.line(), x = bar.center().x();
    const QRectF& plot = frame_.plot();
    if (std::isnan(measure.value)) {
      if (measure.mark.isEmpty()) return;
      const double length = text_width(painter_, measure.mark);
      const bool fits = width_ >= 0.6 * line && length + line < plot.height();
      return frame_.paint_turned({x, plot.bottom() - (fits ? (length + line) / 2 : line / 3)}, fits ? 90 : 0,
                                 fits ? measure.mark : "×", false);
    }
    double top = std::min(bar.top(), bar.bottom());
    if (measure.has_error()) {
      top = std::min(top, frame_.y_of(measure.high));
      paint_error_bar(painter_, {x, frame_.y_of(measure.low), x, frame_.y_of(measure.high)},
                      std::min(0.6 * width_, line / 2),
                      QPen{ink_.theme->text, 0.7 * ink_.unit, Qt::SolidLine, Qt::FlatCap});
    }
    const bool cut_off = measure.value > frame_.scale().high;
    const QString star = measure.mark.isEmpty() ? "" : "*";
    if (!cut_off && !with_values_) {
      if (!star.isEmpty()) frame_.paint_turned({x, std::max(top - line / 3, plot.top() + line / 2)}, 0, star, false);
      return;
    }
    const QString text = (with_values_ ? style_.brief(measure.value) : format_number(measure.value)) + star;
    const double length = text_width(painter_, text) + 3 * ink_.unit;
    const bool level = text_width(painter_, style_.widest()) + ink_.unit <=
                       width_ / (data_.series.size() > 1 && !data_.stacked() ? 1 : bar_width);
    QRectF label{QPointF{}, level ? QSizeF{length, 0.85 * line} : QSizeF{0.85 * line, length}};
    label.moveCenter({x, top - label.height() / 2 - ink_.unit});
    if (label.top() < plot.top() + ink_.unit) {
      label.moveTop(plot.top() + 3 * ink_.unit);
      painter_.fillRect(label, ink_.theme->base);
    } else if (data_.normalized && label.top() < frame_.y_of(1) && frame_.y_of(1) < label.bottom()) {
      label.moveBottom(frame_.y_of(1) - ink_.unit);  // The baseline's dashes would strike it out.
    }
    frame_.paint_turned(label.center(), level ? 0 : 90, text, false);
  }

  QPainter& painter_;
  const ChartFrame& frame_;
  const BarData& data_;
  const Ink& ink_;
  bool with_values_;
  NumberStyle style_;
  double room_, width_;  ///< Of a group, and of a bar.
  std::vector<std::vector<Span>> spans_;
};

}  // namespace

double paint_bars(QPainter& painter, const QRectF& area, const BarData& data, const Recipe& recipe, const Ink& ink,
                  PanelFit* fit) {
  if (!data.stacked() && !data.ordered && data.series.size() > most_named_series)
    return paint_bars(painter, area, spread_out(data), recipe, ink, fit);
  const ChartFrame frame{painter, area, frame_content(data, recipe.chart->values), recipe, ink, fit};
  if (is_on_trial(fit)) return frame.area().height();
  const double side_by_side = double(data.groups.size() * (data.stacked() ? 1 : data.series.size()));
  if (recipe.chart->values && frame.plot().width() / side_by_side < 0.8 * frame.line())
    throw InputError("the bars are too narrow to have their values above them; make the figure wider");
  BarPainter{painter, frame, data, *recipe.chart, ink}.paint();
  frame.paint_labels();
  return frame.area().height();
}

}  // namespace warpsight::gui
