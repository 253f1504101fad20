#include "gui/views/timeline/track_view.h"

#include <QMenu>
#include <QMouseEvent>

#include "gui/model/address_track.h"
#include "gui/model/warp_states.h"
#include "gui/render/async_pipeline.h"
#include "gui/render/lanes.h"
#include "gui/render/tracks.h"
#include "gui/views/style.h"
#include "gui/views/timeline/hover_text.h"
#include "gui/views/timeline/track_margins.h"
#include "gui/views/timeline/track_menu.h"

namespace warpsight::gui {
namespace {

constexpr int grip = 4;
/// Above a pipeline's rows, for its title and legend.
constexpr int pipeline_band = 20;
/// One turn of the search is kept short, since the worker thread can do nothing else meanwhile.
constexpr std::uint32_t search_step_ms = 15;

}  // namespace

TrackView::TrackView(Model& model) : TimeStrip(model) { setObjectName("track"); }

void TrackView::assign(std::size_t index, const TrackSpec& spec) {
  if (!spec.shows_same(spec_)) frame_.reset();
  index_ = index;
  spec_ = spec;
  title_ = track_title(spec, model_.contents());
  setAccessibleName(title_);
  update();
}

QRect TrackView::plot() const {
  return TimeStrip::plot().adjusted(0, spec_.kind == TrackSpec::Kind::Pipeline ? 4 + pipeline_band : 4, 0, -5);
}

QRect TrackView::button(int from_right) const {
  const int taken = spec_.kind == TrackSpec::Kind::Addresses ? offsets_width : 0;
  return {header_width - taken - 24 - 20 * from_right, 4, 20, 18};
}

std::size_t TrackView::strip_count() const { return splits(spec_, model_) ? model_.shown_logs().size() : 1; }

int TrackView::least_height() const {
  const auto strips = int(strip_count());
  if (spec_.has_lanes()) {
    int lanes = 1;
    for (const ShownLog& shown : model_.shown_logs())
      lanes = std::max(lanes, int(spec_.lanes_in(*shown.contents).size()));
    // Crowded launches are named under their bars.
    const bool crowded = spec_.kind == TrackSpec::Kind::Kernels && model_.contents().catalog.kernels.size() > 50;
    return 6 + strips * (3 + lanes * (lanes * strips == 1 ? (crowded ? 34 : 26) : lanes * strips < 5 ? 20 : 15));
  }
  if (spec_.kind == TrackSpec::Kind::Pipeline) return pipeline_band + 200 * strips;
  if (spec_.kind == TrackSpec::Kind::Addresses) return 9 + 90 * strips;
  // Room for the whole legend, under a title that may wrap. Warp states fit three to a row, and other names about two.
  const bool listed = spec_.kind != TrackSpec::Kind::Heatmap && spec_.rows != Rows::Single;
  const log::MetricInfo* counter =
      spec_.rows == Rows::Categories ? model_.contents().find_counter(spec_.formula) : nullptr;
  const int entries = counter != nullptr ? int(counter->categories.size()) : 4;
  const int legend_rows = !listed ? 1 : spec_.formula == warp_states_metric ? 3 : std::min((entries + 1) / 2, 5);
  const bool overlaid = shows_others(spec_, model_) && strips == 1;
  return std::max(
      26 + 15 * std::max(legend_rows, overlaid ? 2 : 1) + (spec_.scope.kind != log::Scope::Kind::Chip ? 16 : 0),
      9 + 34 * strips);
}

double TrackView::weight() const { return spec_.has_lanes() ? 0 : spec_.height * (0.4 + 0.6 * double(strip_count())); }

void TrackView::request_frame() {
  FrameRequest wanted{
      spec_, {}, strip_count() > 1, plot().size() * devicePixelRatio(), devicePixelRatio(), font(), &current_theme()};
  wanted.spec.height = 0;
  const std::vector<ShownLog>& logs = model_.shown_logs();
  for (std::size_t index = shows_others(spec_, model_) ? 0 : logs.size() - 1; index < logs.size(); ++index) {
    wanted.logs.push_back({logs[index], model_.axis_of(index)});
  }
  if (plot().isEmpty() || std::exchange(asked_, wanted) == wanted) return;
  model_.document().ask(
      request_, [wanted](log::Reader&) { return std::make_shared<TrackFrame>(read_frame(wanted)); },
      [this, spec = spec_](const std::shared_ptr<TrackFrame>& frame, const QString& error) {
        if (!spec.shows_same(spec_)) return;
        frame_ = frame;
        error_ = error;
        setAccessibleDescription(error);
        update();
        if (frame && frame->searching && frame->request == asked_) search(std::make_shared<TrackFrame>(*frame));
      });
}

/// Until the search is done, only the worker thread may touch `frame`.
void TrackView::search(const std::shared_ptr<TrackFrame>& frame) {
  model_.document().ask(
      searching_,
      [frame](log::Reader&) {
        search_on(*frame, search_step_ms);
        return frame->searching;
      },
      [this, frame](bool searching, const QString& error) {
        if (frame->request != asked_ || !error.isEmpty() || !isVisible()) {
          if (!isVisible()) asked_ = {};
          return;
        }
        if (searching) return search(frame);
        frame_ = frame;
        update();
      });
}

void TrackView::paintEvent(QPaintEvent*) {
  const Theme& theme = current_theme();
  QPainter painter{this};
  painter.fillRect(rect(), theme.base);
  painter.fillRect(0, height() - 1, width(), 1, mix(theme.base, theme.rule, 0.7));
  if (!spec_.has_lanes()) request_frame();
  spec_.has_lanes() ? paint_bars(painter) : paint_picture(painter);
  paint_marks(painter, TimeStrip::plot());

  QString subtitle = spec_.kind == TrackSpec::Kind::Kernels && strip_count() == 1 ? "and copies, by stream" : "";
  if (frame_) subtitle = frame_->searching ? "looking for spikes…" : track_subtitle(frame_->own(), model_.contents());
  const int buttons = over_header_ ? 2 : spec_.transient ? 1 : 0;
  if (spec_.transient) painter.fillRect(0, 0, 3, height() - 1, theme.accent);
  painter.setFont(font());
  if (buttons > 0) paint_text(painter, button(0), "×", theme.faint, Qt::AlignHCenter);
  if (buttons > 1) paint_text(painter, button(1), "•••", theme.faint, Qt::AlignHCenter);
  const bool has_rows = frame_ && frame_->own().pipeline;
  const int taken = spec_.kind == TrackSpec::Kind::Addresses ? offsets_width : 0;
  paint_header(painter, QRect{10, 4, header_width - 16 - taken, has_rows ? pipeline_band : height() - 5}, 20 * buttons,
               title_, subtitle, frame_ && !has_rows ? frame_->legend : std::vector<LegendEntry>{}, theme);
  if (has_rows) paint_pipeline_margins(painter);
}

void TrackView::paint_pipeline_margins(QPainter& painter) const {
  const Theme& theme = current_theme();
  painter.setFont(scaled_font(font(), 0.86));
  const QString& caption = frame_->own().pipeline->caption;
  QRectF band{double(plot().left()), 6, double(width() - plot().left()), pipeline_band - 4};
  const double caption_width = std::min(text_width(painter, caption), band.width() * 0.42);
  paint_text(painter, {band.topLeft(), QSizeF{caption_width, band.height() - 1}}, caption, theme.text);
  paint_legend(painter, band.adjusted(caption_width + 16, 0, 0, 0), frame_->legend, {&theme});
  for (std::size_t index = 0; index < frame_->strips(); ++index) {
    const TrackData& layer = frame_->request.split ? frame_->layers[index] : frame_->own();
    if (!layer.pipeline) continue;
    const QRectF strip = strip_of(plot(), index, frame_->strips());
    paint_pipeline_labels(painter, {10, strip.top(), header_width - 14, strip.height()},
                          {strip.right() + 6, strip.top(), scale_width - 8, strip.height()}, *layer.pipeline, theme);
  }
}

void TrackView::paint_bars(QPainter& painter) const {
  const Theme& theme = current_theme();
  const std::vector<ShownLog>& logs = model_.shown_logs();
  for (std::size_t index = 0; index < logs.size(); ++index) {
    const Contents& contents = *logs[index].contents;
    const std::vector<Lane>& lanes = spec_.lanes_in(contents);
    const QRectF strip = strip_of(plot(), index, logs.size());
    painter.setFont(scaled_font(font(), 0.92));
    paint_lanes(painter, strip, model_.axis_of(index), lanes, contents, {&theme});
    paint_folds(painter, strip, model_.axis_of(index), {&theme});
    if (lanes.empty()) {
      const bool ranges = spec_.kind == TrackSpec::Kind::Ranges;
      paint_notice(painter, strip,
                   ranges ? "No work in this log lies in a range." : "No kernel has started in this log.", theme);
    }
    painter.setFont(scaled_font(font(), 0.86));
    const double tall = strip.height() / double(std::max<std::size_t>(lanes.size(), 1));
    for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
      paint_text(painter, {strip.right() + 9, strip.top() + double(lane) * tall, scale_width - 12, tall},
                 lanes[lane].label, theme.faint);
    }
    if (logs.size() == 1 || (index == 0 && over_header_)) continue;
    const double left = index == 0 ? 68 : 10;  // The first shares its line with the title.
    paint_text(painter, {left, strip.top(), header_width - 8 - left, tall}, logs[index].label, theme.faint,
               Qt::AlignRight);
  }
}

