#include "gui/figure/chart_frame.h"
#include "gui/figure/charts.h"
#include "gui/figure/tables/number_style.h"

namespace warpsight::gui {
namespace {

std::vector<Measure> all_cells(const HeatData& data) {
  std::vector<Measure> all;
  for (const std::vector<Measure>& row : data.cells) all.insert(all.end(), row.begin(), row.end());
  return all;
}

/// The recipe's limits are the colours', since the upright axis has no numbers to limit.
Scale colour_scale(const HeatData& data, const Recipe& recipe) {
  Scale scale{HUGE_VAL, -HUGE_VAL};
  for (const Measure& cell : all_cells(data))
    scale = {std::fmin(scale.low, cell.value), std::fmax(scale.high, cell.value)};
  if (scale.low == scale.high) scale.high += std::abs(scale.high) / 10 + (scale.high == 0 ? 1 : 0);
  scale = {recipe.low.value_or(scale.low), recipe.high.value_or(scale.high)};
  if (!(scale.low < scale.high)) throw InputError("the chart's lowest value must be under its highest");
  return scale;
}

/// Each has its value, if all have room for theirs, so that the figure can be read exactly and without colour.
void paint_cells(QPainter& painter, const ChartFrame& frame, const HeatData& data, const Scale& scale,
                 const NumberStyle& style, const Ink& ink) {
  const QRectF& plot = frame.plot();
  const QSizeF size{plot.width() / double(data.across.labels.size()), plot.height() / double(data.up.labels.size())};
  const bool with_values =
      text_width(painter, style.widest()) + 2 * ink.unit <= size.width() && size.height() >= 0.9 * frame.line();
  const ColourTable& colours = colour_table(ink.greyscale ? ColourMap::Greys : ColourMap::Viridis);
  for (std::size_t y = 0; y < data.cells.size(); ++y) {
    for (std::size_t x = 0; x < data.cells[y].size(); ++x) {
      const Measure& cell = data.cells[y][x];
      const QRectF box{QPointF{plot.left() + double(x) * size.width(), plot.bottom() - double(y + 1) * size.height()},
                       size};
      if (std::isnan(cell.value)) {
        frame.paint_turned(box.center(), 0, "×", false);
        continue;
      }
      const QColor colour = colour_at(colours, scale.fraction(cell.value));
      painter.setPen(with_values ? QPen{ink.theme->base, 0.5 * ink.unit} : QPen{colour, 0.25 * ink.unit});
      painter.setBrush(colour);
      painter.drawRect(box);
      const QString text = (with_values ? style.brief(cell.value) : "") + (cell.mark.isEmpty() ? "" : "*");
      paint_text(painter, box.adjusted(-frame.line(), 0, frame.line(), 0), text, text_on(colour), Qt::AlignHCenter);
    }
  }
}

}  // namespace

double paint_heat(QPainter& painter, const QRectF& area, const HeatData& data, const Recipe& recipe, const Ink& ink,
                  PanelFit* fit) {
  Scale scale = colour_scale(data, recipe);
  if (fit != nullptr) {
    fit->found.colour_axis =
        "colours of " + data.quantity + QString{" %1 %2"}.arg(recipe.low.value_or(NAN)).arg(recipe.high.value_or(NAN));
    scale = fit->shared(fit->found.colour_axis, scale);
  }
  const bool has_bar = fit == nullptr || !fit->given.hide_colour_bar;
  const NumberStyle style{all_cells(data), data.normalized, data.unit == "share" ? data.unit : "",
                          recipe.chart->digits};
  const double line = QFontMetricsF{painter.font()}.height();
  std::vector<std::pair<double, QString>> ticks;
  double widest = 0;
  for (const double tick : scale.ticks(4)) {
    ticks.emplace_back(scale.fraction(tick), style.brief(tick));
    widest = std::max(widest, text_width(painter, ticks.back().second));
  }
  Recipe unlimited = recipe;
  unlimited.low = unlimited.high = std::nullopt;
  ChartFrame::Content content{data.across.title, data.up.title, {}, {}, even_marks(data.across.labels), false};
  content.ordered = true;
  content.up_marks = even_marks(data.up.labels);
  const QString title = style.titled(data.quantity);
  const double title_lines = std::ceil(text_width(painter, title) / (8 * line));
  if (has_bar) content.room_at_right = widest + (1.6 + title_lines) * line;
  const ChartFrame frame{painter, area, content, unlimited, ink, fit};
  if (is_on_trial(fit)) return frame.area().height();
  paint_cells(painter, frame, data, scale, style, ink);
  frame.paint_labels();
  if (!has_bar) return frame.area().height();

  const QRectF bar{frame.plot().right() + 0.45 * line, frame.plot().top(), 0.55 * line, frame.plot().height()};
  paint_colour_bar(painter, bar, ColourMap::Viridis, ink);
  painter.setPen(QPen{ink.theme->text, 0.8 * ink.unit});
  painter.drawRect(bar);
  for (const auto& [at, text] : ticks) {
    const double y = bar.bottom() - at * bar.height();
    painter.drawLine(QLineF{bar.right(), y, bar.right() + 0.15 * line, y});
    paint_text(painter, {bar.right() + 0.3 * line, y - line / 2, widest, line}, text, ink.theme->text);
  }
  const QStringList lines = frame.wrapped(title, std::max(bar.height() + line, 9 * line));
  for (qsizetype index = 0; index < lines.size(); ++index)
    frame.paint_turned({bar.right() + widest + (1.05 + double(index)) * line, bar.center().y()}, 90, lines[index],
                       false);
  return frame.area().height();
}

}  // namespace warpsight::gui
