#pragma once

#include <QString>
#include <memory>
#include <vector>

#include "gui/model/time_axis.h"
#include "logformat/schema/catalog.h"
#include "logformat/schema/layout.h"

namespace warpsight::log {
class Reader;
struct KernelSide;
}  // namespace warpsight::log

namespace warpsight::gui {

/// A launch or a copy.
struct Bar {
  log::Range range;
  bool copy = false;
  std::uint32_t index = 0;  ///< Into the catalog's kernels or copies.
};

/// Bars in order, which overlap only in the last lane of a log that needs too many.
struct Lane {
  QString label;
  std::vector<Bar> bars;
};

/// What a log held at one moment, and what follows from it with no query. Threads share it, so it never changes.
struct Contents {
  explicit Contents(const log::Reader& reader);

  /// These take an index into the catalog's kernels. Launches with one name share a colour.
  const QString& name_of(std::size_t kernel) const { return names[colours[kernel]]; }
  /// "gemm (untimed)".
  QString marked_name_of(std::size_t kernel) const;
  std::size_t index_of(const log::LaunchRecord& kernel) const { return std::size_t(&kernel - catalog.kernels.data()); }

  /// "H100, 132 SMs".
  QString chip_name() const;
  /// Null if there is none.
  const log::MetricInfo* counter(std::string_view name) const;
  bool has(std::string_view metric) const { return layout.find_signal(metric) != log::none; }

  log::Catalog catalog;
  log::Layout layout;
  std::shared_ptr<const Folds> folds;
  std::vector<QString> names;          ///< The kernels' distinct short names.
  std::vector<std::uint32_t> colours;  ///< By kernel: an index into `names`.
  std::vector<Lane> lanes;
};

/// Their short names, numbered where instances of one template have the same.
std::vector<QString> distinct_names(const std::vector<log::KernelSide>& kernels);

/// The resolved configuration, as keys such as "l2.size" with their values.
std::vector<std::pair<QString, QString>> settings_of(const log::Catalog& catalog);

/// Halfway from its first block to its end.
double middle_of_work(const log::LaunchRecord& kernel);
/// From the first launch to the end of the last, or the whole log if it has none.
log::Range launches_span(const log::Catalog& catalog);

/// "Copy to device".
QString copy_name(const log::CopyInfo& copy);

}  // namespace warpsight::gui
