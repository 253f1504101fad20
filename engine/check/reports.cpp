#include "engine/check/reports.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "logformat/analysis/kernel_name.h"

namespace warpsight::check {
namespace {

bool is_like(const std::string& pattern, const std::string& text) {
  return fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

bool matches(const std::string& pattern, const exec::Report& report) {
  constexpr std::string_view kernel = "kernel:", buffer = "buffer:";
  if (pattern.starts_with(buffer)) return is_like(pattern.substr(buffer.size()), report.buffer);
  return std::ranges::any_of(report.culprits, [&](const exec::Culprit& culprit) {
    if (culprit.kernel.empty()) return false;
    if (pattern.starts_with(kernel))
      return is_like(pattern.substr(kernel.size()), log::short_kernel_name(culprit.kernel)) ||
             is_like(pattern.substr(kernel.size()), culprit.kernel);
    return std::ranges::any_of(std::array{culprit.line.file, culprit.line.text()}, [&](const std::string& place) {
      return is_like(pattern, place) || is_like("*/" + pattern, place);
    });
  });
}

bool is_suppressed(const exec::Report& report, std::span<const Suppression> suppressions) {
  return std::ranges::any_of(suppressions, [&](const Suppression& suppression) {
    return (suppression.check == "all" || suppression.check == report.key.check) &&
           std::ranges::all_of(suppression.patterns,
                               [&](const std::string& pattern) { return matches(pattern, report); });
  });
}

std::string group_of(const exec::Report& report) {
  std::set<std::string> places;
  for (const exec::Culprit& culprit :
       std::span{report.culprits}.first(std::min<std::size_t>(report.culprits.size(), 2)))
    places.insert(culprit.kernel.empty() ? report.buffer : culprit.line.text());
  std::string group = fmt::format("{} {}", report.key.check, report.key.rule);
  for (const std::string& place : places) group += '\n' + place;
  return group;
}

std::string text_of(const exec::Report& report) {
  const exec::Culprit& first = report.culprits.front();
  std::string text =
      fmt::format("{}{} [{}]", first.kernel.empty() ? "" : first.line.text() + ": ", report.title, report.key.check);
  for (const exec::Culprit& one : report.culprits) {
    if (one.kernel.empty()) {
      text += "\n  " + one.what;
      continue;
    }
    text += fmt::format("\n  {}: {} (kernel {}, launch {}, block {},{},{}, thread {},{},{})", one.line.text(), one.what,
                        log::short_kernel_name(one.kernel), one.launch, one.block.x, one.block.y, one.block.z,
                        one.thread.x, one.thread.y, one.thread.z);
  }
  return text + "\n  To mend it, " + report.remedy + '.';
}

log::Message message_of(const exec::Report& report, Cycle now, std::uint32_t number) {
  log::Message message{.kind = log::Message::Kind::Warning,
                       .cycle = std::min(report.cycle, now),
                       .text = text_of(report),
                       .check = std::string{report.key.check},
                       .title = report.title,
                       .buffer = report.buffer,
                       .remedy = report.remedy,
                       .report = number,
                       .count = report.count};
  for (const exec::Culprit& one : report.culprits) {
    log::ReportedAccess& access = message.accesses.emplace_back(log::ReportedAccess{one.what});
    if (!one.kernel.empty())
      access = {one.what,
                one.line.file,
                one.line.line,
                one.launch,
                {one.block.x, one.block.y, one.block.z},
                {one.thread.x, one.thread.y, one.thread.z}};
  }
  message.kernel = message.accesses.front().kernel;
  message.file = message.accesses.front().file;
  message.line = message.accesses.front().line;
  return message;
}

}  // namespace

const log::Message* Reports::add(const exec::Report& report, Cycle now, std::span<const Suppression> suppressions) {
  // A suppression may name a kernel or a buffer, and so cover only a part of a group.
  const bool is_unwanted = is_suppressed(report, suppressions);
  const auto [group, is_new] = groups_.try_emplace((is_unwanted ? "-" : "") + group_of(report), log::none);
  if (!is_new) {
    if (group->second != log::none) messages_[group->second].count += report.count;
    return nullptr;
  }
  if (is_unwanted || messages_.size() == most) {
    ++(is_unwanted ? suppressed_ : left_out_);
    return nullptr;
  }
  group->second = static_cast<std::uint32_t>(messages_.size());
  return &messages_.emplace_back(message_of(report, now, group->second));
}

void Reports::serialize(Archive& archive) {
  archive(groups_, suppressed_, left_out_);
  messages_.resize(archive.exchange(messages_.size()));
  for (log::Message& one : messages_) {
    archive(one.kind, one.cycle, one.text, one.kernel, one.file, one.line, one.check, one.title, one.buffer, one.remedy,
            one.report, one.count);
    one.accesses.resize(archive.exchange(one.accesses.size()));
    for (log::ReportedAccess& access : one.accesses)
      archive(access.what, access.file, access.line, access.kernel, access.block, access.thread);
  }
}

}  // namespace warpsight::check
