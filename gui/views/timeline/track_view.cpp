#include "gui/views/timeline/track_view.h"

#include <QMenu>
#include <QMouseEvent>

#include "gui/render/lanes.h"
#include "gui/render/tracks.h"
#include "gui/views/style.h"
#include "gui/views/timeline/hover_text.h"
#include "gui/views/timeline/track_menu.h"

namespace warpsight::gui {
namespace {

constexpr int grip = 4;

}  // namespace

TrackView::TrackView(Model& model) : TimeStrip(model) {
  setObjectName("track");
  for (const auto signal : {&Model::baseline_changed, &Model::baseline_grew})
    connect(&model, signal, this, [this] { update(); });
}

void TrackView::assign(std::size_t index, const TrackSpec& spec) {
  if (!spec.shows_same(spec_)) frame_.reset();
  index_ = index;
  spec_ = spec;
  title_ = track_title(spec, model_.contents());
  setAccessibleName(title_);
  update();
}

QRect TrackView::plot() const { return TimeStrip::plot().adjusted(0, 4, 0, -5); }

QRect TrackView::button(int from_right) const { return {header_width - 24 - 20 * from_right, 4, 20, 18}; }

void TrackView::request_frame() {
  TrackSpec spec = spec_;
  spec.height = 0;
  const Document* other = model_.baseline() != nullptr ? &model_.baseline()->document() : nullptr;
  const auto wanted = std::tuple{spec,
                                 viewport_.axis(),
                                 plot().size() * devicePixelRatio(),
                                 &current_theme(),
                                 model_.document().contents(),
                                 other != nullptr ? other->contents() : nullptr};
  if (plot().isEmpty() || std::exchange(asked_, wanted) == wanted) return;
  model_.document().ask(
      request_,
      [wanted, baseline = other != nullptr ? other->access() : nullptr, ratio = devicePixelRatio(),
       small = scaled_font(font(), 0.8 * devicePixelRatio())](log::Reader& reader) {
        const auto& [track, axis, size, theme, contents, compared] = wanted;
        auto frame = std::make_shared<Frame>(
            Frame{read_track_data(reader, track, axis, size.width(), compared ? &baseline() : nullptr)});
        frame->legend = legend_of(frame->data, *theme);
        frame->image = QImage{size, QImage::Format_RGB32};
        frame->image.fill(theme->base);
        QPainter painter{&frame->image};
        painter.setFont(small);
        paint_track(painter, frame->image.rect(), frame->data, *contents, {theme, ratio});
        paint_folds(painter, frame->image.rect(), axis, {theme, ratio});
        return frame;
      },
      [this, spec](std::shared_ptr<Frame> frame, const QString& error) {
        if (!spec.shows_same(spec_)) return;
        frame_ = std::move(frame);
        error_ = error;
        setAccessibleDescription(error);
        update();
      });
}

void TrackView::paintEvent(QPaintEvent*) {
  const Theme& theme = current_theme();
  const TimeAxis axis = viewport_.axis();
  const QRect area = plot();
  QPainter painter{this};
  painter.fillRect(rect(), theme.base);
  painter.fillRect(0, height() - 1, width(), 1, mix(theme.base, theme.rule, 0.7));
  painter.setFont(scaled_font(font(), 0.92));

  if (spec_.kind == TrackSpec::Kind::Kernels) {
    paint_lanes(painter, area, axis, model_.contents(), {&theme});
    paint_folds(painter, area, axis, {&theme});
    if (model_.contents().lanes.empty()) paint_notice(painter, area, "No kernel has started in this log.", theme);
  } else {
    request_frame();
    if (!frame_) paint_notice(painter, area, error_, theme);
  }
  if (frame_) {
    const TimeAxis& old = frame_->data.axis;
    const double from = std::max(old.from(), axis.from()), to = std::min(old.to(), axis.to());
    const auto span = [&](const TimeAxis& on, const QRectF& box) {
      return QRectF{QPointF{x_of(on, box, from), box.top()}, QPointF{x_of(on, box, to), box.bottom()}};
    };
    if (from < to) painter.drawImage(span(axis, area), frame_->image, span(old, frame_->image.rect()));
    paint_row_labels(painter);
    paint_scale(painter);
  }
  paint_marks(painter, TimeStrip::plot());
  paint_header(painter);
}

QString TrackView::subtitle() const {
  if (spec_.kind == TrackSpec::Kind::Kernels) return "and copies, by stream";
  if (!frame_) return {};
  const TrackData& values = frame_->data;
  const QString unit = values.unit == "share" ? "" : text_of(values.unit);
  if (values.is_difference) return "less the baseline's";
  if (spec_.share) return values.state_rows ? "share of resident warps" : "share at each moment";
  const auto& ratios = model_.contents().layout.schema().ratios;
  const bool mean = std::any_of(ratios.begin(), ratios.end(),
                                [&](auto& ratio) { return ratio.name == spec_.formula && ratio.per_unit; });
  if (mean && spec_.rows == Rows::Single && spec_.scope.kind == log::Scope::Kind::Chip && !unit.isEmpty()) {
    return unit + " per " + unit_noun(values.track.quantity.domain);
  }
  if (spec_.cumulative) return unit + " so far";
  if (spec_.sorted && values.is_heatmap()) return unit + ", sorted";
  return unit.isEmpty() && !spec_.title.empty() ? text_of(spec_.formula) : unit;
}

void TrackView::paint_header(QPainter& painter) const {
  const Theme& theme = current_theme();
  const bool kernels = spec_.kind == TrackSpec::Kind::Kernels;
  const bool buttons = over_header_ || spec_.transient;
  if (spec_.transient) painter.fillRect(0, 0, 3, height() - 1, theme.accent);
  painter.setFont(scaled_font(font(), 1, true));
  QRectF line{10, 4, header_width - 16.0 - (over_header_ ? 40 : buttons ? 20 : 0), 18};
  // A title of two lines breaks at its last space that fits.
  QString first = title_, second;
  while (height() > 52 && text_width(painter, first) > line.width() && first.contains(' ')) {
    second = first.section(' ', -1) + ' ' + second;
    first = first.section(' ', 0, -2);
  }
  paint_text(painter, line, first, theme.text);
  line.setWidth(header_width - 16);
  if (!second.isEmpty()) {
    line.translate(0, 16);
    paint_text(painter, line, second.trimmed(), theme.text);
  }
  painter.setFont(font());
  if (buttons) paint_text(painter, button(0), "×", theme.faint, Qt::AlignHCenter);
  if (over_header_) paint_text(painter, button(1), "•••", theme.faint, Qt::AlignHCenter);

  painter.setFont(scaled_font(font(), 0.86));
  const bool has_legend = frame_ && !frame_->legend.empty();
  const auto legend_area = [&] { return QRectF{10, line.bottom() + 1, line.width(), height() - line.bottom() - 2}; };
  const double legend_height =
      has_legend ? paint_legend(painter, {0, 0, line.width(), 0}, frame_->legend, {&theme}) : 0;
  if (const QString text = subtitle(); !text.isEmpty() && legend_area().height() >= legend_height + 15) {
    line.translate(0, 16);
    paint_text(painter, line, text, theme.faint);
  }
  if (has_legend) paint_legend(painter, legend_area(), frame_->legend, {&theme});

  const std::vector<Lane>& lanes = model_.contents().lanes;
  for (std::size_t lane = 0; kernels && lane < lanes.size(); ++lane) {
    const double tall = double(plot().height()) / double(lanes.size());
    paint_text(painter, {plot().right() + 10.0, plot().top() + double(lane) * tall, scale_width - 12, tall},
               lanes[lane].label, theme.faint);
  }
}

void TrackView::paint_scale(QPainter& painter) const {
  const TrackData& values = frame_->data;
  if (values.track.rows.empty()) return;
  const Theme& theme = current_theme();
  QRectF area{plot().right() + 7.0, double(plot().top()), scale_width - 8.0, double(plot().height())};
  if (values.is_heatmap()) {
    paint_colour_bar(painter, {area.topLeft(), QSizeF{7, area.height()}}, values.spec.colours, {&theme});
    area.setLeft(area.left() + 11);
  }
  painter.setFont(scaled_font(font(), 0.82));
  const auto label = [&](double top, const QString& text) {
    paint_text(painter, {area.left(), top, area.width(), 12}, text, theme.faint);
  };
  label(area.top(), format_brief(values.scale.high, values.unit));
  if (values.peak == values.scale.high && area.height() > 40) label(area.top() + 12, "peak");
  if (area.height() > 80) label(area.center().y() - 6, format_brief(values.scale.value_at(0.5), values.unit));
  label(area.bottom() - 12, format_brief(values.scale.low, values.unit));
}

void TrackView::paint_row_labels(QPainter& painter) const {
  const TrackData& values = frame_->data;
  const auto& rows = values.track.rows;
  if (!values.is_heatmap() || rows.empty()) return;
  const QRect area = plot();
  painter.setFont(scaled_font(font(), 0.8));
  const int labels = rows.size() > 32 ? 2 : std::clamp(area.height() / 15, 1, int(rows.size()));
  const double tall = double(area.height()) / double(rows.size());
  for (int index = 0; index < labels; ++index) {
    const double slot = labels > 1 ? std::round(double(index) * double(rows.size() - 1) / (labels - 1)) : 0;
    const double middle = std::clamp((slot + 0.5) * tall, 7.0, std::max(area.height() - 7.0, 7.0));
    const QString text = text_of(rows[row_at(values, (slot + 0.5) / double(rows.size()))].label);
    const QRectF box{area.left() + 1.0, area.top() + middle - 6, std::min(text_width(painter, text), 150.0) + 6, 12};
    painter.fillRect(box, QColor{0, 0, 0, 120});
    paint_text(painter, box.adjusted(3, 0, -3, 0), text, QColor{235, 235, 235});
  }
}

const Bar* TrackView::bar_under(QPointF point) const {
  if (spec_.kind != TrackSpec::Kind::Kernels) return nullptr;
  return bar_at(plot(), viewport_.axis(), model_.contents(), point, 2);
}

void TrackView::hover(QPointF point) {
  if (const bool over = point.x() < header_width; std::exchange(over_header_, over) != over) update();
  const bool on_edge = point.y() >= height() - grip && spec_.kind != TrackSpec::Kind::Kernels;
  const bool on_cursor = std::abs(point.x() - x_of(viewport_.axis(), plot(), double(viewport_.cursor()))) < 3;
  setCursor(on_edge ? Qt::SplitVCursor : on_cursor ? Qt::SplitHCursor : Qt::ArrowCursor);
  setToolTip(over_header_ && frame_ ? plain_tip(title_ + '\n' + text_of(frame_->data.track.quantity.description)) : "");

  std::vector<HoverRow> rows;
  if (QRectF{plot()}.contains(point)) {
    const Contents& contents = model_.contents();
    const double cycle = cycle_at(point.x());
    if (const Bar* bar = bar_under(point)) rows = describe_bar(*bar, contents, viewport_.clock());
    if (frame_) rows = describe_point(frame_->data, contents, viewport_.clock(), cycle, depth_at(point));
    for (const Folds::Fold& fold : viewport_.axis().folds()) {
      if (cycle < fold.from || cycle >= fold.to) continue;
      rows.push_back({"Folded: " + viewport_.clock().duration(fold.to - fold.from) + " with no kernel", ""});
    }
  }
  HoverCard::show_rows(this, point.toPoint(), std::move(rows));
}

void TrackView::click(QPointF point) {
  viewport_.set_cursor(cycle_at(point.x()));
  if (const Bar* bar = bar_under(point)) return viewport_.select(bar->range);
  const auto& range = viewport_.selection();
  if (range && (viewport_.cursor() < range->from || viewport_.cursor() >= range->to)) viewport_.select({});
  if (!frame_ || spec_.rows != Rows::Lines || !frame_->data.is_heatmap() || frame_->data.track.rows.empty()) return;
  const log::Scope& scope = frame_->data.track.rows[row_at(frame_->data, depth_at(point))].scope;
  Q_EMIT model_.line_wanted(scope.file, scope.id);
}

void TrackView::mousePressEvent(QMouseEvent* event) {
  HoverCard::dismiss(this);
  if (event->button() == Qt::RightButton || start_pan(*event)) return;
  pressed_ = event->position();
  anchor_cycle_ = cycle_at(pressed_.x());
  if (button(0).contains(pressed_.toPoint())) return model_.remove_track(index_);
  if (button(1).contains(pressed_.toPoint())) {
    return track_menu(*this, model_, index_)->popup(mapToGlobal(button(1).bottomLeft()));
  }
  drag_ = pressed_.x() < header_width ? Drag::Move : Drag::Click;
  if (cursor().shape() == Qt::SplitHCursor) drag_ = Drag::Cursor;
  if (pressed_.y() >= height() - grip && spec_.kind != TrackSpec::Kind::Kernels) drag_ = Drag::Resize;
}

void TrackView::mouseMoveEvent(QMouseEvent* event) {
  if (continue_pan(*event)) return;
  const QPointF point = event->position();
  if (drag_ == Drag::Click && std::abs(point.x() - pressed_.x()) >= 4) drag_ = Drag::Select;
  const double cycle = cycle_at(point.x());
  switch (drag_) {
    case Drag::None: return hover(point);
    case Drag::Click: return;
    case Drag::Cursor: return viewport_.set_cursor(cycle);
    case Drag::Move: return on_moved(y() + int(point.y()), false);
    case Drag::Resize: return on_resized(int(point.y()) - height() + grip / 2);
    case Drag::Select: break;
  }
  const log::Range range{std::uint64_t(std::min(cycle, anchor_cycle_)),
                         std::uint64_t(std::ceil(std::max(cycle, anchor_cycle_)))};
  viewport_.select(range);
  HoverCard::show_rows(this, point.toPoint(), {{"selected", viewport_.clock().duration(double(range.cycles()))}});
}

void TrackView::mouseReleaseEvent(QMouseEvent* event) {
  end_pan();
  HoverCard::dismiss(this);
  const Drag drag = std::exchange(drag_, Drag::None);
  if (drag == Drag::Click) click(event->position());
  if (drag == Drag::Move) on_moved(y() + int(event->position().y()), true);
  if (const auto& range = viewport_.selection(); range && drag == Drag::Select) {
    viewport_.set_cursor(double(range->from + range->to) / 2);
  }
}

void TrackView::mouseDoubleClickEvent(QMouseEvent* event) {
  const QPointF point = event->position();
  if (point.x() < header_width) return;
  if (const Bar* bar = bar_under(point)) return viewport_.show_around(bar->range);
  if (frame_ && frame_->data.is_heatmap() && !frame_->data.track.rows.empty()) {
    const auto frame = frame_;
    const log::Scope& scope = frame->data.track.rows[row_at(frame->data, depth_at(point))].scope;
    if (scope.kind == log::Scope::Kind::Unit) {
      return model_.show_transient(
          unit_tracks(model_.contents(), frame->data.track.quantity.domain, scope.id, spec_.formula));
    }
  }
  if (viewport_.selection()) viewport_.show_around(*viewport_.selection());
}

void TrackView::contextMenuEvent(QContextMenuEvent* event) {
  track_menu(*this, model_, index_)->popup(event->globalPos());
}

void TrackView::leaveEvent(QEvent* event) {
  TimeStrip::leaveEvent(event);
  if (std::exchange(over_header_, false)) update();
}

}  // namespace warpsight::gui
