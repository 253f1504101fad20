#pragma once

#include <QStringList>
#include <vector>

#include "logformat/reader.h"

namespace warpsight::gui {

/// What an output records of each log behind it. It has no path, host or time: a paper may be under blind review, and
/// running a simulation again should not change a figure's bytes.
struct LogOrigin {
  QString name;
  QString results;  ///< A hash of its configuration and totals.
  QString gpu, build;
  QStringList plugins;  ///< Each with its hash.
  bool unvalidated = false;
};

LogOrigin origin_of(log::Reader& reader, const std::string& path);

/// The logs, under the build, plug-ins and GPU of each. A log that is given twice is listed once.
QStringList origin_lines(const std::vector<LogOrigin>& origins);

}  // namespace warpsight::gui
