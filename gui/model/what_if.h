#pragma once

#include "gui/model/proofs.h"

namespace warpsight::gui {

/// A line that a what-if can be about.
struct LineChoice {
  log::Ideal::Place place;
  QString code;
  double share = 0;  ///< Of all warps' time.
  /// For a line of Python: the timed launches that it made, all of whose code is meant.
  std::vector<std::uint32_t> launches;
};

/// `marked` if anything ran there, and then the lines that take longest.
std::vector<LineChoice> read_line_choices(log::Reader& reader, log::Range range, const log::Ideal::Place& marked);

/// Only a line of Python can have a kind that is for whole launches.
Inquiry inquiry_about(const LineChoice& line, log::Ideal::Kind kind, log::Range range);
Inquiry inquiry_about(const QString& setting, const QString& value, log::Range range);

}  // namespace warpsight::gui
