#include "engine/sweep/warnings.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

namespace warpsight::sweep {

Words warnings_of(const Workspace& workspace, const Point& point) {
  // The program's own output may stand before it on the line.
  constexpr std::string_view mark = "warpsight: warning: ";
  Words warnings;
  std::ifstream errors{workspace.folder_of(point) / Workspace::errors};
  for (std::string line; std::getline(errors, line);) {
    const std::size_t start = line.find(mark);
    if (start == std::string::npos) continue;
    line.erase(0, start + mark.size());
    const auto is_this = [&](const auto& unused) { return unused.second == line; };
    if (std::ranges::none_of(point.variant->unused_settings, is_this)) warnings.push_back(line);
  }
  return warnings;
}

void WarningList::add(const Point& point, const Words& warnings) {
  for (const std::string& text : std::set(warnings.begin(), warnings.end())) {
    const auto [place, is_new] = places_.try_emplace(text, entries_.size());
    if (is_new) entries_.push_back({text, point.title()});
    ++entries_[place->second].points;
  }
}

Words WarningList::lines() const {
  constexpr std::size_t most_shown = 20;
  Words lines;
  for (const Entry& entry : entries_) {
    if (lines.size() == most_shown) {
      lines.push_back(
          fmt::format("warning: {} more are in the points' {}", entries_.size() - most_shown, Workspace::errors));
      break;
    }
    lines.push_back(fmt::format("warning: {}{}: {}", entry.first_point,
                                entry.points > 1 ? fmt::format(" and {} more", entry.points - 1) : "", entry.text));
  }
  return lines;
}

}  // namespace warpsight::sweep
