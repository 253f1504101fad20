#pragma once

#include <QString>
#include <memory>
#include <vector>

#include "gui/model/metric_name.h"
#include "gui/model/time_axis.h"
#include "logformat/analysis/ranges.h"
#include "logformat/analysis/stretches.h"
#include "logformat/schema/catalog.h"
#include "logformat/schema/layout.h"

namespace warpsight::log {
class Reader;
struct KernelSide;
}  // namespace warpsight::log

namespace warpsight::gui {

struct Bar {
  enum class Of : std::uint8_t { Launch, Copy, NamedRange };

  log::Range range;
  Of of = Of::Launch;
  std::uint32_t index = 0;  ///< Into the catalog's kernels, copies or ranges.
};

/// One row of the Kernels track. Its bars are in order and do not overlap, unless it is the last lane of a log that
/// needs more lanes than are shown.
struct Lane {
  QString label;
  std::vector<Bar> bars;
};

/// What a log held at one moment, and what can be worked out from that without reading its samples. Threads share it,
/// so it never changes.
struct Contents {
  explicit Contents(const log::Reader& reader);

  /// These take an index into the catalog's kernels. Launches with one name share a colour.
  const QString& name_of(std::size_t kernel) const { return names[colours[kernel]]; }
  /// "gemm (untimed)".
  QString marked_name_of(std::size_t kernel) const;
  QString marked_name_of(const log::RangeInfo& call) const;
  std::size_t index_of(const log::LaunchRecord& kernel) const { return std::size_t(&kernel - catalog.kernels.data()); }

  /// "H100, 132 SMs".
  QString chip_name() const;
  /// These return null if the log lacks the counter. The second is for names that come from a user or a file.
  const log::MetricInfo* counter(CounterName name) const { return find_counter(name); }
  const log::MetricInfo* find_counter(std::string_view name) const;
  bool has(MetricName metric) const { return layout.find_signal(metric) != log::none; }

  log::Catalog catalog;
  log::Layout layout;
  std::shared_ptr<const Folds> folds;
  log::Stretches estimated;
  std::vector<QString> names;          ///< The kernels' distinct short names.
  std::vector<std::uint32_t> colours;  ///< By kernel: an index into `names`.
  std::vector<Lane> lanes;
  std::vector<log::RangeSpan> range_spans;
  std::vector<std::uint32_t> range_colours;  ///< Calls of one name share one.
  std::vector<Lane> range_lanes;  ///< One for each depth. Work in several streams can make their bars overlap.
};

/// The kernels' short names. Instances of one template share a name, so the later ones get a number.
std::vector<QString> distinct_names(const std::vector<log::KernelSide>& kernels);

/// Every setting of the run, as keys such as "l2.size" with their values.
std::vector<std::pair<QString, QString>> settings_of(const log::Catalog& catalog);

/// The source file and line of a launch's instruction. The file is empty if the log does not say.
std::pair<std::string, std::uint32_t> source_of(const Contents& contents, std::uint32_t kernel, std::uint32_t index);

/// The cycle halfway between the launch's first block and its end.
double middle_of_work(const log::LaunchRecord& kernel);
/// From the first launch to the end of the last, or the whole log if it has none.
log::Range launches_span(const log::Catalog& catalog);

/// "Copy to device".
QString copy_name(const log::CopyInfo& copy);

}  // namespace warpsight::gui
