#include "gui/views/timeline/hover_text.h"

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
    const log::Kernel* kernel = contents.catalog.kernel(record.kernel);
    if (kernel == nullptr || block.slot != std::uint32_t(depth * data.block_slots) ||
        cycle < double(record.start_cycle) || cycle >= double(record.end_cycle)) {
      continue;
    }
    return {
        {contents.name_of(contents.index_of(*kernel)), ""},
        {"block " + format_whole(double(record.block)), clock.duration(double(record.end_cycle - record.start_cycle))}};
  }
  return {};
}

}  // namespace

std::vector<HoverRow> describe_point(const TrackData& data, const Contents& contents, Clock clock, double cycle,
                                     double depth) {
  if (!data.blocks.empty()) return describe_block(data, contents, clock, cycle, depth);
  const log::Track& track = data.track;
  const std::size_t bin = data.bin_at(cycle);
  if (bin >= track.bins.size() || track.bins[bin].cycles() == 0 || track.rows.empty()) return {};

  const log::Range span = track.bins[bin];
  std::vector<HoverRow> rows{{clock.duration(double(span.cycles())) + " from " + clock.moment(double(span.from)), ""}};
  const auto add = [&](const QString& label, double value, QColor swatch = {}) {
    rows.push_back({label, format_value(value, data.unit), swatch});
  };
  if (data.is_heatmap()) {
    const std::size_t row = row_at(data, depth);
    add(text_of(track.rows[row].label), track.value(bin, row));
    return rows;
  }
  if (track.rows.size() == 1) add(track_title(data.spec, contents), track.value(bin));
  if (!data.baseline.empty()) add("baseline", data.baseline[bin], current_theme().literal);
  double total = 0;
  for (std::size_t row = track.rows.size(); track.rows.size() > 1 && row-- > 0;) {
    if (!(track.value(bin, row) > 0)) continue;
    total += track.value(bin, row);
    if (rows.size() >= most_hover_rows) continue;
    add(text_of(track.rows[row].label), track.value(bin, row), row_colour(data, row, current_theme()));
  }
  if (track.rows.size() > 1 && data.spec.kind == TrackSpec::Kind::Stack && !data.spec.share) add("total", total);
  if (!track.band.empty() && track.band[bin].low < track.band[bin].high) {
    add("highest sample", track.band[bin].high);
    add("lowest sample", track.band[bin].low);
  }
  return rows;
}

std::vector<HoverRow> describe_bar(const Bar& bar, const Contents& contents, Clock clock) {
  const QString duration = clock.duration(double(bar.range.cycles()));
  if (bar.copy) {
    const log::CopyInfo& copy = contents.catalog.copies[bar.index];
    return {{copy_name(copy), format_value(double(copy.bytes), "bytes")}, {"time", duration}};
  }
  const log::Kernel& kernel = contents.catalog.kernels[bar.index];
  std::vector<HoverRow> rows{{text_of(kernel.name), ""},
                             {QString{"launch %1, stream %2"}.arg(kernel.id).arg(kernel.stream), duration}};
  if (kernel.end.first_block_cycle > kernel.start_cycle) {
    rows.push_back({"launch latency", clock.duration(double(kernel.end.first_block_cycle - kernel.start_cycle))});
  }
  rows.push_back({"blocks", dimensions(kernel.grid)});
  rows.push_back({"threads in a block", dimensions(kernel.block)});
  if (const log::Kernel* parent = contents.catalog.kernel(kernel.parent)) {
    rows.push_back({"launched by", contents.name_of(contents.index_of(*parent))});
  }
  if (!kernel.timed) rows.push_back({"Not timed: it ran for its results only", ""});
  return rows;
}

}  // namespace warpsight::gui
