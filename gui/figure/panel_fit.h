#pragma once

#include <QMarginsF>
#include <map>

#include "gui/model/scale.h"
#include "gui/render/shapes.h"

namespace warpsight::gui {

/// How a panel comes to agree with its neighbours. The figure paints each one on trial, reads what it found, and then
/// tells it what to keep to. A painter that ignores this still makes a panel, with its own legend and axes.
struct PanelFit {
  struct Given {
    bool on_trial = false;  ///< Only its size and `found` are wanted.
    std::map<QString, Scale> scales;
    bool hide_up_title = false, hide_up_ticks = false, hide_across = false, hide_colour_bar = false;
    QMarginsF margins;  ///< The least room around its plot.
  } given;

  struct Found {
    std::vector<LegendEntry> legend;  ///< The figure draws it.
    std::map<QString, Scale> scales;  ///< What it needs by itself, under a name for what each one measures.
    /// These are equal in panels that have the same axis. They are empty for an axis that cannot be shared.
    QString up_axis, across_axis, colour_axis;
    QString up_title;
    QMarginsF margins;
    double plot_height = 0;  ///< 0 unless it is one plot, which can be as tall as those beside it.
  } found;

  /// The scale to use in place of the panel's own.
  Scale shared(const QString& axis, const Scale& own) {
    found.scales[axis] = own;
    return given.scales.contains(axis) ? given.scales[axis] : own;
  }
};

inline bool is_on_trial(const PanelFit* fit) { return fit != nullptr && fit->given.on_trial; }

}  // namespace warpsight::gui
