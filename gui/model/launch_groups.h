#pragma once

#include <array>

#include "gui/model/contents.h"
#include "logformat/tables.h"

// Many launches as a few groups, each with the spread of its members' times.

namespace warpsight::gui {

enum class Grouping : std::uint8_t { Kernel, Operator, Range };
inline constexpr std::array grouping_names{"kernel", "operator", "range"};

struct LaunchGroup {
  /// A launch, or one call of an operator or a range.
  struct Member {
    log::Range range;
    double cycles = 0;   ///< Of its launches, added up.
    bool whole = true;   ///< All of it was timed, and lies in the range that was asked for.
    double usual = NAN;  ///< The median of the members like it: with its grid, or its inputs.
    bool outlier = false;
    std::size_t first_row = 0;
  };

  /// The outlier that lost the most cycles, or else the longest member.
  const Member& most_notable() const;

  QString name, mark, limited_by;
  std::size_t colour = 0;
  std::vector<Member> members;
  std::vector<std::size_t> rows;  ///< Of its launches.
  double cycles = 0;              ///< With the estimated members'. NaN if all are untimed.
  double slowness = 1;            ///< The mean over those: see log::ClockChange.
  double share = 0;               ///< Of all launches' cycles.
  /// Of the whole members: the least, the quartiles and the most. NaN if there is none.
  std::array<double, 5> spread{NAN, NAN, NAN, NAN, NAN};
  std::size_t outliers = 0;
  double ipc = NAN, compute_share = NAN, tensor_share = NAN, memory_share = NAN;  ///< Means over its time.
};

/// The costliest first. A launch is in the group of each range around it, so nested ranges' shares overlap.
std::vector<LaunchGroup> group_launches(const Contents& contents, const std::vector<log::KernelRow>& rows,
                                        Grouping grouping);
/// The least and the most cycles of any whole member.
std::pair<double, double> extent_of(std::span<const LaunchGroup> groups);

/// What keeps more of its blocks off an SM: a resource, or "grid" if it has too few blocks to need that.
QString limited_by(const log::LaunchRecord& kernel, const log::ChipInfo& chip);

}  // namespace warpsight::gui
