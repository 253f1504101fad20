#pragma once

#include <QString>
#include <vector>

#include "gui/model/track_spec.h"

namespace warpsight::gui {

/// Maps values to the height of a plot or to a colour map.
struct Scale {
  double low = 0, high = 1;
  bool log = false;

  /// From 0 to 1, clamped.
  double fraction(double value) const;
  double value_at(double fraction) const;
  /// Round values within the scale, at most `most` of them.
  std::vector<double> ticks(int most) const;
};

/// One block of an SM's track, in the first slot that was free when it started.
struct PlacedBlock {
  log::BlockRecord record;
  std::uint32_t slot = 0;
};

/// A track's values for one axis, reduced to pixels and ready to paint.
struct TrackData {
  TrackSpec spec;
  TimeAxis axis;
  log::Edges edges;
  log::Track track;
  std::string unit;
  Scale scale;
  double peak = 0;              ///< The hardware's limit, if it is on this scale.
  bool state_rows = false;      ///< Its rows are `state_groups`.
  std::vector<float> baseline;  ///< By bin, for a single line that is compared with another log's.
  bool is_difference = false;
  std::vector<PlacedBlock> blocks;
  std::uint32_t block_slots = 0;

  /// `log::none` outside the axis.
  std::size_t bin_at(double cycle) const;
  /// Bins narrower than a sample repeat it. This picks one of them, as `stats --range` would count it.
  bool owns_samples(std::size_t bin) const;
  /// Histograms grow upwards, and other heatmaps read downwards.
  bool rows_upwards() const { return spec.rows == Rows::Categories; }
  bool is_heatmap() const;
};

/// Throws InputError, in words for the user, if the log cannot give it.
TrackData read_track_data(log::Reader& reader, const TrackSpec& spec, const TimeAxis& axis, int pixels,
                          log::Reader* baseline = nullptr);

/// A row for each run of samples, and a column for each of the track's rows.
QString track_csv(const TrackData& data, const QString& title);

}  // namespace warpsight::gui
