#pragma once

#include <QStringList>

#include "gui/model/track_spec.h"

namespace warpsight::gui {

/// Something that can be added to the timeline.
struct MetricEntry {
  QString group, title;
  QString definition;
  TrackSpec track;
  std::optional<std::size_t> own;  ///< Its place among the user's formulas.

  /// Whether each word of `search` is in its title, name or definition.
  bool matches(const QString& search) const;
};

/// All that a formula may name, but for categories.
QStringList metric_names(const Contents& contents);

/// By group. A metric that the viewer has never heard of is grouped by the first part of its name.
std::vector<MetricEntry> list_metrics(const Contents& contents, const std::vector<NamedFormula>& formulas);

}  // namespace warpsight::gui
