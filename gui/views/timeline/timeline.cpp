#include "gui/views/timeline/timeline.h"

#include <QApplication>
#include <QKeyEvent>
#include <QScrollBar>

#include "gui/views/style.h"
#include "gui/views/timeline/axis_bar.h"
#include "gui/views/timeline/track_view.h"

namespace warpsight::gui {
namespace {

constexpr double least_track_scale = 0.62;
}  // namespace

Timeline::Timeline(Model& model)
    : model_(model),
      axis_(new AxisBar{model}),
      port_(new QWidget{this}),
      scroll_(new QScrollBar{Qt::Vertical, this}),
      drop_mark_(new QWidget{this}) {
  setObjectName("timeline");
  setFocusPolicy(Qt::StrongFocus);
  setMinimumSize(420, 160);
  axis_->setParent(this);
  drop_mark_->setStyleSheet("background: " + dark_theme().accent.name());
  drop_mark_->hide();
  scroll_->setSingleStep(24);
  connect(scroll_, &QScrollBar::valueChanged, this, &Timeline::place);
  connect(&model, &Model::tracks_changed, this, &Timeline::rebuild);
  connect(&model, &Model::logs_changed, this, &Timeline::place);
  connect(&model, &Model::track_wanted, this, [this](std::size_t index) {
    const QRect area = views_[index]->geometry();
    scroll_->setValue(scroll_->value() + std::min(area.top(), std::max(area.bottom() + 1 - port_->height(), 0)));
  });
  rebuild();
}

void Timeline::rebuild() {
  std::vector<TrackView*> old = std::exchange(views_, {});
  for (const TrackSpec& spec : model_.tracks()) {
    const auto same = std::find_if(old.begin(), old.end(), [&](auto* view) { return view->spec().shows_same(spec); });
    TrackView* view = same != old.end() ? *same : new TrackView{model_};
    if (same != old.end()) {
      old.erase(same);
    } else {
      view->setParent(port_);
      view->on_moved = [this, view](int y, bool dropped) { move_track(*view, y, dropped); };
      view->on_resized = [this, view](int pixels) { resize_track(*view, pixels); };
      view->show();
    }
    view->assign(views_.size(), spec);
    views_.push_back(view);
  }
  for (TrackView* view : old) {
    view->hide();
    view->deleteLater();
  }
  place();
  update();
}

void Timeline::place() {
  axis_->setGeometry(0, 0, width(), axis_->height());
  port_->setGeometry(0, axis_->height(), width(), height() - axis_->height());
  const auto height_of = [this](const TrackView* view) {
    return std::max<double>(view->weight() * scale_, view->least_height());
  };
  // A track that is held at its least height leaves less to share among the others.
  scale_ = 1e6;
  for (std::size_t round = 0; round <= views_.size(); ++round) {
    double fixed = 0, relative = 0;
    for (const TrackView* view : views_) {
      view->weight() * scale_ < view->least_height() ? fixed += view->least_height() : relative += view->weight();
    }
    scale_ = std::max(relative > 0 ? (port_->height() - fixed) / relative : 0, least_track_scale);
  }
  double total = 0;
  for (const TrackView* view : views_) total += height_of(view);
  scroll_->setGeometry(width() - 9, port_->y(), 9, port_->height());
  scroll_->setPageStep(port_->height());
  scroll_->setRange(0, std::max(qRound(total) - port_->height(), 0));
  scroll_->setVisible(scroll_->maximum() > 0);
  double y = -scroll_->value();
  for (TrackView* view : views_) {
    const double top = y;
    y += height_of(view);
    view->setGeometry(0, qRound(top), width(), qRound(y) - qRound(top));
  }
}

std::size_t Timeline::index_of(const TrackView& view) const {
  return std::size_t(std::find(views_.begin(), views_.end(), &view) - views_.begin());
}

void Timeline::move_track(const TrackView& view, int y, bool dropped) {
  const std::size_t from = index_of(view);
  std::size_t to = 0;
  while (to + 1 < views_.size() && y > views_[to]->geometry().bottom()) ++to;
  const QRect target = views_[to]->geometry();
  drop_mark_->setGeometry(0, port_->y() + (to > from ? target.bottom() : target.top()) - 1, width(), 2);
  drop_mark_->setVisible(!dropped && to != from);
  if (dropped && to != from) model_.move_track(from, to);
}

void Timeline::resize_track(const TrackView& view, int pixels) {
  std::vector<TrackSpec> tracks = model_.tracks();
  const std::size_t index = index_of(view);
  // In pixels, a track may be taller than its own height asks for.
  const auto grow = [&](std::size_t track, int change) {
    const TrackView& own = *views_[track];
    if (own.weight() == 0) return 0;
    const int height = std::max(own.height() + change, own.least_height());
    tracks[track].height = std::clamp(qRound(height / scale_ / own.weight() * tracks[track].height), 10, 4000);
    return height - own.height();
  };
  const int grown = grow(index, pixels);
  // While all tracks fit, the next one gives way, so that the edge stays under the pointer.
  if (index + 1 < tracks.size() && scroll_->maximum() == 0) grow(index + 1, -grown);
  model_.set_tracks(std::move(tracks));
}

void Timeline::resizeEvent(QResizeEvent*) { place(); }

void Timeline::paintEvent(QPaintEvent*) {
  QPainter painter{this};
  painter.fillRect(rect(), current_theme().base);
  if (views_.empty()) paint_notice(painter, rect(), "Click a metric on the left to add its track.", current_theme());
}

void Timeline::wheelEvent(QWheelEvent* event) { scroll_->setValue(scroll_->value() - event->angleDelta().y() / 2); }

void Timeline::keyPressEvent(QKeyEvent* event) {
  switch (event->key()) {
    case Qt::Key_Left: return model_.step(false);
    case Qt::Key_Right: return model_.step(true);
    case Qt::Key_Up: return scroll_->triggerAction(QScrollBar::SliderSingleStepSub);
    case Qt::Key_Down: return scroll_->triggerAction(QScrollBar::SliderSingleStepAdd);
    default: event->ignore();
  }
}

}  // namespace warpsight::gui
