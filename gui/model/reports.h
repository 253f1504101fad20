#pragma once

#include <QString>
#include <map>

#include "logformat/analysis/findings.h"

// What the checks have reported, as the views show it.

namespace warpsight::gui {

/// In the shape of a finding, whose range runs from the start of its launch to its moment.
log::Finding report_as_finding(const log::Catalog& catalog, const log::Message& report);

/// For each line of `file` that has a part in any report: those reports, in words.
std::map<std::uint32_t, QString> reports_by_line(const log::Catalog& catalog, const std::string& file);

}  // namespace warpsight::gui
