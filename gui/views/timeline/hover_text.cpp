#include "gui/views/timeline/hover_text.h"

#include "gui/model/address_track.h"
#include "gui/render/async_pipeline.h"
#include "gui/render/tracks.h"
#include "gui/views/style.h"

namespace warpsight::gui {
namespace {

constexpr std::size_t most_hover_rows = 18;

QString dimensions(const std::vector<std::uint32_t>& sizes) {
  QStringList parts;
  for (const std::uint32_t size : sizes) parts << QString::number(size);
  while (parts.size() > 1 && parts.back() == "1") parts.removeLast();
  return parts.isEmpty() ? "–" : parts.join(" × ");
}

std::vector<HoverRow> describe_block(const TrackData& data, const Contents& contents, Clock clock, double cycle,
                                     double depth) {
  for (const PlacedBlock& block : data.blocks) {
    const log::BlockRecord& record = block.record;
    const log::LaunchRecord* kernel = contents.catalog.kernel(record.kernel);
    if (kernel == nullptr || block.slot != std::uint32_t(depth * data.block_slots) ||
        cycle < double(record.start_cycle) || cycle >= double(record.end_cycle)) {
      continue;
    }
    return {{contents.name_of(contents.index_of(*kernel)), ""},
            {"block " + format_whole(double(record.block)), clock.between(record.start_cycle, record.end_cycle)}};
  }
  return {};
}

/// `log::none` where the log has no sample.
std::size_t bin_under(const TrackData& data, double fraction) {
  const double cycle = data.axis.cycle_at(fraction);
  const std::size_t bin = data.bin_at(cycle);
  const bool counted = bin < data.track.bins.size() && data.track.bins[bin].cycles() > 0 && !data.track.rows.empty();
  return counted && !data.axis.pauses_at(cycle) ? bin : log::none;
}

std::size_t apart(std::size_t a, std::size_t b) { return std::max(a, b) - std::min(a, b); }

void describe_mark(const TrackData& data, std::size_t bin, std::vector<HoverRow>& rows) {
  const Spike* chosen = nullptr;
  // A rise says more than the dip that it causes in another row.
  const auto rank = [](const Spike& mark) { return std::pair{mark.excess > 0, std::abs(mark.excess)}; };
  for (const Spike& mark : data.marks) {
    if (apart(mark.bin, bin) <= 3 && (chosen == nullptr || rank(mark) > rank(*chosen))) chosen = &mark;
  }
  if (chosen == nullptr) return;
  const QString where = data.spec.rows == Rows::Single ? "" : " in " + text_of(data.track.rows[chosen->row].label);
  rows.push_back({(chosen->excess > 0 ? "spike" : "dip") + where, "zoom in to see it"});
}

/// The highest within a few pixels, since the pointer will rarely be right on it.
void describe_spike(const TrackData& data, std::size_t bin, std::size_t row, std::vector<HoverRow>& rows) {
  describe_mark(data, bin, rows);
  const Spike* highest = nullptr;
  for (const Spike& spike : data.spikes) {
    if (apart(spike.bin, bin) > 2 || (data.is_heatmap() && apart(spike.row, row) > 1 + data.track.rows.size() / 64))
      continue;
    if (highest == nullptr || spike.excess > highest->excess) highest = &spike;
  }
  if (highest == nullptr) return;
  rows.push_back({"spike in " + text_of(data.track.rows[highest->row].label),
                  format_value(data.track.value(highest->bin, highest->row) + highest->excess, data.unit)});
}

std::vector<HoverRow> describe_overlay(const TrackFrame& frame, double fraction) {
  std::vector<HoverRow> rows{{track_title(frame.request.spec, *frame.request.logs.back().shown.contents), ""}};
  for (std::size_t index = 0; index < frame.layers.size(); ++index) {
    const TrackData& data = frame.layers[index];
    const std::size_t bin = bin_under(data, fraction);
    rows.push_back({frame.legend[index].label, format_value(bin == log::none ? NAN : data.track.value(bin), data.unit),
                    frame.legend[index].colour});
  }
  return rows;
}

std::vector<HoverRow> describe_range(const log::RangeInfo& call, const Contents& contents, Clock clock) {
  const log::RangeSpan& span = contents.range_spans[call.id];
  std::vector<HoverRow> rows{
      {text_of(call.name), ""},
      {text_of(log::range_kind_name(call.kind)),
       span.has_untimed ? text_of(span.mark()) : clock.between(span.cycles.from, span.cycles.to)}};
  if (!call.detail.empty()) rows.push_back({text_of(call.detail), ""});
  if (call.line != 0) rows.push_back({"called at", text_of(log::line_label(call.file, call.line))});
  if (span.has_stand_ins) rows.push_back({"Some of its time is that of Warpsight's stand-in kernels", ""});
  return rows;
}

}  // namespace

const PipelineView::Piece* piece_under(const TrackData& data, QPointF place) {
  const PipelineView::Place lane = place_at(*data.pipeline, {0, 0, 1, 1}, place.y());
  const double cycle = data.axis.cycle_at(place.x()), reach = data.axis.cycle_at(place.x() + 0.002) - cycle;
  return lane.row == log::none ? nullptr : data.pipeline->piece_at(lane, cycle, reach);
}

std::vector<HoverRow> describe_point(const TrackFrame& frame, std::size_t strip, Clock clock, QPointF place) {
  if (frame.overlaid()) return describe_overlay(frame, place.x());
  const TrackData& data = frame.layers[strip];
  const Contents& contents =
      *(frame.request.split ? frame.request.logs[strip] : frame.request.logs.back()).shown.contents;
  const double depth = place.y();
  if (data.pipeline) {
    std::vector<HoverRow> rows;
    if (const PipelineView::Piece* piece = piece_under(data, place)) {
      for (const auto& [label, value] : data.pipeline->describe(*piece, contents, clock))
        rows.push_back({label, value});
    }
    return rows;
  }
  if (!data.blocks.empty()) return describe_block(data, contents, clock, data.axis.cycle_at(place.x()), depth);
  const log::Track& track = data.track;
  const std::size_t bin = bin_under(data, place.x());
  if (bin == log::none) return {};

  const log::Range span = track.bins[bin];
  std::vector<HoverRow> rows{{clock.between(span.from, span.to) + " from " + clock.moment(double(span.from)), ""}};
  const auto add = [&](const QString& label, double value, QColor swatch = {}) {
    rows.push_back({label, format_value(value, data.unit), swatch});
  };
  if (data.is_heatmap()) {
    const std::size_t row = row_at(data, depth);
    if (data.row_bytes != 0) {
      const std::uint64_t offset = data.first_offset + row * data.row_bytes;
      add(format_offset(data.row_bytes, data.row_bytes) + " from byte " + format_whole(double(offset)),
          std::fmax(track.value(bin, row), 0));
      return rows;
    }
    add(text_of(track.rows[row].label), track.value(bin, row));
    describe_spike(data, bin, row, rows);
    return rows;
  }
  if (track.rows.size() == 1) add(track_title(data.spec, contents), track.value(bin));
  double total = 0;
  for (std::size_t row = track.rows.size(); track.rows.size() > 1 && row-- > 0;) {
    if (!(std::abs(track.value(bin, row)) > 0)) continue;
    total += track.value(bin, row);
    if (rows.size() >= most_hover_rows) continue;
    add(text_of(track.rows[row].label), track.value(bin, row), row_colour(data, row, current_theme()));
  }
  if (track.rows.size() > 1 && data.spec.kind == TrackSpec::Kind::Stack && !data.spec.share) add("total", total);
  describe_spike(data, bin, 0, rows);
  if (!track.band.empty() && track.band[bin].low < track.band[bin].high) {
    add("highest sample", track.band[bin].high);
    add("lowest sample", track.band[bin].low);
  }
  return rows;
}

std::vector<HoverRow> describe_bar(const Bar& bar, const Contents& contents, Clock clock) {
  const QString duration = clock.between(bar.range.from, bar.range.to);
  if (bar.of == Bar::Of::NamedRange) return describe_range(contents.catalog.ranges[bar.index], contents, clock);
  if (bar.of == Bar::Of::Copy) {
    const log::CopyInfo& copy = contents.catalog.copies[bar.index];
    return {{copy_name(copy), format_value(double(copy.bytes), "bytes")}, {"time", duration}};
  }
  const log::LaunchRecord& kernel = contents.catalog.kernels[bar.index];
  std::vector<HoverRow> rows{
      {text_of(kernel.name), ""},
      {QString{"launch %1, stream %2"}.arg(kernel.id).arg(kernel.stream),
       kernel.has_time() ? marked(duration, text_of(contents.catalog.mark_of(kernel))) : "untimed"}};
  if (kernel.timed && kernel.end.first_block_cycle > kernel.start_cycle) {
    rows.push_back({"launch latency", clock.between(kernel.start_cycle, kernel.end.first_block_cycle)});
  }
  rows.push_back({"blocks", dimensions(kernel.grid)});
  rows.push_back({"threads in a block", dimensions(kernel.block)});
  if (const log::LaunchRecord* parent = contents.catalog.kernel(kernel.parent)) {
    rows.push_back({"launched by", contents.name_of(contents.index_of(*parent))});
  }
  if (const log::RangeInfo* caller = contents.catalog.caller_of(kernel))
    rows.push_back({"called at", text_of(log::line_label(caller->file, caller->line))});
  if (!kernel.has_time()) rows.push_back({"It ran for its results only, so its length means nothing", ""});
  if (kernel.timing() == log::Timing::Estimated)
    rows.push_back({"Its length is the mean of timed launches like it", ""});
  return rows;
}

}  // namespace warpsight::gui