void TrackView::paint_picture(QPainter& painter) const {
  const Theme& theme = current_theme();
  painter.setFont(scaled_font(font(), 0.92));
  if (!frame_) return paint_notice(painter, plot(), error_, theme);
  const TimeAxis axis = viewport_.axis();
  const TimeAxis& old = frame_->own().axis;
  const double from = std::max(old.from(), axis.from()), to = std::min(old.to(), axis.to());
  const auto span = [&](const TimeAxis& on, const QRectF& box) {
    return QRectF{QPointF{x_of(on, box, from), box.top()}, QPointF{x_of(on, box, to), box.bottom()}};
  };
  if (from < to) painter.drawImage(span(axis, plot()), frame_->image, span(old, frame_->image.rect()));
  painter.setFont(scaled_font(font(), 0.82));
  for (std::size_t index = 0; index < frame_->strips(); ++index) {
    const QRectF strip = strip_of(plot(), index, frame_->strips());
    const TrackData& layer = frame_->request.split ? frame_->layers[index] : frame_->own();
    paint_row_labels(painter, strip, layer, theme);
    paint_scale(painter, {strip.right() + 6, strip.top(), scale_width - 8, strip.height()}, layer, theme);
    if (frame_->request.split)
      paint_tag(painter, strip.topRight(), Qt::AlignRight, frame_->request.logs[index].shown.label, theme);
  }
}

