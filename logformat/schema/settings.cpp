#include "logformat/schema/settings.h"

#include <map>
#include <sstream>

#include "support/text.h"
#include "support/toml.h"

namespace warpsight::log {
namespace {

using Setting = std::pair<std::string, std::string>;

/// As the engine writes it, but on one line.
std::string written(const toml::node& node) {
  if (const toml::array* list = node.as_array(); list != nullptr && !list->empty()) {
    std::vector<std::string> items;
    for (const toml::node& item : *list) items.push_back(written(item));
    return "[ " + join(items) + " ]";
  }
  std::ostringstream text;
  text << toml::toml_formatter{node,
                               toml::format_flags::relaxed_float_precision | toml::format_flags::allow_unicode_strings};
  return text.str();
}

void gather(const toml::table& table, const std::string& prefix, std::map<toml::source_position, Setting>& settings) {
  for (const auto& [name, node] : table) {
    const std::string key = prefix + std::string{name.str()};
    if (const toml::table* inner = node.as_table()) {
      gather(*inner, key + '.', settings);
    } else {
      settings[node.source().begin] = {key, node.is_string() ? node.as_string()->get() : written(node)};
    }
  }
}

}  // namespace

std::vector<Setting> settings_of(const std::string& configuration) {
  std::map<toml::source_position, Setting> by_place;
  try {
    gather(parse_toml(configuration, ""), "", by_place);
  } catch (const InputError& error) {
    // The log's counts are still worth looking at.
    return {{"configuration", std::string{"cannot be read: "} + error.what()}};
  }
  std::vector<Setting> settings;
  for (auto& entry : by_place) settings.push_back(std::move(entry.second));
  return settings;
}

}  // namespace warpsight::log
