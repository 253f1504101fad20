#include "engine/config/load.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "engine/config/draft.h"
#include "engine/config/gpgpusim/importer.h"
#include "engine/config/gpgpusim/names.h"
#include "engine/config/presets.h"
#include "support/text.h"
#include "support/toml.h"

namespace warpsight::config {
namespace {

namespace fs = std::filesystem;

constexpr unsigned max_base_depth = 16;
constexpr const char* gpgpusim_file = "gpgpusim.config";

struct Entry {
  std::string key;
  const toml::node* node = nullptr;
};

void flatten(const toml::table& table, const std::string& prefix, std::vector<Entry>& entries) {
  for (const auto& [name, node] : table) {
    const std::string key = prefix + std::string(name.str());
    if (node.is_table()) {
      flatten(*node.as_table(), key + '.', entries);
    } else {
      entries.push_back({key, &node});
    }
  }
}

Scalar scalar_of(const toml::node& node, const std::string& key, const Location& where) {
  if (node.is_boolean()) return node.as_boolean()->get();
  if (node.is_integer()) return static_cast<double>(node.as_integer()->get());
  if (node.is_floating_point()) return node.as_floating_point()->get();
  if (node.is_string()) return node.as_string()->get();
  throw InputError(where, key + " must be a number, text, true or false, or a list of those");
}

Value value_of(const toml::node& node, const std::string& key, const Location& where) {
  if (!node.is_array()) return scalar_of(node, key, where);
  std::vector<Scalar> items;
  for (const toml::node& item : *node.as_array()) items.push_back(scalar_of(item, key, where));
  return items;
}

const Preset* find_preset(std::string_view name) {
  const auto all = presets();
  const auto found = std::ranges::find(all, lowercase(name), &Preset::name);
  return found == all.end() ? nullptr : &*found;
}

class Loader {
 public:
  /// Applies a preset or a file, and returns its name. `asked_at` is where it was named.
  std::string apply_source(const std::string& source, const Location& asked_at, unsigned depth = 0) {
    if (depth > max_base_depth) throw InputError(asked_at, "the chain of `base` files leads in a circle");
    if (const Preset* preset = find_preset(source)) {
      if (preset->name == default_preset) {  // The base of every other.
        draft_.clear();
        started_ = true;
      }
      apply_text(preset->toml, std::string(preset->name) + ".toml", depth);
      return std::string(preset->name);
    }
    fs::path path = fs::path(asked_at.file).parent_path() / source;
    std::error_code error;
    if (fs::exists(path / gpgpusim_file, error)) path /= gpgpusim_file;
    if (!fs::exists(path, error)) {
      throw InputError(asked_at, fmt::format("\"{}\" is neither a file nor a preset; the presets are: {}", source,
                                             join(preset_names())));
    }
    const std::string text = read_text_file(path, max_file_bytes);
    // As `warpsight gpus ... > FILE` leaves it when it fails. It would pass for the default preset.
    if (trim(text).empty()) throw InputError({path}, "this file is empty");
    if (path.extension() == ".config" || gpgpusim::looks_like_options(text)) return apply_gpgpusim(text, path);
    apply_text(text, path, depth);
    return path.stem();
  }

  void apply_override(const std::string& assignment) {
    const Location where{"--set " + assignment};
    const std::size_t equals = assignment.find_first_of(assignment.starts_with('-') ? "= " : "=");
    if (equals == std::string::npos) throw InputError(where, "write KEY=VALUE");
    const std::string key(trim(assignment.substr(0, equals)));
    const std::string text(trim(assignment.substr(equals + 1)));
    if (gpgpusim::is_option_name(lowercase(key)) || gpgpusim::describes_the_experiment(lowercase(key))) {
      const bool quoted = text.size() > 1 && text.front() == '"' && text.back() == '"';
      return importer_.apply_strictly(
          {key.substr(key.starts_with('-') ? 1 : 0), quoted ? text.substr(1, text.size() - 2) : text, where});
    }
    toml::table parsed;
    try {
      parsed = parse_toml("value = " + text, where.file);
    } catch (const InputError&) {
      // On a command line, text needs no quotes.
      parsed.insert("value", text);
    }
    draft_.set(key, value_of(*parsed.get("value"), key, where), where);
  }

  GpuConfig finish(std::string name) && {
    draft_.end_source(false);
    return std::move(draft_).finish(std::move(name));
  }

  ImportReport report() const { return importer_.report(); }

 private:
  /// For a source that names no base.
  void start() {
    if (!started_) apply_source(default_preset, {});
  }

