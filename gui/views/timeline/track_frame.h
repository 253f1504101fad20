#pragma once

#include <QFont>
#include <QImage>

#include "gui/model/model.h"
#include "gui/model/track_data.h"
#include "gui/render/shapes.h"

// What the worker makes for one track of the timeline.
namespace warpsight::gui {

/// All that a track's picture depends on.
struct FrameRequest {
  struct Log {
    ShownLog shown;
    TimeAxis axis;

    bool operator==(const Log& other) const { return shown.contents == other.shown.contents && axis == other.axis; }
  };

  TrackSpec spec;
  std::vector<Log> logs;  ///< The view's own is the last.
  bool split = false;     ///< A strip for each log, one above another.
  QSize size;             ///< In the screen's own pixels, `ratio` to one of the layout's.
  double ratio = 1;
  QFont font;
  const Theme* theme = nullptr;

  bool operator==(const FrameRequest&) const = default;
};

/// Whether a track shows the logs that its own is compared with, and whether each has a strip.
bool shows_others(const TrackSpec& spec, const Model& model);
bool splits(const TrackSpec& spec, const Model& model);

struct TrackFrame {
  FrameRequest request;
  /// For each of the request's logs. One that lacks the metric has no rows. A difference has only the last.
  std::vector<TrackData> layers;
  QImage image;
  std::vector<LegendEntry> legend;
  bool searching = false;  ///< For spikes, which the image still lacks.

  const TrackData& own() const { return layers.back(); }
  bool overlaid() const { return layers.size() > 1 && !request.split; }
  std::size_t strips() const { return request.split ? layers.size() : 1; }
};

/// The `index`th of `count` strips, from the top.
QRect strip_of(const QRect& plot, std::size_t index, std::size_t count, double ratio = 1);

/// These run on the worker. Throws InputError if the view's own log cannot give the track.
TrackFrame read_frame(const FrameRequest& request);
/// Searches for about this long, and paints the frame again once it is done.
void search_on(TrackFrame& frame, std::uint32_t milliseconds);

}  // namespace warpsight::gui
