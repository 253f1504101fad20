// Brings tracks to one scale, and takes one from another.
#include <algorithm>
#include <cmath>
#include <map>

#include "gui/model/track_data.h"

namespace warpsight::gui {
namespace {

double round_ceiling(double value) {
  const double step = round_step(value / 8);
  return std::ceil(value / step - 1e-6) * step;
}

struct Reach {
  log::Extremes all, positive;

  void see(float value) {
    if (!std::isfinite(value)) return;
    all.add({value, value});
    if (value > 0) positive.add({value, value});
  }

  void see(const TrackData& data) {
    for (const float value : data.track.values) see(value);
    for (const log::Extremes band : data.track.band) see(band.high);
    for (const Spike& spike : data.spikes) see(float(data.top_of(spike)));
    if (data.spec.kind != TrackSpec::Kind::Stack) return;
    for (std::size_t bin = 0; bin < data.track.bins.size(); ++bin) {
      for (const double sign : {1, -1}) see(float(data.stack_end(bin, sign)));
    }
  }
};

Scale scale_for(Reach reach, const TrackData& data) {
  log::Extremes& seen = reach.all;
  if (data.is_difference) {
    const float furthest = std::max({seen.high, -seen.low, 1e-6F});
    seen = {-furthest, furthest};
  }
  Scale scale{.log = data.spec.log_scale && reach.positive.high > 0};
  if (scale.log) {
    scale.high = std::pow(10, std::ceil(std::log10(reach.positive.high) - 1e-6));
    // An address map's least values are slivers of samples at a pixel's edge.
    const double widest = data.spec.kind == TrackSpec::Kind::Addresses ? 1e3 : 1e6;
    scale.low =
        std::clamp(std::pow(10, std::floor(std::log10(reach.positive.low))), scale.high / widest, scale.high / 10);
  } else {
    scale.low = seen.low < 0 ? -round_ceiling(-seen.low) : 0;
    scale.high = seen.high > 0 ? round_ceiling(seen.high) : seen.low < 0 ? 0 : 1;
    if (data.spec.share && data.spec.derivative == 0 && data.spec.kind == TrackSpec::Kind::Stack) scale.high = 1;
    const bool near_peak = seen.high > 0.5 * data.peak && seen.high <= 1.0001 * data.peak;
    if (near_peak || (data.peak > 0 && !(seen.high > 0))) scale.high = data.peak;
  }
  if (data.spec.low && (!scale.log || *data.spec.low > 0)) scale.low = *data.spec.low;
  if (data.spec.high) scale.high = *data.spec.high;
  if (!(scale.high > scale.low)) scale.high = scale.log ? scale.low * 10 : scale.low + std::abs(scale.low) + 1;
  return scale;
}

/// The bin at this place of the plot, or `none` where the log pauses or has ended.
std::size_t running_bin(const TrackData& data, double fraction) {
  const double cycle = data.axis.cycle_at(fraction);
  const std::size_t bin = data.bin_at(cycle);
  return bin >= data.track.bins.size() || data.axis.pauses_at(cycle) ? log::none : bin;
}

}  // namespace

void choose_scale(std::span<TrackData> tracks) {
  Reach reach;
  for (const TrackData& data : tracks) reach.see(data);
  const Scale scale = scale_for(reach, tracks.back());
  for (TrackData& data : tracks) data.scale = scale;
}

void subtract(TrackData& data, const TrackData& baseline) {
  log::Track& track = data.track;
  std::map<std::string_view, std::size_t> by_label;
  for (const log::TrackRow& row : baseline.track.rows) by_label.emplace(row.label, &row - baseline.track.rows.data());
  std::vector<std::size_t> partners;
  for (const log::TrackRow& row : track.rows) {
    if (by_label.contains(row.label)) partners.push_back(by_label[row.label]);
  }
  if (partners.size() != track.rows.size() || partners.size() != baseline.track.rows.size()) {
    throw InputError("the baseline has other rows than this log, so one cannot be taken from the other");
  }
  for (std::size_t bin = 0; bin < track.bins.size(); ++bin) {
    const double left = data.axis.fraction(double(data.edges[bin]));
    const double right = data.axis.end_fraction(double(data.edges[bin + 1]));
    const std::size_t other = running_bin(baseline, (std::max(left, 0.0) + std::min(right, 1.0)) / 2);
    for (std::size_t row = 0; row < partners.size(); ++row) {
      track.values[bin * partners.size() + row] -=
          other == log::none ? NAN : baseline.track.value(other, partners[row]);
    }
  }
  track.band.clear();
  data.is_difference = true;
  data.spec.colours = ColourMap::Diverging;
  data.spec.log_scale = false;
}

}  // namespace warpsight::gui
