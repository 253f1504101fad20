#pragma once

#include <QString>
#include <string>
#include <utility>
#include <vector>

// Which part of a sweep a figure shows, in what order, and under what names.

namespace warpsight::gui {

struct NamedList {
  std::string name;
  std::vector<std::string> members;

  bool operator==(const NamedList&) const = default;
};

using Renames = std::vector<std::pair<std::string, std::string>>;

/// It names benchmarks and configurations as the sweep does, whatever they are renamed to.
struct Selection {
  std::vector<std::string> benchmarks, configs;  ///< In order; empty for all.
  std::string baseline;
  std::vector<NamedList> where;  ///< Settings, and the values that each may have.
  std::vector<NamedList> suites;
  Renames renames;
  Renames common_renames;  ///< From a recipe's base, which may serve other sweeps too, so they need not all apply.

  bool operator==(const Selection&) const = default;
};

/// One of the things that a sweep's label is made of: "l2.size=25 MiB", or a configuration's name under the key
/// "config".
struct LabelPart {
  QString key, value;
  QString renamed, key_name;  ///< New names for all of it, or for its key; empty if there are none.

  QString text() const { return key == "config" ? value : key + '=' + value; }
  QString shown() const { return !renamed.isEmpty() ? renamed : key_name.isEmpty() ? text() : key_name + '=' + value; }
  bool operator==(const LabelPart&) const = default;
};

/// Where a log of a sweep stands in a figure.
struct RunRole {
  QString benchmark, config;     ///< As the sweep calls them. Runs that differ only in their seed share both.
  QString group, series, suite;  ///< As the figure does.
  QString baseline;              ///< The `config` that it is compared with.
  std::vector<LabelPart> parts;
  /// Among all of the sweep's, if there are few, so that each keeps its colour from one figure to the next.
  std::size_t group_colour = 0, series_colour = 0;
  bool shown = true;  ///< False for a baseline that was not chosen.
  QString place;      ///< Of the log, from the sweep's folder on.

  bool operator==(const RunRole&) const = default;
};

}  // namespace warpsight::gui
