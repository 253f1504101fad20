#include "gui/figure/time_frames.h"

#include "gui/figure/notes.h"
#include "gui/model/address_track.h"
#include "gui/model/pipeline_view.h"
#include "gui/render/tracks.h"
#include "logformat/analysis/what_if.h"

namespace warpsight::gui {
namespace {

/// One track of every log, on one scale. A difference has none for the baseline.
std::vector<Frame::Layer> layers_of(const Figure& figure, std::size_t track) {
  const TrackSpec& spec = figure.recipe.arrangement.tracks[track];
  const bool difference = spec.is_difference() && figure.sources.size() > 1 && !figure.sources[0].lacks[track];
  std::vector<TrackData> all;
  std::vector<std::size_t> logs;
  for (std::size_t index = difference ? 1 : 0; index < figure.sources.size(); ++index) {
    if (figure.sources[index].lacks[track]) continue;
    logs.push_back(index);
    all.push_back(figure.sources[index].tracks[track]);
    if (difference) subtract(all.back(), figure.sources[0].tracks[track]);
  }
  if (all.empty())
    throw InputError("only the first log counts " + spec.formula + ", so there is no difference to draw");
  // Several chips' peaks could not be told apart in one plot.
  const bool one_peak = std::all_of(all.begin(), all.end(), [&](auto& data) { return data.peak == all[0].peak; });
  for (TrackData& data : all) data.peak = one_peak || !spec.can_overlay() ? data.peak : 0;
  choose_scale(all);
  // Each configuration of one benchmark has the colour of its bars.
  const std::vector<RunRole>& roles = figure.recipe.roles;
  const bool by_config = !roles.empty() && std::ranges::all_of(roles, [&](const RunRole& role) {
    return std::ranges::count(roles, role.series_colour, &RunRole::series_colour) == 1;
  });
  std::vector<Frame::Layer> layers;
  for (const std::size_t index : logs) {
    const FigureSource& source = figure.sources[index];
    const std::size_t look = by_config ? roles[index].series_colour : index;
    layers.push_back(
        {std::move(all[layers.size()]), &source, {source.label, series_colour(look), look, LegendEntry::Mark::Line}});
  }
  return layers;
}

void share_scale(std::vector<Frame::Layer>& layers, PanelFit& fit) {
  const TrackData& first = layers[0].data;
  const TrackSpec& spec = first.spec;
  QString axis = text_of(spec.formula) + '\n' + text_of(first.unit);
  for (const double trait :
       std::initializer_list<double>{double(spec.kind), double(spec.rows), double(spec.scope.kind),
                                     double(spec.cumulative), double(spec.log_scale), double(spec.derivative),
                                     double(first.is_difference), spec.low.value_or(NAN), spec.high.value_or(NAN)})
    axis += ' ' + QString::number(trait);
  const Scale scale = spec.formula.empty() ? first.scale : fit.shared(axis, first.scale);
  for (Frame::Layer& layer : layers) layer.data.scale = scale;
}

QString title_with_unit(const Frame::Layer& layer) {
  const TrackData& data = layer.data;
  const QString title = track_title(data.spec, *layer.source->contents);
  if (data.pipeline) return data.spec.title.empty() ? title + ": " + data.pipeline->caption : title;
  if (data.row_bytes != 0) return title + " (sectors/cycle per " + format_offset(data.row_bytes, data.row_bytes) + ')';
  const char* const dashed = data.unit == "W" ? "; limit dashed" : "; peak dashed";
  const QString unit = scaled_unit(data).second + (data.shows_peak() && data.peak < data.scale.high ? dashed : "");
  return unit.size() != 1 && title.contains(unit, Qt::CaseInsensitive) ? title : title + " (" + unit + ')';
}

QString log_of(const Figure& figure, const Frame::Layer& layer) {
  return layer.source->label + (layer.data.is_difference ? " − " + figure.sources[0].label : "");
}

void add_csv_rows(const Figure& figure, const Frame::Layer& layer, QString& csv) {
  const TrackData& data = layer.data;
  const Contents& contents = *layer.source->contents;
  const QString head = csv_text(log_of(figure, layer)) + ',' + csv_text(track_title(data.spec, contents)) + ',';
  const auto add = [&](const QString& row, log::Range range, double value, const QString& unit) {
    csv += head + csv_text(row) + ',' + QString::number(range.from) + ',' + QString::number(range.to) + ',' +
           csv_number(value) + ',' + csv_text(unit) + '\n';
  };
  const auto& kernels = contents.catalog.kernels;
  for (std::size_t index = 0; data.spec.kind == TrackSpec::Kind::Kernels && index < kernels.size(); ++index) {
    const log::Range range{kernels[index].start_cycle, kernels[index].end.end_cycle};
    if (!range.overlaps(data.axis.range())) continue;
    add(contents.marked_name_of(index), range, kernels[index].has_time() ? double(range.cycles()) : NAN, "cycles");
  }
  for (const log::RangeInfo& call : contents.catalog.ranges) {
    const log::RangeSpan& span = contents.range_spans[call.id];
    if (data.spec.kind != TrackSpec::Kind::Ranges || !span.cycles.overlaps(data.axis.range())) continue;
    add(contents.marked_name_of(call), span.cycles, span.has_untimed ? NAN : double(span.cycles.cycles()), "cycles");
  }
  for (const log::PipelineSpan& span :
       data.pipeline ? std::span{data.pipeline->spans} : std::span<const log::PipelineSpan>{}) {
    const QString whose =
        span.warp == log::none ? QString{" of mbarrier %1"}.arg(span.barrier) : QString{" of warp %1"}.arg(span.warp);
    add(PipelineView::name_of(span) + whose, {span.from, span.to}, double(span.to - span.from), "cycles");
  }
  for (const PlacedBlock& block : data.blocks) {
    const log::Range range{block.record.start_cycle, block.record.end_cycle};
    add(QString{"block %1"}.arg(block.record.block), range, double(range.cycles()), "cycles");
  }
  const log::Track& track = data.track;
  for (std::size_t bin = 0; bin < track.bins.size(); ++bin) {
    if (!data.owns_samples(bin)) continue;
    for (std::size_t row = 0; row < track.rows.size(); ++row) {
      if (data.row_bytes != 0 && std::isnan(track.value(bin, row))) continue;  // Most of a map is blank.
      add(track.rows.size() > 1 || data.row_bytes != 0 ? text_of(track.rows[row].label) : "", track.bins[bin],
          track.value(bin, row), text_of(data.unit));
    }
  }
}

}  // namespace

std::pair<double, QString> scaled_unit(const TrackData& data) {
  const bool histogram = data.spec.share && data.is_heatmap() && !data.track.quantity.total_unit.empty();
  if (data.unit == "share") return {0.01, histogram ? "% of " + text_of(data.track.quantity.total_unit) : "%"};
  if (data.unit == "J / cycle") return {1e-9, "nJ/cycle"};
  if (data.unit == "J" && data.scale.high < 1) return {1e-3, "mJ"};
  if (data.unit != "B/s") return {1, text_of(data.unit).replace(" / ", "/")};
  return data.scale.high >= 1e12 ? std::pair{1e12, QString{"TB/s"}} : std::pair{1e9, QString{"GB/s"}};
}

std::vector<Frame> frames_of(const Figure& figure, const Theme& theme, PanelFit* fit) {
  std::vector<Frame> frames;
  const Recipe& recipe = figure.recipe;
  const bool several = figure.sources.size() > 1;
  for (std::size_t track = 0; track < recipe.arrangement.tracks.size(); ++track) {
    std::vector<Frame::Layer> layers = layers_of(figure, track);
    if (fit != nullptr) share_scale(layers, *fit);
    if (several && layers.size() > 1 && layers[0].data.spec.can_overlay() && !recipe.comparing.side_by_side) {
      Frame& frame = frames.emplace_back(Frame{title_with_unit(layers[0])});
      for (const Frame::Layer& layer : layers) frame.legend.push_back(layer.entry);
      frame.layers = std::move(layers);
      continue;
    }
    // One legend serves all of a track's frames, if their rows are the same in every log.
    const bool alike = !layers[0].data.pipeline &&
                       (layers[0].data.spec.rows == Rows::Categories || layers[0].data.spec.rows == Rows::Single);
    const std::size_t first_frame = frames.size();
    for (Frame::Layer& layer : layers) {
      frames.push_back({(several ? log_of(figure, layer) + ": " : "") + title_with_unit(layer)});
      add_to_legend(frames[alike ? first_frame : frames.size() - 1].legend, layer.data, theme);
      frames.back().layers.push_back(std::move(layer));
    }
  }
  return frames;
}

QStringList time_figure_notes(const Figure& figure) {
  Notes notes;
  for (const FigureSource& source : figure.sources) {
    notes.add(source.mark, source.label);
    notes.add(what_if_note(text_of(log::what_if_of(source.contents->catalog))), source.label);
    if (source.contents->estimated.cycles_in(source.axis.range()) > 0)
      notes.add("Striped bars and tinted stretches are estimated launches, which have no samples");
    for (std::size_t track = 0; track < source.lacks.size(); ++track) {
      const TrackSpec& spec = figure.recipe.arrangement.tracks[track];
      if (source.lacks[track]) notes.add("No " + text_of(spec.formula), source.label);
      // Logs that share a frame have only the first one's title.
      if (figure.sources.size() > 1 && spec.can_overlay())
        notes.add(text_of(quantity_of(*source.contents, spec.formula).value_or(log::Quantity{}).mark), source.label);
    }
  }
  return notes.lines();
}

QString time_figure_csv(const Figure& figure) {
  QString csv = "log,track,row,from_cycle,to_cycle,value,unit\n";
  for (std::size_t track = 0; track < figure.recipe.arrangement.tracks.size(); ++track) {
    for (const Frame::Layer& layer : layers_of(figure, track)) add_csv_rows(figure, layer, csv);
  }
  return csv;
}

}  // namespace warpsight::gui
