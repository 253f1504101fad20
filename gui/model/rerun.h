#pragma once

#include <QStringList>
#include <optional>

#include "logformat/schema/catalog.h"
#include "logformat/schema/queries.h"

namespace warpsight::gui {

/// As it would be typed in a shell. Only for showing: no shell ever runs it.
QString quote_command(const QStringList& words);

/// How to get some cycles of a log in detail. Both commands are the words after `run`, less the log and any pauses.
/// They name a program and plug-ins, so run them only after the user has seen them and agreed.
struct DetailPlan {
  QString capture;        ///< A folder for the launches in those cycles; empty if the run is repeated from its start.
  QStringList capturing;  ///< Makes that capture, timing nothing.
  QStringList arguments;
  log::Range range;  ///< Where the cycles will lie in the new log.
};

/// A capture's name begins with `stem`. Nothing if the log was not made by `run`.
std::optional<DetailPlan> plan_detail(const log::Catalog& catalog, log::Range range, const QString& stem);

}  // namespace warpsight::gui
