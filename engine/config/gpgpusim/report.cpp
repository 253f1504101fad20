#include "engine/config/gpgpusim/report.h"

#include <fmt/core.h>

#include <map>

#include "engine/config/gpgpusim/names.h"
#include "support/text.h"

namespace warpsight::config {
namespace {

constexpr std::size_t most_named = 4;

std::map<std::string_view, std::vector<std::string>> by_topic(const std::vector<std::string>& names) {
  std::map<std::string_view, std::vector<std::string>> topics;
  for (const std::string& name : names) topics[gpgpusim::inert_topic(name)].push_back(name);
  return topics;
}

}  // namespace

std::vector<std::string> RunOptions::words() const {
  std::vector<std::string> all;
  if (max_cycles != 0) all.push_back(fmt::format("--max-cycles={}", max_cycles));
  if (max_instructions != 0) all.push_back(fmt::format("--max-instructions={}", max_instructions));
  if (functional) all.emplace_back("--functional");
  if (cold_caches) all.emplace_back("--cold-caches");
  return all;
}

std::vector<std::string> ImportReport::all_notes() const {
  std::vector<std::string> all = notes;
  if (const std::string first = notice(); !first.empty()) all.insert(all.begin(), first);
  return all;
}

std::string ImportReport::notice() const {
  std::vector<std::string> parts;
  if (inert.size() > most_named) {
    std::vector<std::string> topics;
    for (const auto& topic : by_topic(inert)) topics.emplace_back(topic.first);
    parts.push_back(fmt::format("{} GPGPU-Sim options have no effect here ({})", inert.size(), join(topics)));
  } else if (!inert.empty()) {
    parts.push_back("these GPGPU-Sim options have no effect here: " + join(inert));
  }
  if (unknown.size() > most_named) {
    parts.push_back(fmt::format("{} options are not known, such as {}", unknown.size(), unknown.front()));
  } else if (!unknown.empty()) {
    parts.push_back("these options are not known: " + join(unknown));
  }
  if (inert.size() > most_named || unknown.size() > most_named) parts.emplace_back("`warpsight gpus FILE` names each");
  return join(parts, "; ");
}

std::string ImportReport::comment() const {
  if (inert.empty() && unknown.empty() && notes.empty() && warnings.empty()) return "";
  std::string text = "# GPGPU-Sim's options that this file does not hold\n";
  for (const auto* lines : {&warnings, &notes}) {
    for (const std::string& line : *lines) text += "# " + line + '\n';
  }
  for (const auto& topic : by_topic(inert)) text += fmt::format("# {}: {}\n", topic.first, join(topic.second, " "));
  if (!unknown.empty()) text += fmt::format("# not known: {}\n", join(unknown, " "));
  return text + '\n';
}

}  // namespace warpsight::config
