#include "engine/cli/run/checks.h"

#include <fmt/core.h>

#include <filesystem>

#include "engine/capture/contents.h"
#include "engine/trace/command_list.h"
#include "logformat/analysis/text.h"
#include "support/error.h"
#include "support/text.h"

namespace warpsight::cli {

check::Options check_options(const RunArguments& given) {
  check::Options options = check::parse_options(given.checks, given.suppression_files);
  const std::string& target = given.words.front();
  if (options.thorough && trace::is_trace(target) && !capture::is_capture(target))
    throw InputError("--check cannot go with a trace, which holds neither the values nor the synchronization");
  if (options.spans_blocks() && given.estimate) {
    throw InputError(
        "--estimate runs launches on trial, so it can go only with the default checks or --check bounds; use "
        "--functional to check a long run");
  }
  return options;
}

std::string checks_summary(const check::Checker& checker) {
  constexpr std::size_t most_listed = 5;
  const check::Reports& reports = checker.reports();
  const std::size_t count = reports.all().size() + reports.left_out();
  const std::string suppressed =
      reports.suppressed() == 0 ? "" : fmt::format(" ({} suppressed)", format_count(reports.suppressed()));
  if (count == 0) return checker.options().thorough ? "warpsight: the checks found no mistake" + suppressed + '\n' : "";
  std::string text = fmt::format("warpsight: the checks found {} mistake{}{}, so the program may be wrong on a GPU:\n",
                                 format_count(count), count == 1 ? "" : "s", suppressed);
  for (const log::Message& report : std::span{reports.all()}.first(std::min(count, most_listed))) {
    const std::string place = Location{std::filesystem::path{report.file}.filename(), report.line}.text();
    text +=
        "  " + log::printable(fmt::format("{}{}{} [{}]", place, place.empty() ? "" : ": ", report.title, report.check));
    text += report.count == 1 ? "\n" : fmt::format(", {} times\n", format_count(report.count));
  }
  if (count > most_listed)
    text += fmt::format("  and {} more, which `warpsight stats` lists\n", format_count(count - most_listed));
  return text;
}

}  // namespace warpsight::cli
