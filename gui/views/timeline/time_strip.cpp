#include "gui/views/timeline/time_strip.h"

#include <QMouseEvent>
#include <cmath>

#include "gui/render/lanes.h"
#include "gui/views/hover_card.h"
#include "gui/views/style.h"

namespace warpsight::gui {

TimeStrip::TimeStrip(Model& model) : model_(model), viewport_(model.viewport()) {
  setMouseTracking(true);
  setAttribute(Qt::WA_OpaquePaintEvent);
  for (const auto signal : {&Viewport::axis_changed, &Viewport::cursor_changed, &Viewport::selection_changed}) {
    connect(&viewport_, signal, this, [this] { update(); });
  }
}

bool TimeStrip::start_pan(const QMouseEvent& event, bool with_any_button) {
  if (!with_any_button && event.button() != Qt::MiddleButton && !event.modifiers().testFlag(Qt::ShiftModifier)) {
    return false;
  }
  pan_x_ = event.position().x();
  setCursor(Qt::ClosedHandCursor);
  return true;
}

bool TimeStrip::continue_pan(const QMouseEvent& event) {
  if (!pan_x_) return false;
  viewport_.pan((*pan_x_ - event.position().x()) / plot().width());
  pan_x_ = event.position().x();
  return true;
}

bool TimeStrip::end_pan() {
  unsetCursor();
  return std::exchange(pan_x_, std::nullopt).has_value();
}

void TimeStrip::paint_marks(QPainter& painter, const QRect& area) const {
  const Theme& theme = current_theme();
  const TimeAxis axis = viewport_.axis();
  const auto mark = [&](double cycle, const QColor& colour, int rim = 0) {
    const double at = axis.fraction(cycle);
    if (at < 0 || at > 1) return;
    painter.fillRect(area.left() + std::min(int(at * area.width()), area.width() - 1) - rim, area.top(), 1 + 2 * rim,
                     area.height(), colour);
  };
  if (const auto& range = viewport_.selection()) {
    // What lies outside is veiled, so that the colours inside still match their scales.
    const int left = qRound(x_of(axis, area, double(range->from))), right = qRound(x_of(axis, area, double(range->to)));
    const QColor veil = with_alpha(theme.base, 135);
    painter.fillRect(area.left(), area.top(), left - area.left(), area.height(), veil);
    painter.fillRect(right, area.top(), area.right() + 1 - right, area.height(), veil);
    mark(double(range->from), theme.accent);
    mark(double(range->to), theme.accent);
  }
  for (const log::Message& message : model_.contents().catalog.messages) {
    if (message.is_report()) mark(double(message.cycle), with_alpha(theme.warning, 170));
  }
  for (const Bookmark& bookmark : viewport_.bookmarks()) mark(double(bookmark.cycle), with_alpha(theme.literal, 170));
  // Its rim shows against a heatmap of the cursor's own colour.
  mark(double(viewport_.cursor()) + 0.5, with_alpha(theme.base, 130), 1);
  mark(double(viewport_.cursor()) + 0.5, theme.text);
}

void TimeStrip::wheelEvent(QWheelEvent* event) {
  if (event->position().x() < plot().left() || event->position().x() > plot().right() + 1) return event->ignore();
  HoverCard::dismiss(this);
  const QPointF notches = QPointF{event->angleDelta()} / 120;
  if (event->modifiers().testFlag(Qt::ShiftModifier) || std::abs(notches.x()) > std::abs(notches.y())) {
    viewport_.pan(-0.1 * (notches.x() + notches.y()));
  } else {
    viewport_.zoom_about(fraction_at(event->position().x()), std::pow(1.3, notches.y()));
  }
}

void TimeStrip::leaveEvent(QEvent*) { HoverCard::dismiss(this); }

}  // namespace warpsight::gui
