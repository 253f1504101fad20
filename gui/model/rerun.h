#pragma once

#include <QStringList>
#include <optional>

#include "logformat/schema/catalog.h"
#include "logformat/schema/queries.h"

namespace warpsight::gui {

/// As it would be typed in a shell. Only for showing: no shell ever runs it.
QString quote_command(const QStringList& words);

/// The words after `run` that repeat a log's run with `range` recorded in detail, less its choice of log and its
/// pauses. Nothing if the log was not made by `run`. They name a program and plug-ins, so run them only after the user
/// has seen them and agreed.
std::optional<QStringList> detail_arguments(const log::HostInfo& host, log::Range range);

}  // namespace warpsight::gui
