#include "gui/figure/chart_frame.h"

#include <QTextLayout>
#include <QtMath>

namespace warpsight::gui {
namespace {

constexpr double slant_degrees = 35;

}  // namespace

ChartFrame::ChartFrame(QPainter& painter, const QRectF& area, Content content, const Recipe& recipe, const Ink& ink,
                       PanelFit* fit)
    : painter_(painter),
      ink_(ink),
      content_(std::move(content)),
      line_(QFontMetricsF{painter.font()}.height()),
      area_(area),
      fixed_low_(recipe.low.has_value()),
      fixed_high_(recipe.high.has_value()) {
  if (!recipe.x_label.empty()) content_.across = text_of(recipe.x_label);
  if (!recipe.y_label.empty()) content_.up = text_of(recipe.y_label);
  if (!recipe.legend) content_.legend.clear();
  Scale& scale = content_.scale;
  scale.low = recipe.low.value_or(scale.low);
  scale.high = recipe.high.value_or(scale.high);
  if (!(scale.low < scale.high)) throw InputError("the chart's lowest value must be under its highest");
  if (scale.low <= 0) scale.log = false;
  if (fit != nullptr) join_figure(recipe, *fit);
  wanted_ = scale;

  // The upright title wraps to the plot's height, and its width moves everything else.
  const double natural =
      std::min(fit != nullptr ? std::max(area.width() * 0.36, 8 * line_) : area.width() * 0.5, 18 * line_);
  const double for_marks = 1.3 * line_ * double(std::min<std::size_t>(content_.up_marks.size(), 60));
  plot_.setHeight(std::max(area.width() > 55 * line_ ? std::min(natural, 12 * line_) : natural, for_marks));
  for (int pass = 0; pass < 3; ++pass) lay_out(area.height());
  if (plot_.height() < 3 * line_ || plot_.width() < 4 * line_) {
    throw InputError("the figure is too small for its text; make it larger");
  }
  if (fit == nullptr) return;
  fit->found.margins = {plot_.left() - area_.left(), plot_.top() - area_.top(), area_.right() - plot_.right(),
                        marks_.height + headings_.height + double(across_.size()) * line_};
  fit->found.plot_height = plot_.height();
}

void ChartFrame::join_figure(const Recipe& recipe, PanelFit& fit) {
  const auto texts = [](const std::vector<std::pair<double, QString>>& labels) {
    QString all;
    for (const auto& [at, text] : labels) all += QString{"\n%1 %2"}.arg(at).arg(text);
    return all;
  };
  given_ = fit.given;
  PanelFit::Found& found = fit.found;
  found.legend = std::exchange(content_.legend, {});
  found.up_title = content_.up;
  found.up_axis = content_.up + texts(content_.up_marks) +
                  QString{"\n%1 %2"}.arg(recipe.low.value_or(NAN)).arg(recipe.high.value_or(NAN));
  found.across_axis = content_.across + texts(content_.marks) + texts(content_.headings);
  if (content_.up_marks.empty()) content_.scale = fit.shared(found.up_axis, content_.scale);
  if (given_.hide_up_title) content_.up.clear();
  if (!given_.hide_across) return;
  content_.across.clear();
  content_.headings.clear();
  for (auto& mark : content_.marks) mark.second.clear();
}

void ChartFrame::lay_out(double height) {
  up_ = wrapped(content_.up, std::max(plot_.height() + line_, 4 * line_));
  choose_ticks();
  double widest = 0;
  for (const auto& tick : ticks_)
    widest = std::max(widest, given_.hide_up_ticks ? 0 : text_width(painter_, tick.second));
  const double left = (double(up_.size()) + (up_.isEmpty() ? 0 : 0.3)) * line_ + widest + 4 * ink_.unit;
  plot_.setLeft(area_.left() + std::max(left, given_.margins.left()));
  plot_.setRight(area_.right() - std::max(ink_.unit + content_.room_at_right, given_.margins.right()));
  const std::size_t marks_step = given_.hide_across ? 1 : thin_out(content_.marks);
  if (std::max(marks_step, thin_out(content_.headings)) > 1 && !content_.ordered && content_.across.isEmpty())
    content_.across = "Only some are named; a wider figure names more";
  marks_ = given_.hide_across ? Row{0, 0.4 * line_} : fit_row(content_.marks);
  headings_ = fit_row(content_.headings);
  across_ = wrapped(content_.across, plot_.width());
  legend_ = {plot_.left(), area_.top(), area_.right() - plot_.left(), 0};
  legend_.setHeight(paint_legend(painter_, legend_, content_.legend, ink_));
  const double foot = marks_.height + headings_.height + double(across_.size()) * line_;
  plot_.moveTop(legend_.bottom() + line_ / 2);
  if (height > 0) plot_.setBottom(area_.top() + height - std::max(foot, given_.margins.bottom()));
  area_.setBottom(plot_.bottom() + foot);
}

void ChartFrame::choose_ticks() {
  ticks_.clear();
  if (!content_.up_marks.empty()) {
    const auto step =
        std::size_t(std::ceil(0.95 * line_ * double(content_.up_marks.size()) / std::max(plot_.height(), 1.0)));
    for (std::size_t index = 0; index < content_.up_marks.size(); index += step)
      ticks_.push_back(content_.up_marks[index]);
    return;
  }
  if (content_.relative && !wanted_.log) return choose_relative_ticks();
  for (const double tick : scale().ticks(std::clamp(int(plot_.height() / line_ / 1.2) + 1, 2, scale().log ? 9 : 6)))
    ticks_.emplace_back(scale().fraction(tick), format_number(tick));
}

/// The steps under 1 all divide it, so that the baseline has a tick too.
void ChartFrame::choose_relative_ticks() {
  constexpr double slack = 1e-6;
  const double most = std::clamp(std::floor(plot_.height() / line_ / 1.1) + 1, 4.0, 8.0);
  Scale& scale = content_.scale;
  double step = 0.01, first = 0, last = 0;
  for (;; step = std::abs(step - 0.2) < slack ? 0.25 : round_step(step * 1.01)) {
    const double above_one = std::floor(1 / step + slack) + 1;
    scale.low = fixed_low_ ? wanted_.low : std::floor(wanted_.low / step + slack) * step;
    scale.high = fixed_high_ ? wanted_.high : std::max(std::ceil(wanted_.high / step - slack), above_one) * step;
    first = std::ceil(scale.low / step - slack);
    last = std::floor(scale.high / step + slack);
    if (last - first < most) break;
  }
  for (int index = 0; index <= int(last - first); ++index) {
    const double tick = (first + index) * step;
    ticks_.emplace_back(scale.fraction(tick), format_number(tick));
  }
  const bool has_room = (1 - scale.fraction(last * step)) * plot_.height() > 0.8 * line_;
  if (last * step < 1 + slack && scale.high > 1 && has_room) ticks_.emplace_back(1, format_number(scale.high));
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
  for (const auto& tick : ticks_) {
    const double y = plot_.bottom() - tick.first * plot_.height();
    painter_.drawLine(QLineF{plot_.left(), y, plot_.right(), y});
  }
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
  for (const auto& [at, text] : ticks_) {
    if (!given_.hide_up_ticks)
      paint_turned({plot_.left() - 4 * ink_.unit, plot_.bottom() - at * plot_.height()}, 0, text, true);
  }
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

std::vector<std::pair<double, QString>> even_marks(const QStringList& labels) {
  std::vector<std::pair<double, QString>> marks;
  for (const QString& label : labels) marks.emplace_back((double(marks.size()) + 0.5) / double(labels.size()), label);
  return marks;
}

}  // namespace warpsight::gui
