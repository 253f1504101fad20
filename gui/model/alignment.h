#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "gui/model/time_axis.h"

namespace warpsight::gui {

/// What starts together in logs that are compared: all matching launches, the first launches, or cycle 0.
enum class Align : std::uint8_t { Kernel, Launch, Cycle };

/// In the order of Align.
const std::vector<std::string>& align_names();
/// Throws InputError.
Align parse_align(const std::string& name);

/// How several logs are shown together.
struct Comparing {
  Align align = Align::Kernel;
  bool side_by_side = false;  ///< Lines too get a plot for each log.
  /// A kernel of the baseline and one of another log, which match though their names differ.
  std::vector<std::pair<std::string, std::string>> pairs;

  bool operator==(const Comparing&) const = default;
};

/// Gives each log folds that put its matching moments at the same positions as the others'. Where one is quicker it
/// pauses, so nothing of the slower is lost. The first is the baseline. Kernels are paired as `diff` pairs them, and
/// their nth launches match. Only logs that are aligned by kernel can `fold` their idle stretches.
std::vector<std::shared_ptr<const Folds>> align_logs(const std::vector<const log::Catalog*>& logs,
                                                     const Comparing& comparing, bool fold);

}  // namespace warpsight::gui