std::pair<QRect, std::size_t> TrackView::strip_at(QPointF point) const {
  const std::size_t count = strip_count();
  std::size_t index = 0;
  while (index + 1 < count && point.y() > strip_of(plot(), index, count).bottom() + 2) ++index;
  return {strip_of(plot(), index, count), index};
}

const log::TrackRow* TrackView::row_under(QPointF point) const {
  if (!frame_ || !frame_->own().is_heatmap() || frame_->own().track.rows.empty() || !in_own_strip(point))
    return nullptr;
  const QRect strip = strip_at(point).first;
  return &frame_->own().track.rows[row_at(frame_->own(), (point.y() - strip.top()) / strip.height())];
}

const Bar* TrackView::bar_under(QPointF point) const {
  if (!spec_.has_lanes()) return nullptr;
  const auto [strip, index] = strip_at(point);
  return bar_at(strip, model_.axis_of(index), spec_.lanes_in(*model_.shown_logs()[index].contents), point, 2);
}

void TrackView::hover(QPointF point) {
  if (const bool over = point.x() < header_width; std::exchange(over_header_, over) != over) update();
  const bool on_edge = point.y() >= height() - grip && !spec_.has_lanes();
  const bool on_cursor = std::abs(point.x() - x_of(viewport_.axis(), plot(), double(viewport_.cursor()))) < 3;
  setCursor(on_edge ? Qt::SplitVCursor : on_cursor ? Qt::SplitHCursor : Qt::ArrowCursor);
  setToolTip(over_header_ && frame_ ? plain_tip(title_ + '\n' + text_of(frame_->own().track.quantity.description))
                                    : "");

  std::vector<HoverRow> rows;
  if (QRectF{plot()}.contains(point)) {
    const auto [strip, index] = strip_at(point);
    const double cycle = cycle_at(point.x());
    if (const Bar* bar = bar_under(point))
      rows = describe_bar(*bar, *model_.shown_logs()[index].contents, viewport_.clock());
    if (frame_ && frame_->strips() == strip_count()) {
      rows = describe_point(*frame_, index, viewport_.clock(),
                            {fraction_at(point.x()), (point.y() - strip.top()) / strip.height()});
    }
    for (const Folds::Fold& fold : viewport_.axis().folds()) {
      if (fold.pause || cycle < fold.from || cycle >= fold.to || !in_own_strip(point)) continue;
      rows.push_back({"Folded: " + viewport_.clock().duration(fold.to - fold.from) + " with no kernel", ""});
    }
  }
  HoverCard::show_rows(this, point.toPoint(), std::move(rows));
}

