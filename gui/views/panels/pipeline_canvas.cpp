#include "gui/views/panels/pipeline_canvas.h"

#include <QMouseEvent>
#include <bit>

#include "gui/model/warp_states.h"
#include "gui/render/lanes.h"
#include "gui/views/hover_card.h"
#include "gui/views/style.h"
#include "logformat/tables.h"

namespace warpsight::gui {

PipelineCanvas::PipelineCanvas(Model& model) : RowStrip(model, 18) { setObjectName("warp rows"); }

void PipelineCanvas::set_detail(std::shared_ptr<const log::Detail> detail, const QString& notice) {
  detail_ = std::move(detail);
  rows_ = detail_ ? warp_rows(*detail_) : std::vector<WarpRow>{};
  setAccessibleDescription(rows_.empty() ? notice : "");
  set_rows(lanes_ ? 0 : rows_.size());
}

void PipelineCanvas::show_lanes(bool lanes) {
  lanes_ = lanes;
  set_rows(lanes_ ? 0 : rows_.size());
}

void PipelineCanvas::choose(const log::IssueRecord& issue) {
  chosen_ = issue;
  on_chosen(issue);
  update();
}

WarpRow PipelineCanvas::lanes_warp() const {
  const auto found =
      std::find_if(rows_.begin(), rows_.end(), [&](WarpRow row) { return chosen_ && row[0].warp == chosen_->warp; });
  return found != rows_.end() ? *found : rows_.front();
}

void PipelineCanvas::paintEvent(QPaintEvent*) {
  const Theme& theme = current_theme();
  const TimeAxis axis = viewport_.axis();
  QPainter painter{this};
  painter.fillRect(rect(), theme.base);
  if (rows_.empty()) return paint_notice(painter, rect(), accessibleDescription(), theme);
  paint_frame(painter);
  const auto name = [&](WarpRow row) {
    const auto* issue =
        std::find_if(&row.front(), &row.back(), [&](auto& at) { return double(at.cycle) >= axis.from(); });
    return QString{"block %1, warp %2"}.arg(issue->block).arg(issue->warp_in_block);
  };
  if (lanes_) {
    paint_lanes_by_time(painter, plot(), lanes_warp(), axis, model_.contents(), theme);
    paint_label(painter, plot().top(), 16, name(lanes_warp()));
    const double tall = (plot().height() - 16) / 32.0;
    for (int lane = 0; lane < 32; lane += 8)
      paint_label(painter, plot().top() + 16 + lane * tall, 10, QString{"lane %1"}.arg(lane));
  }
  for (std::size_t row = 0; row < rows_.size() && !lanes_; ++row) {
    const QRectF area = row_area(row);
    if (!area.intersects(plot())) continue;
    paint_label(painter, area.top(), area.height() - 3, name(rows_[row]));
    paint_warp(painter, area, rows_[row], *detail_, axis, model_.contents(), theme);
    const double at = chosen_ ? axis.fraction(double(chosen_->cycle)) : -1;
    if (at < 0 || at > 1 || chosen_->sm != rows_[row][0].sm || chosen_->warp != rows_[row][0].warp) continue;
    const double left = x_of(axis, area, double(chosen_->cycle));
    painter.setPen(QPen{theme.text, 1.5});
    painter.drawRect(
        QRectF{left - 2, area.top(), x_of(axis, area, double(chosen_->cycle + 1)) - left + 4, area.height() - 3});
  }
}

const log::IssueRecord* PipelineCanvas::issue_at(QPointF point) const {
  const std::size_t row = row_at(point.y());
  if (rows_.empty() || !QRectF{plot()}.contains(point) || (!lanes_ && row >= rows_.size())) return nullptr;
  // An instruction owns the wait before it, and a few pixels after it, since it may be under a pixel wide.
  const WarpRow warp = lanes_ ? lanes_warp() : rows_[row];
  const double cycle = cycle_at(point.x());
  const auto next =
      std::partition_point(warp.begin(), warp.end(), [&](auto& at) { return double(at.cycle + 1) <= cycle; });
  const bool inside = next != warp.end() && double(next->cycle) <= cycle;
  if (!inside && next != warp.begin() && double(next[-1].cycle + 1) > cycle_at(point.x() - 3)) return &next[-1];
  return next != warp.end() && double(next->cycle) - next->waited <= cycle ? &*next : nullptr;
}

void PipelineCanvas::mousePressEvent(QMouseEvent* event) {
  const log::IssueRecord* issue = issue_at(event->position());
  if (issue != nullptr && event->button() == Qt::LeftButton) {
    viewport_.set_cursor(double(issue->cycle));
    choose(*issue);
  }
  RowStrip::mousePressEvent(event);
}

void PipelineCanvas::mouseMoveEvent(QMouseEvent* event) {
  const log::IssueRecord* issue = continue_pan(*event) ? nullptr : issue_at(event->position());
  if (issue == nullptr) return HoverCard::dismiss(this);
  const Contents& contents = model_.contents();
  const auto [file, line] = source_of(contents, issue->kernel, issue->instruction);
  std::vector<HoverRow> rows{{text_of(log::line_label(file, line)), opcode_of(contents, *issue)},
                             {"issued at", Clock{}.moment(double(issue->cycle))},
                             {"active lanes", QString::number(std::popcount(issue->lanes))}};
  const std::string state = state_name(contents, issue->stall);
  if (issue->waited > 0) {
    rows.push_back({state_in_words(state), Clock{}.duration(issue->waited), state_colour(group_of_state(state))});
  }
  HoverCard::show_rows(this, event->position().toPoint(), std::move(rows));
}

}  // namespace warpsight::gui