  std::string apply_gpgpusim(std::string_view text, const fs::path& path) {
    std::vector<gpgpusim::Option> options = gpgpusim::read_options(text, path);
    const std::optional<std::string> base = gpgpusim::base_preset(options);
    const bool whole = gpgpusim::describes_a_whole_chip(options);
    const bool usual_name = path.filename() == gpgpusim_file;
    if (usual_name && options.empty()) throw InputError({path}, "this file has no options");
    const fs::path beside = path.parent_path() / "trace.config";
    if (std::error_code error; (whole || usual_name) && fs::exists(beside, error)) {
      const auto more = gpgpusim::read_options(read_text_file(beside, max_file_bytes), beside);
      options.insert(options.end(), more.begin(), more.end());
    }
    const std::string folder = fs::absolute(path).lexically_normal().parent_path().filename();
    std::string name = usual_name && !folder.empty() ? folder : path.stem().string();
    if (base && !started_) apply_source(*base, {});
    start();
    if (whole) draft_.set("device.name", name, {path});
    importer_.apply(options);
    draft_.end_source(true);
    return name;
  }

  void apply_text(std::string_view text, const std::string& file, unsigned depth) {
    const toml::table table = parse_toml(text, file);
    std::vector<Entry> entries;
    flatten(table, "", entries);
    // toml++ sorts by key, but units keep the order of the file, and a later line wins.
    std::ranges::stable_sort(entries, {}, [](const Entry& entry) { return entry.node->source().begin.line; });

    if (const toml::node* base = table.get("base")) {
      const Location where{file, base->source().begin.line};
      if (!base->is_string()) throw InputError(where, "base must name a preset or a file");
      apply_source(base->as_string()->get(), where, depth + 1);
    }
    start();
    for (const Entry& entry : entries) {
      const Location where{file, entry.node->source().begin.line};
      if (entry.key != "base") draft_.set(entry.key, value_of(*entry.node, entry.key, where), where);
    }
    draft_.end_source(true);
  }

  Draft draft_;
  gpgpusim::Importer importer_{draft_};
  bool started_ = false;  ///< The default preset has been applied, so every setting has a value.
};

void insert_nested(toml::table& root, std::string_view key, const auto& value) {
  toml::table* table = &root;
  for (std::size_t dot = key.find('.'); dot != std::string_view::npos; dot = key.find('.')) {
    table = table->emplace<toml::table>(key.substr(0, dot)).first->second.as_table();
    key.remove_prefix(dot + 1);
  }
  table->insert(key, value);
}

struct ToToml {
  toml::table& root;
  const std::string& key;

  void operator()(const auto* field) const { insert_nested(root, key, *field); }
  void operator()(const Bytes* field) const { insert_nested(root, key, static_cast<std::int64_t>(*field)); }
  void operator()(const Choice* field) const { insert_nested(root, key, field->name); }
  template <class Item>
  void operator()(const std::vector<Item>* field) const {
    toml::array items;
    for (const Item& item : *field)
      items.push_back(std::conditional_t<std::is_integral_v<Item>, std::int64_t, Item>(item));
    insert_nested(root, key, items);
  }
};

toml::table to_table(GpuConfig config) {
  toml::table root;
  for (const Setting& setting : settings_of(config)) std::visit(ToToml{root, setting.key}, setting.field);
  for (const auto& [key, entry] : config.policies) insert_nested(root, "policies." + key, entry.value);
  // Each is one key, since a counter and one of its categories may both have a cost.
  toml::table costs;
  for (const auto& [key, entry] : config.energy.picojoules) costs.insert(key, entry.value);
  insert_nested(root, "energy.picojoules", costs);
  return root;
}

}  // namespace

GpuConfig load(const std::vector<std::string>& sources, const std::vector<std::string>& overrides,
               ImportReport* report) {
  Loader loader;
  std::string name;
  if (sources.empty()) name = loader.apply_source(default_preset, {});
  for (const std::string& source : sources) name = loader.apply_source(source, {});
  for (const std::string& assignment : overrides) loader.apply_override(assignment);
  if (report != nullptr) *report = loader.report();
  return std::move(loader).finish(name);
}

std::vector<std::string> preset_names() {
  std::vector<std::string> names;
  for (const Preset& preset : presets()) names.emplace_back(preset.name);
  return names;
}

std::string to_toml(const GpuConfig& config) {
  std::ostringstream text;
  const toml::table table = to_table(config);
  text << toml::toml_formatter(table,
                               toml::format_flags::relaxed_float_precision | toml::format_flags::allow_unicode_strings)
       << '\n';
  return text.str();
}

std::string to_json(const GpuConfig& config) {
  std::ostringstream text;
  const toml::table table{{"name", config.name},
                          {"validated", config.device.validated},
                          {"sm_count", config.sm.count},
                          {"core_hz", config.core_hz()},
                          {"l2_bytes", static_cast<std::int64_t>(config.l2.size)},
                          {"dram_channels", config.dram.channels},
                          {"dram_peak_bytes_per_second", config.dram_peak_bytes_per_second()},
                          {"settings", to_table(config)}};
  text << toml::json_formatter(table);
  return text.str();
}

}  // namespace warpsight::config
