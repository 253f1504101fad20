#pragma once

#include "gui/figure/figure.h"
#include "gui/figure/panel_fit.h"
#include "gui/render/shapes.h"

// What a figure over time holds, before it is laid out.
namespace warpsight::gui {

/// Lines of several logs share a frame, unless they are side by side; other tracks get one for each log, on one scale.
struct Frame {
  struct Layer {
    TrackData data;
    const FigureSource* source = nullptr;
    LegendEntry entry;  ///< For a frame of several.
  };

  QString title;
  std::vector<Layer> layers;
  std::vector<LegendEntry> legend;

  const TrackData& data() const { return layers[0].data; }
  const Contents& contents() const { return *layers[0].source->contents; }
  bool is_lanes() const { return data().spec.has_lanes(); }
  const std::vector<Lane>& lanes() const { return data().spec.lanes_in(contents()); }
};

/// They refer to `figure`. Throws InputError.
std::vector<Frame> frames_of(const Figure& figure, const Theme& theme, PanelFit* fit = nullptr);

/// Rates of bytes are labelled in the multiple that suits the scale, which is then named once, in the title.
std::pair<double, QString> scaled_unit(const TrackData& data);

QStringList time_figure_notes(const Figure& figure);

/// A row for each value: log, track, row, from_cycle, to_cycle, value and unit.
QString time_figure_csv(const Figure& figure);

}  // namespace warpsight::gui
