#include "gui/model/reports.h"

#include <set>

#include "gui/model/format.h"
#include "logformat/tables.h"
#include "support/text.h"

namespace warpsight::gui {
namespace {

std::string coordinates_text(const std::vector<std::uint32_t>& position) {
  std::vector<std::string> parts;
  for (const std::uint32_t part : position) parts.push_back(std::to_string(part));
  while (parts.size() > 1 && parts.back() == "0") parts.pop_back();
  return join(parts, ",");
}

std::string report_details(const log::Catalog& catalog, const log::Message& report) {
  std::string text;
  for (const log::ReportedAccess& access : report.accesses) {
    text += "\u2022 " + (access.file.empty() ? "" : log::line_label(access.file, access.line) + ": ") + access.what;
    if (const log::LaunchRecord* launch = catalog.kernel(access.kernel)) {
      text += ", by thread " + coordinates_text(access.thread) + " of block " + coordinates_text(access.block) +
              " in " + launch->short_name();
    }
    text += '\n';
  }
  if (report.count > 1) text += "It happened " + format_count(report.count) + " times. ";
  return text + "To mend it, " + report.remedy + '.';
}

}  // namespace

log::Finding report_as_finding(const log::Catalog& catalog, const log::Message& report) {
  const log::LaunchRecord* launch = catalog.kernel(report.kernel);
  log::Finding finding{
      .title = "Mistake: " + report.title, .text = report_details(catalog, report), .file = report.file};
  finding.line = report.line;
  finding.share = 0.5;  // Below a fault, and above any warning.
  finding.range = {launch != nullptr ? std::min(launch->start_cycle, report.cycle) : 0, report.cycle + 1};
  return finding;
}

std::map<std::uint32_t, QString> reports_by_line(const log::Catalog& catalog, const std::string& file) {
  std::map<std::uint32_t, QString> tips;
  for (const log::Message& report : catalog.messages) {
    std::set<std::uint32_t> lines;
    for (const log::ReportedAccess& access : report.accesses) {
      if (access.file == file && access.line != 0) lines.insert(access.line);
    }
    for (const std::uint32_t line : lines) {
      const log::Finding finding = report_as_finding(catalog, report);
      tips[line] += (tips[line].isEmpty() ? "" : "\n\n") + text_of(finding.title + '\n' + finding.text);
    }
  }
  return tips;
}

}  // namespace warpsight::gui
