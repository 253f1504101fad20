// Picks the single samples that a track must draw although each pixel stands for many.
#include <algorithm>
#include <cmath>

#include "gui/model/track_data.h"

namespace warpsight::gui {
namespace {

constexpr std::size_t neighbours = 8;  ///< On each side.
/// An excess under this share of the highest mean would hardly show.
constexpr float least_visible = 0.1F;

/// A sample is a spike if it exceeds its bin's mean twice as far as the highest samples of three quarters of the bins
/// around exceed theirs. Marking every bin's highest would turn plain noise into a solid colour.
/// With `dips`, the same goes for the lowest samples, whose excess is negative.
void pick_spikes(const SpikeSearch& search, std::size_t bins, bool dips, std::vector<Spike>& spikes) {
  const std::vector<log::Extremes>& extremes = search.extremes.found();
  const std::size_t rows = search.places.size();
  float highest_mean = 0;
  for (const float mean : search.means) highest_mean = std::abs(mean) > highest_mean ? std::abs(mean) : highest_mean;
  std::vector<float> excess(extremes.size());
  for (std::size_t at = 0; at < excess.size(); ++at) {
    const float over = dips ? search.means[at] - extremes[at].low : extremes[at].high - search.means[at];
    excess[at] = over > 0 ? over : 0;
  }
  const float floor = least_visible * highest_mean;
  std::vector<std::uint8_t> rivals(rows);
  for (std::size_t bin = 0; bin < bins; ++bin) {
    const float* own = &excess[bin * rows];
    const std::size_t first = bin - std::min(bin, neighbours), last = std::min(bin + neighbours + 1, bins);
    std::fill(rivals.begin(), rivals.end(), 0);
    for (std::size_t other = first; other < last; ++other) {
      const float* __restrict theirs = &excess[other * rows];
      std::uint8_t* __restrict counts = rivals.data();
      for (std::size_t row = 0; row < rows; ++row) counts[row] += 2 * theirs[row] > own[row] ? 1 : 0;
    }
    for (std::size_t row = 0; row < rows; ++row) {
      // It is a rival of its own.
      if (own[row] > floor && rivals[row] <= 1 + (last - first) / 4) {
        spikes.push_back({bin, search.places[row], dips ? -own[row] : own[row]});
      }
    }
  }
}

}  // namespace

bool find_spikes(log::Reader& reader, TrackData& data, std::uint32_t milliseconds) {
  if (!data.search) return true;
  if (!data.search->extremes.advance(reader, milliseconds)) return false;
  const std::size_t bins = data.track.bins.size();
  if (data.is_difference || data.spec.is_derived()) {
    // The track's own value in that sample is not known, so it is only marked. A dip moves these as a rise does.
    for (const bool dips : {false, true}) {
      if (!data.search->places.empty()) pick_spikes(*data.search, bins, dips, data.marks);
    }
  } else if (data.spec.rows == Rows::Single) {
    data.track.band = data.search->extremes.found();
  } else if (!data.search->places.empty()) {
    pick_spikes(*data.search, bins, false, data.spikes);
  }
  data.search.reset();
  return true;
}

}  // namespace warpsight::gui
