#include "gui/views/timeline/track_frame.h"

#include "gui/render/lanes.h"
#include "gui/render/tracks.h"
#include "logformat/profile/measured_log.h"

namespace warpsight::gui {
namespace {

/// Enough for any stretch that has been searched before, so that spikes do not blink during a zoom.
constexpr std::uint32_t first_search_ms = 12;
constexpr int strip_gap = 3;

TrackData read_layer(const FrameRequest& request, std::size_t index) {
  const FrameRequest::Log& log = request.logs[index];
  const bool difference = request.spec.is_difference() && request.logs.size() > 1;
  TrackSpec spec = request.spec;
  if (difference && index == 0) spec.spikes = false;
  try {
    return read_track_data(log.shown.access(), spec, log.axis, request.size.width());
  } catch (const InputError& error) {
    if (index + 1 == request.logs.size()) throw;
    if (difference) throw InputError(log.shown.label.toStdString() + ": " + error.what());
    return {.spec = spec, .axis = log.axis};
  }
}

/// A notch in the top edge, with a rim so that it shows on any colour.
void paint_marks(QPainter& painter, const QRectF& plot, const TrackData& data, const Ink& ink) {
  painter.save();
  painter.setClipRect(plot);
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QPen{ink.theme->base, ink.unit});
  painter.setBrush(ink.theme->text);
  std::vector<bool> marked(data.track.bins.size());
  for (const Spike& mark : data.marks) {
    if (marked[mark.bin]) continue;
    marked[mark.bin] = true;
    const double x = x_of(data.axis, plot, double(data.edges[mark.bin])), half = 3.5 * ink.unit,
                 top = plot.top() - ink.unit;
    painter.drawPolygon(QPolygonF{{QPointF{x - half, top}, QPointF{x + half, top}, QPointF{x, top + 8 * ink.unit}}});
  }
  painter.restore();
}

/// A card's curve is smoother than a simulated one, and would be lost beneath it.
void paint_measured_again(QPainter& painter, const TrackFrame& frame, const Ink& ink) {
  for (std::size_t index = 0; index + 1 < frame.layers.size(); ++index) {
    const Contents& contents = *frame.request.logs[index].shown.contents;
    if (log::is_measured(contents.catalog))
      paint_track(painter, frame.image.rect(), frame.layers[index], contents, ink, &frame.legend[index]);
  }
}

void paint_frame(TrackFrame& frame) {
  const FrameRequest& request = frame.request;
  const Theme& theme = *request.theme;
  const Ink ink{&theme, request.ratio};
  choose_scale(frame.layers);
  frame.image = QImage{request.size, QImage::Format_RGB32};
  frame.image.fill(theme.base);
  frame.legend.clear();
  QPainter painter{&frame.image};
  painter.setFont(scaled_font(request.font, 0.8 * request.ratio));
  for (std::size_t index = 0; index < frame.layers.size(); ++index) {
    const TrackData& data = frame.layers[index];
    const ShownLog& shown = request.logs[request.logs.size() - frame.layers.size() + index].shown;
    const QRect strip = strip_of(frame.image.rect(), request.split ? index : 0, frame.strips(), request.ratio);
    const bool own = &data == &frame.own();
    if (frame.overlaid()) {
      frame.legend.push_back(
          {shown.label, own ? theme.accent : series_colour(index + 1), index, LegendEntry::Mark::Line});
    }
    paint_track(painter, strip, data, *shown.contents, ink, frame.overlaid() ? &frame.legend.back() : nullptr);
    paint_marks(painter, strip, data, ink);
    if (own || request.split) paint_folds(painter, strip, data.axis, ink);
    if (request.split && data.edges.empty()) paint_notice(painter, strip, "This log does not have it.", theme);
  }
  if (frame.overlaid()) return paint_measured_again(painter, frame, ink);
  // Categories are the same in every log, but streams and buffers need not be.
  const bool alike = request.spec.rows == Rows::Categories || request.spec.rows == Rows::Single;
  for (const TrackData& data : std::span{frame.layers}.last(alike ? frame.layers.size() : 1)) {
    add_to_legend(frame.legend, data, theme);
  }
}

bool search_layers(TrackFrame& frame, std::uint32_t milliseconds) {
  const std::size_t first_log = frame.request.logs.size() - frame.layers.size();
  for (std::size_t index = 0; index < frame.layers.size(); ++index) {
    if (!find_spikes(frame.request.logs[first_log + index].shown.access(), frame.layers[index], milliseconds))
      return false;
  }
  return true;
}

}  // namespace

bool shows_others(const TrackSpec& spec, const Model& model) {
  // Another log's lines and buffers have other numbers. An address map knows its buffer by name.
  const bool comparable = spec.kind == TrackSpec::Kind::Addresses ||
                          (spec.scope.kind != log::Scope::Kind::Line && spec.scope.kind != log::Scope::Kind::Buffer);
  return model.shown_logs().size() > 1 && comparable &&
         (model.comparing().side_by_side || spec.can_overlay() || spec.is_difference() || spec.has_lanes());
}

bool splits(const TrackSpec& spec, const Model& model) {
  return shows_others(spec, model) && !spec.is_difference() && (model.comparing().side_by_side || !spec.can_overlay());
}

QRect strip_of(const QRect& plot, std::size_t index, std::size_t count, double ratio) {
  const int gap = qRound(strip_gap * ratio);
  const auto top = [&](std::size_t strip) { return plot.top() + (plot.height() + gap) * int(strip) / int(count); };
  return {plot.left(), top(index), plot.width(), top(index + 1) - top(index) - gap};
}

TrackFrame read_frame(const FrameRequest& request) {
  TrackFrame frame{request};
  const std::size_t own = request.logs.size() - 1;
  if (request.spec.is_difference() && own > 0) {
    frame.layers = {read_layer(request, own)};
    subtract(frame.layers[0], read_layer(request, 0));
  } else {
    for (std::size_t index = 0; index <= own; ++index) frame.layers.push_back(read_layer(request, index));
  }
  frame.searching = !search_layers(frame, first_search_ms);
  paint_frame(frame);
  return frame;
}

void search_on(TrackFrame& frame, std::uint32_t milliseconds) {
  frame.searching = !search_layers(frame, milliseconds);
  if (!frame.searching) paint_frame(frame);
}

}  // namespace warpsight::gui
