#include "gui/views/timeline/axis_bar.h"

#include <QMouseEvent>
#include <QToolTip>

#include "gui/model/reports.h"
#include "gui/render/lanes.h"
#include "gui/render/tracks.h"
#include "gui/views/style.h"

namespace warpsight::gui {

AxisBar::AxisBar(Model& model) : TimeStrip(model) {
  setObjectName("axis");
  setFixedHeight(58);
}

QRect AxisBar::overview() const { return {plot().left(), 7, plot().width(), 26}; }

void AxisBar::read_overview() {
  const auto wanted = std::tuple{viewport_.whole_axis(), overview().width(), &current_theme()};
  const std::vector<TrackSpec> usual =
      std::exchange(asked_, wanted) == wanted ? std::vector<TrackSpec>{} : default_tracks(model_.contents());
  const auto first = std::ranges::find_if_not(usual, &TrackSpec::has_lanes);
  if (first == usual.end()) return;
  model_.document().ask(
      request_,
      [spec = TrackSpec{.kind = TrackSpec::Kind::Stack, .formula = first->formula}, axis = viewport_.whole_axis(),
       size = overview().size() * devicePixelRatio(), theme = current_theme(),
       contents = model_.document().contents()](log::Reader& reader) {
        Theme grey = theme;
        grey.accent = mix(theme.base, theme.faint, 0.7);
        TrackData values = read_track_data(reader, spec, axis, size.width());
        values.peak = 0;
        choose_scale({&values, 1});
        QImage image{size, QImage::Format_RGB32};
        image.fill(theme.window);
        QPainter painter{&image};
        paint_track(painter, image.rect(), values, *contents, {&grey});
        return image;
      },
      [this](QImage image, const QString&) {
        picture_ = std::move(image);
        update();
      });
}

QRectF AxisBar::mark_of(const log::Message& message) const {
  constexpr double size = 12;
  const double at = viewport_.axis().fraction(double(message.cycle));
  if (!message.is_report() || at < 0 || at > 1) return {};
  return {plot().left() + at * plot().width() - size / 2, height() - size, size, size};
}

const log::Message* AxisBar::report_at(QPointF point) const {
  const std::vector<log::Message>& messages = model_.contents().catalog.messages;
  const auto found =
      std::ranges::find_if(messages, [&](const log::Message& one) { return mark_of(one).contains(point); });
  return found == messages.end() ? nullptr : &*found;
}

bool AxisBar::event(QEvent* event) {
  const auto* help = event->type() == QEvent::ToolTip ? static_cast<QHelpEvent*>(event) : nullptr;
  const log::Message* report = help != nullptr ? report_at(help->pos()) : nullptr;
  if (report == nullptr) return TimeStrip::event(event);
  const log::Finding finding = report_as_finding(model_.contents().catalog, *report);
  QToolTip::showText(help->globalPos(), plain_tip(text_of(finding.title + '\n' + finding.text)), this);
  return true;
}

void AxisBar::paintEvent(QPaintEvent*) {
  read_overview();
  const Theme& theme = current_theme();
  const TimeAxis axis = viewport_.axis(), whole = viewport_.whole_axis();
  const Clock clock = viewport_.clock();
  QPainter painter{this};
  painter.fillRect(rect(), theme.base);
  painter.setFont(scaled_font(font(), 0.88));

  const QRect strip = overview();
  // Untimed launches move the clock by a guess.
  const bool all_timed = std::ranges::all_of(model_.contents().catalog.kernels, &log::LaunchRecord::has_time);
  const QString length = (model_.contents().estimated.cycles_in() > 0 ? ", ~" : ", ") +
                         format_number(clock.units_at(whole.to())) + ' ' + clock.name();
  paint_text(painter, QRect{10, strip.top(), header_width - 18, strip.height()},
             "Whole run" + (all_timed ? length : ""), theme.faint);
  painter.drawImage(strip, picture_);
  paint_folds(painter, strip, whole, {&theme});
  const auto part = [&](const TimeAxis& of, const QRect& area, double from, double to) {
    const double left = x_of(of, area, from);
    return QRectF{left, double(area.top()), std::max(x_of(of, area, to) - left, 2.0), double(area.height())};
  };
  if (axis != whole) {
    painter.setPen(theme.accent);
    painter.setBrush(with_alpha(theme.accent, 50));
    painter.drawRect(part(whole, strip, axis.from(), axis.to()).adjusted(0, 0, -1, -1));
  }
  for (const log::BatchInfo& batch : model_.contents().catalog.details) {
    const QRect under{strip.left(), strip.bottom() + 1, strip.width(), 2};
    painter.fillRect(part(whole, under, double(batch.first_cycle), double(batch.last_cycle)), theme.good);
  }

  const QRect ruler{strip.left(), height() - 22, strip.width(), 22};
  paint_text(painter, QRect{10, ruler.top(), header_width - 18, 18},
             "Cursor at " + clock.moment(double(viewport_.cursor())), theme.faint);
  paint_text(painter, QRect{ruler.right() + 10, ruler.top(), scale_width, 18},
             axis.is_aligned() ? "aligned" : clock.name(), theme.faint);
  if (const auto& range = viewport_.selection();
      range && double(range->to) > axis.from() && double(range->from) < axis.to()) {
    painter.fillRect(part(axis, ruler, double(range->from), double(range->to)), with_alpha(theme.accent, 50));
  }
  paint_ruler(painter, ruler, axis, clock, Qt::BottomEdge, 4, {&theme});
  for (const Bookmark& bookmark : viewport_.bookmarks()) {
    const double at = axis.fraction(double(bookmark.cycle));
    if (at < 0 || at > 1) continue;
    const double width = std::min(text_width(painter, bookmark.name), 140.0);
    const QRectF flag{ruler.left() + at * ruler.width(), ruler.top() + 2.0, width + 8, 16};
    painter.fillRect(flag, theme.literal);
    paint_text(painter, flag.adjusted(4, 0, -4, 0), bookmark.name, text_on(theme.literal));
  }
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(theme.base);
  painter.setBrush(theme.warning);
  for (const log::Message& message : model_.contents().catalog.messages) {
    if (const QRectF mark = mark_of(message); !mark.isEmpty())
      painter.drawPolygon(QPolygonF{{mark.bottomLeft(), mark.bottomRight(), QPointF{mark.center().x(), mark.top()}}});
  }
}

void AxisBar::mousePressEvent(QMouseEvent* event) {
  if (const log::Message* report = report_at(event->position()))
    return model_.show_finding(report_as_finding(model_.contents().catalog, *report));
  if (event->position().x() < header_width) return;
  if (event->position().y() > overview().bottom() + 2) {
    start_pan(*event, true);
    return;
  }
  pressed_ = fraction_at(event->position().x());
  const TimeAxis axis = viewport_.axis(), whole = viewport_.whole_axis();
  moving_view_ = axis != whole && whole.fraction(axis.from()) - 0.004 <= *pressed_ &&
                 *pressed_ <= whole.fraction(axis.to()) + 0.004;
}

void AxisBar::mouseMoveEvent(QMouseEvent* event) {
  if (continue_pan(*event) || !pressed_ || !moving_view_) return;
  const TimeAxis axis = viewport_.axis(), whole = viewport_.whole_axis();
  const double at = fraction_at(event->position().x());
  viewport_.pan((at - std::exchange(*pressed_, at)) / (whole.fraction(axis.to()) - whole.fraction(axis.from())));
}

void AxisBar::mouseReleaseEvent(QMouseEvent* event) {
  const std::optional<double> pressed = std::exchange(pressed_, std::nullopt);
  if (end_pan() || !pressed || moving_view_) return;
  const TimeAxis axis = viewport_.axis(), whole = viewport_.whole_axis();
  const double at = fraction_at(event->position().x());
  if (std::abs(at - *pressed) * plot().width() < 4) {
    const double left = whole.fraction(axis.from()), width = whole.fraction(axis.to()) - left;
    return viewport_.pan((at - left) / width - 0.5);
  }
  const auto cycle = [&](double fraction) { return std::uint64_t(whole.cycle_at(std::clamp(fraction, 0.0, 1.0))); };
  viewport_.show({cycle(std::min(at, *pressed)), cycle(std::max(at, *pressed))});
}

void AxisBar::mouseDoubleClickEvent(QMouseEvent*) { viewport_.show_all(); }

}  // namespace warpsight::gui
