#pragma once

#include <QString>
#include <vector>

#include "gui/model/scale.h"
#include "gui/model/track_spec.h"

namespace warpsight::gui {

/// A single sample that stands out from its row, though the mean of its bin would not show it.
struct Spike {
  std::size_t bin = 0, row = 0;
  float excess = 0;  ///< Over that mean.
};

/// What it takes to go on looking for a track's extremes.
struct SpikeSearch {
  log::ExtremesSearch extremes;
  std::vector<float> means;         ///< The values as the log gave them, before rows were grouped or sorted,
  std::vector<std::size_t> places;  ///< and the row that each of those went to.
};

/// One block of an SM's track, in the first slot that was free when it started.
struct PlacedBlock {
  log::BlockRecord record;
  std::uint32_t slot = 0;
};

struct PipelineView;

/// A track's values for one axis, reduced to pixels and ready to paint.
struct TrackData {
  TrackSpec spec;
  TimeAxis axis;
  log::Edges edges;
  log::Track track;
  std::string unit;
  Scale scale;
  double peak = 0;          ///< The hardware's limit, or 0.
  bool state_rows = false;  ///< Its rows are `state_groups`.
  bool is_difference = false;
  std::vector<Spike> spikes;          ///< For several rows. A single one has the track's band.
  std::optional<SpikeSearch> search;  ///< Until `find_spikes` has finished.
  std::vector<Spike> marks;           ///< Spikes in the rates that a derived track or a difference came from.
  std::vector<PlacedBlock> blocks;
  std::uint32_t block_slots = 0;
  std::uint64_t first_offset = 0, row_bytes = 0;  ///< Of an address map's rows.
  std::shared_ptr<const PipelineView> pipeline;

  /// `log::none` outside the axis.
  std::size_t bin_at(double cycle) const;
  /// Bins narrower than a sample repeat it. This picks one of them, as `stats --range` would count it.
  bool owns_samples(std::size_t bin) const;
  /// Histograms and offsets grow upwards, and other heatmaps read downwards.
  bool rows_upwards() const { return spec.rows == Rows::Categories || spec.kind == TrackSpec::Kind::Addresses; }
  bool is_heatmap() const;
  bool shows_peak() const { return peak > 0 && peak <= scale.high && unit != "share"; }
  /// How far a stack reaches from 0: upwards with its positive values, or with a `sign` of -1 downwards.
  double stack_end(std::size_t bin, double sign = 1) const;
  /// The value that a spike reaches, on top of the whole stack if this is one.
  double top_of(const Spike& spike) const;
};

/// With no scale yet. Throws InputError, in words for the user, if the log cannot give it.
TrackData read_track_data(log::Reader& reader, const TrackSpec& spec, const TimeAxis& axis, int pixels);

/// The warps of one SM at each line, from the instructions that `--detail` recorded. `data` has its spec and edges.
void read_sm_lines(log::Reader& reader, TrackData& data);

/// Looks on for about this long, and returns whether the band or the spikes are complete.
bool find_spikes(log::Reader& reader, TrackData& data, std::uint32_t milliseconds);

/// One scale that holds them all.
void choose_scale(std::span<TrackData> tracks);

/// Turns a heatmap into its difference from what the baseline has at the same place, where both are running. Throws
/// InputError if their rows differ.
void subtract(TrackData& data, const TrackData& baseline);

/// A row for each run of samples, and a column for each of the track's rows.
QString track_csv(const TrackData& data, const QString& title);

}  // namespace warpsight::gui
