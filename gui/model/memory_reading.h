#pragma once

#include "gui/model/track_spec.h"

namespace warpsight::gui {

/// The memory chart's figures over some cycles. The log says what parts and links there are. A figure that it cannot
/// give is NaN.
struct MemoryReading {
  struct Part : log::MemoryPart {
    std::vector<double> values;  ///< Of its figures.
  };
  struct Link : log::MemoryLink {
    double moved = NAN, bytes_per_second = NAN, peak_bytes_per_second = NAN;

    double share() const { return log::quotient(bytes_per_second, peak_bytes_per_second); }
    /// "L2 to Crossbar: reads".
    QString title() const;
  };

  /// The link that comes nearest to its peak; null if nothing moved.
  const Link* busiest() const;
  QString csv() const;

  std::vector<Part> parts;
  std::vector<Link> links;
  log::Range range;  ///< What the samples span.
  QString mark;      ///< See log::Work::mark.
};

/// Rates are over the time in which kernels ran, but for those of copies. These throw InputError if the log describes
/// no chart.
MemoryReading read_memory(log::Reader& reader, log::Range range);
/// In the one sample that holds this cycle.
MemoryReading read_memory_at(log::Reader& reader, std::uint64_t cycle);

/// A track of the link's bytes in each second.
TrackSpec link_track(const MemoryReading::Link& link);
/// Gives the formula of such a track its unit, peak and description.
void describe_if_link(const log::Catalog& catalog, const std::string& formula, log::Quantity& quantity);

}  // namespace warpsight::gui