void TrackView::click(QPointF point) {
  viewport_.set_cursor(cycle_at(point.x()));
  if (const Bar* bar = bar_under(point); bar != nullptr && in_own_strip(point)) {
    viewport_.select(bar->range);
    const log::RangeInfo* call = bar->of == Bar::Of::NamedRange ? model_.contents().catalog.range(bar->index) : nullptr;
    // A layer's own lines say more than the one that called it, and the Source tab finds those by itself.
    if (call != nullptr && call->kind == RangeKind::Operator && call->line != 0)
      Q_EMIT model_.line_wanted(call->file, call->line);
    return;
  }
  const auto& range = viewport_.selection();
  if (range && (viewport_.cursor() < range->from || viewport_.cursor() >= range->to)) viewport_.select({});
  if (frame_ && frame_->own().pipeline && in_own_strip(point)) {
    const QRect strip = strip_at(point).first;
    const auto* piece =
        piece_under(frame_->own(), {fraction_at(point.x()), (point.y() - strip.top()) / strip.height()});
    if (piece == nullptr) return;
    const log::PipelineSpan& span = frame_->own().pipeline->spans[piece->span];
    const auto [file, line] = source_of(model_.contents(), span.kernel, span.instruction);
    if (!file.empty()) Q_EMIT model_.line_wanted(file, line);
  }
  if (const log::TrackRow* row = row_under(point); row != nullptr && spec_.by_line()) {
    Q_EMIT model_.line_wanted(row->scope.file, row->scope.id);
  }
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
  if (pressed_.y() >= height() - grip && !spec_.has_lanes()) drag_ = Drag::Resize;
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
  HoverCard::show_rows(this, point.toPoint(), {{"selected", viewport_.clock().between(range.from, range.to)}});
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
  if (const Bar* bar = bar_under(point); bar != nullptr && in_own_strip(point))
    return viewport_.show_around(bar->range);
  if (const log::TrackRow* row = row_under(point); row != nullptr && row->scope.kind == log::Scope::Kind::Unit) {
    return model_.show_transient(
        unit_tracks(model_.contents(), frame_->own().track.quantity.domain, row->scope.id, spec_.formula));
  }
  if (viewport_.selection()) viewport_.show_around(*viewport_.selection());
}

void TrackView::contextMenuEvent(QContextMenuEvent* event) {
  track_menu(*this, model_, index_)->popup(event->globalPos());
}

void TrackView::zoom_offsets(const QWheelEvent& event) {
  const log::BufferInfo* buffer = buffer_of(spec_, model_.contents().catalog);
  if (!frame_ || buffer == nullptr) return;
  const QRect strip = strip_at(event.position()).first;
  const TrackData& map = frame_->own();
  const log::Range shown{map.first_offset, map.first_offset + map.row_bytes * map.track.rows.size()};
  TrackSpec zoomed = spec_;
  zoomed.offsets = zoomed_offsets(spec_.offsets.value_or(shown), buffer->bytes,
                                  std::clamp((strip.bottom() - event.position().y()) / strip.height(), 0.0, 1.0),
                                  std::pow(1.5, event.angleDelta().y() / 120.0));
  model_.replace_track(index_, zoomed);
}

void TrackView::wheelEvent(QWheelEvent* event) {
  const bool of_offsets = spec_.kind == TrackSpec::Kind::Addresses && event->modifiers().testFlag(Qt::ControlModifier);
  of_offsets ? zoom_offsets(*event) : TimeStrip::wheelEvent(event);
}

void TrackView::leaveEvent(QEvent* event) {
  TimeStrip::leaveEvent(event);
  if (std::exchange(over_header_, false)) update();
}

}  // namespace warpsight::gui
