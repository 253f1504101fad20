#include "gui/figure/chart_frame.h"

#include <QTextLayout>
#include <QtMath>

namespace warpsight::gui {
namespace {

constexpr double slant_degrees = 35;

}  // namespace

ChartFrame::ChartFrame(QPainter& painter, const QRectF& area, Content content, const Recipe& recipe, const Ink& ink)
    : painter_(painter),
      ink_(ink),
      content_(std::move(content)),
      line_(QFontMetricsF{painter.font()}.height()),
      area_(area) {
  if (!recipe.x_label.empty()) content_.across = text_of(recipe.x_label);
  if (!recipe.y_label.empty()) content_.up = text_of(recipe.y_label);
  if (!recipe.legend) content_.legend.clear();
  Scale& scale = content_.scale;
  scale.low = recipe.low.value_or(scale.low);
  scale.high = recipe.high.value_or(scale.high);
  if (!(scale.low < scale.high)) throw InputError("the chart's lowest value must be under its highest");
  if (scale.low <= 0) scale.log = false;

  // The upright title wraps to the plot's height, and its width moves everything else.
  plot_.setHeight(std::min(area.width() * 0.5, 18 * line_));
  for (int pass = 0; pass < 2; ++pass) lay_out(area.height());
  if (plot_.height() < 3 * line_ || plot_.width() < 4 * line_) {
    throw InputError("the figure is too small for its text; make it larger");
  }
}

void ChartFrame::lay_out(double height) {
  up_ = wrapped(content_.up, std::max(plot_.height() + line_, 4 * line_));
  double widest = 0;
  for (const double tick : ticks()) widest = std::max(widest, text_width(painter_, format_number(tick)));
  plot_.setLeft(area_.left() + (double(up_.size()) + 0.3) * line_ + widest + 4 * ink_.unit);
  plot_.setRight(area_.right() - ink_.unit);
  const std::size_t marks_step = thin_out(content_.marks), headings_step = thin_out(content_.headings);
  if (std::max(marks_step, headings_step) > 1 && !content_.ordered && content_.across.isEmpty())
    content_.across = "Only some are named; a wider figure names more";
  marks_ = fit_row(content_.marks);
  headings_ = fit_row(content_.headings);
  across_ = wrapped(content_.across, plot_.width());
  legend_ = {plot_.left(), area_.top(), area_.right() - plot_.left(), 0};
  legend_.setHeight(paint_legend(painter_, legend_, content_.legend, ink_));
  const double foot = marks_.height + headings_.height + double(across_.size()) * line_;
  plot_.moveTop(legend_.bottom() + line_ / 2);
  if (height > 0) plot_.setBottom(area_.top() + height - foot);
  area_.setBottom(plot_.bottom() + foot);
}

std::vector<double> ChartFrame::ticks() const {
  return content_.scale.ticks(std::clamp(int(plot_.height() / line_ / 1.3), 2, content_.scale.log ? 9 : 6));
}

QStringList ChartFrame::wrapped(const QString& text, double width) const {
  QTextOption option;
  option.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
  QTextLayout layout{text, painter_.font()};
  layout.setTextOption(option);
  QStringList lines;
  layout.beginLayout();
  for (QTextLine next = layout.createLine(); next.isValid() && !text.isEmpty(); next = layout.createLine()) {
    next.setLineWidth(width);
    lines << text.mid(next.textStart(), next.textLength()).trimmed();
  }
  layout.endLayout();
  return lines;
}

std::size_t ChartFrame::thin_out(std::vector<std::pair<double, QString>>& labels) const {
  double closest = HUGE_VAL;
  for (std::size_t index = 1; index < labels.size(); ++index)
    closest = std::min(closest, (labels[index].first - labels[index - 1].first) * plot_.width());
  if (closest >= 0.75 * line_ || !(closest > 0)) return 1;
  double room = line_;
  for (std::size_t index = 0; content_.ordered && index < labels.size(); ++index)
    room = std::max(room, std::min(text_width(painter_, labels[index].second) + line_, plot_.width() / 4));
  const auto step = std::size_t(content_.ordered ? round_step(room / closest) : std::ceil(room / closest));
  std::vector<std::pair<double, QString>> kept;
  for (std::size_t index = 0; index < labels.size(); index += step) kept.push_back(labels[index]);
  labels = std::move(kept);
  return step;
}

/// Narrows the plot if a label would otherwise stick out of the figure.
ChartFrame::Row ChartFrame::fit_row(const std::vector<std::pair<double, QString>>& labels) {
  if (labels.empty()) return {};
  std::vector<double> widths;
  for (const auto& label : labels) widths.push_back(text_width(painter_, label.second));
  const auto x_of = [&](std::size_t index) { return plot_.left() + labels[index].first * plot_.width(); };
  bool level = x_of(0) - widths[0] / 2 >= area_.left();
  double closest = plot_.width();
  for (std::size_t index = 1; index < labels.size(); ++index) {
    const double apart = x_of(index) - x_of(index - 1);
    closest = std::min(closest, apart);
    level = level && (widths[index] + widths[index - 1]) / 2 + line_ / 2 <= apart;
  }
  const double overhang = x_of(labels.size() - 1) + widths.back() / 2 - area_.right();
  if (level && overhang < 2 * line_) {
    plot_.setRight(plot_.right() - std::max(overhang, 0.0) / labels.back().first);
    return {0, 1.3 * line_};
  }
  double shift = 0;
  for (std::size_t index = 0; index < labels.size(); ++index) {
    const double reach = widths[index] * std::cos(qDegreesToRadians(slant_degrees)) + line_ / 2;
    shift = std::max(shift, (area_.left() + reach - x_of(index)) / std::max(1 - labels[index].first, 0.1));
  }
  const double degrees = closest >= 1.7 * line_ && shift < 0.15 * plot_.width() ? slant_degrees : 90;
  if (degrees < 90) plot_.setLeft(plot_.left() + shift);
  const double longest = *std::max_element(widths.begin(), widths.end());
  return {degrees, longest * std::sin(qDegreesToRadians(degrees)) + line_ * (degrees < 90 ? 1.1 : 0.7)};
}

void ChartFrame::paint_turned(QPointF anchor, double degrees, const QString& text, bool ends) const {
  const double width = text_width(painter_, text);
  painter_.save();
  painter_.translate(anchor);
  painter_.rotate(-degrees);
  paint_text(painter_, {ends ? -width : -width / 2, -line_ / 2, width, line_}, text, ink_.theme->text);
  painter_.restore();
}

void ChartFrame::paint_grid() const {
  painter_.setPen(QPen{ink_.theme->rule, 0.6 * ink_.unit});
  for (const double tick : ticks()) painter_.drawLine(QLineF{plot_.left(), y_of(tick), plot_.right(), y_of(tick)});
}

void ChartFrame::paint_row(const std::vector<std::pair<double, QString>>& labels, Row row, double top) const {
  const double drop = line_ * (row.degrees == 0 ? 0.75 : row.degrees < 90 ? 0.55 : 0.35);
  for (const auto& [at, text] : labels) {
    paint_turned({plot_.left() + at * plot_.width(), top + drop}, row.degrees, text, row.degrees > 0);
  }
}

void ChartFrame::paint_labels() const {
  painter_.setPen(QPen{ink_.vector ? ink_.theme->text : ink_.theme->rule, 0.8 * ink_.unit});
  painter_.setBrush(Qt::NoBrush);
  painter_.drawRect(plot_);
  for (std::size_t index = 0; content_.ticked && index < content_.marks.size(); ++index) {
    const double x = plot_.left() + content_.marks[index].first * plot_.width();
    painter_.drawLine(QLineF{x, plot_.bottom(), x, plot_.bottom() - 4 * ink_.unit});
  }
  for (const double tick : ticks())
    paint_turned({plot_.left() - 4 * ink_.unit, y_of(tick)}, 0, format_number(tick), true);
  paint_row(content_.marks, marks_, plot_.bottom());
  paint_row(content_.headings, headings_, plot_.bottom() + marks_.height);
  for (qsizetype index = 0; index < up_.size(); ++index) {
    const double middle = std::max(plot_.center().y(), area_.top() + text_width(painter_, up_[index]) / 2);
    paint_turned({area_.left() + (double(index) + 0.5) * line_, middle}, 90, up_[index], false);
  }
  for (qsizetype index = 0; index < across_.size(); ++index) {
    paint_turned({plot_.center().x(), area_.bottom() - (double(across_.size() - index) - 0.5) * line_}, 0,
                 across_[index], false);
  }
  paint_legend(painter_, legend_, content_.legend, ink_);
}

}  // namespace warpsight::gui
