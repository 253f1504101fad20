#include "engine/sweep/sweep_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engine/config/load.h"
#include "support/options/run.h"
#include "support/reach.h"
#include "support/text.h"
#include "support/toml.h"

namespace warpsight::sweep {
namespace {

using KeyedNodes = std::vector<std::pair<std::string, const toml::node*>>;

/// `sm.count` and `"sm.count"` are the same key here.
void add_leaves(const toml::table& table, const std::string& prefix, KeyedNodes& leaves) {
  for (const auto& [name, node] : table) {
    if (node.is_table()) {
      add_leaves(*node.as_table(), prefix + std::string(name.str()) + '.', leaves);
    } else {
      leaves.emplace_back(prefix + std::string(name.str()), &node);
    }
  }
}

class SweepReader {
 public:
  explicit SweepReader(const std::string& path) : path_(path) {
    sweep_.path = std::filesystem::absolute(path);
    sweep_.folder = sweep_.path.parent_path();
  }

  SweepFile read(const toml::table& root) {
    allow(root, {"gpu", "plugins", "options", "baseline", "seeds", "benchmark", "config", "vary"});
    MachineEntry common{.where = {path_}, .gpus = gpus(root)};
    if (const toml::node* files = root.get("plugins")) {
      for (const std::string& written : words(*files)) sweep_.plugin_files.push_back(existing(written, *files));
    }
    if (const toml::node* options = root.get("options")) read_options(*options, common);
    if (const toml::node* baseline = root.get("baseline")) {
      sweep_.baseline = text(*baseline);
      sweep_.baseline_at = at(*baseline);
    }
    for (const toml::table* table : named_tables(root, "benchmark")) sweep_.benchmarks.push_back(benchmark(*table));
    if (sweep_.benchmarks.empty()) throw InputError({path_}, "a sweep needs at least one [[benchmark]]");
    for (const toml::table* table : named_tables(root, "config")) sweep_.machines.push_back(machine(*table, common));
    if (sweep_.machines.empty()) sweep_.machines.push_back(common);
    for (const auto& [key, node] : leaves(root, "vary")) {
      const Words values = words(*node);
      if (values.empty() || std::set(values.begin(), values.end()).size() != values.size()) {
        throw InputError(at(*node), key + " needs a list of different values");
      }
      sweep_.axes.push_back({key, at(*node), values});
    }
    if (const toml::node* seeds = root.get("seeds")) add_seeds(*seeds);
    return std::move(sweep_);
  }

 private:
  void add_seeds(const toml::node& node) {
    const std::int64_t count = node.value_exact<std::int64_t>().value_or(0);
    if (count < 1 || count > 1000) throw InputError(at(node), "seeds is how many to run, from 1 to 1,000");
    if (std::ranges::any_of(sweep_.axes, [](const Axis& axis) { return lowercase(axis.key) == "seed"; }))
      throw InputError(at(node), "give either `seeds`, or `seed` under [vary]");
    Axis& axis = sweep_.axes.emplace_back(Axis{"seed", at(node)});
    for (std::int64_t seed = 0; seed < count; ++seed) axis.values.push_back(std::to_string(seed));
  }

  Location at(const toml::node& node) const { return {path_, node.source().begin.line}; }

  void allow(const toml::table& table, const Words& keys) const {
    for (const auto& [name, node] : table) {
      if (std::ranges::count(keys, name.str()) != 0) continue;
      const std::string suggestion = did_you_mean(name.str(), keys);
      throw InputError(at(node), fmt::format("there is no key \"{}\" here{}", name.str(),
                                             suggestion.empty() ? "; choose from: " + join(keys) : suggestion));
    }
  }

  /// As it would be typed on a command line.
  std::string text(const toml::node& node) const {
    if (node.is_string() && node.as_string()->get().find('\0') == std::string::npos) return node.as_string()->get();
    if (node.is_integer()) return std::to_string(node.as_integer()->get());
    if (node.is_floating_point()) return fmt::format("{}", node.as_floating_point()->get());
    if (node.is_boolean()) return node.as_boolean()->get() ? "true" : "false";
    if (!node.is_array()) throw InputError(at(node), "expected text, a number, true or false");
    Words items;
    for (const toml::node& item : *node.as_array())
      items.push_back(item.is_string() ? '"' + text(item) + '"' : text(item));
    return '[' + join(items) + ']';
  }

  Words words(const toml::node& node) const {
    if (!node.is_array()) return {text(node)};
    Words all;
    for (const toml::node& item : *node.as_array()) all.push_back(text(item));
    return all;
  }

  /// In the order of the file.
  KeyedNodes leaves(const toml::table& table, const char* key) const {
    const toml::node* node = table.get(key);
    if (node != nullptr && !node->is_table()) throw InputError(at(*node), std::string(key) + " must be a table");
    KeyedNodes all;
    if (node != nullptr) add_leaves(*node->as_table(), "", all);
    std::sort(all.begin(), all.end(),
              [](const auto& a, const auto& b) { return a.second->source().begin < b.second->source().begin; });
    return all;
  }

  std::vector<const toml::table*> named_tables(const toml::table& root, const char* key) const {
    const toml::node* list = root.get(key);
    if (list == nullptr) return {};
    if (!list->is_array_of_tables()) throw InputError(at(*list), fmt::format("write each one as [[{}]]", key));
    std::vector<const toml::table*> tables;
    std::set<std::string> names;
    for (const toml::node& node : *list->as_array()) {
      const toml::node* name = node.as_table()->get("name");
      if (name == nullptr || text(*name).empty() || !names.insert(text(*name)).second) {
        throw InputError(at(name != nullptr ? *name : node), fmt::format("each [[{}]] needs a name of its own", key));
      }
      tables.push_back(node.as_table());
    }
    return tables;
  }

  Words gpus(const toml::table& table) const {
    Words sources = table.contains("gpu") ? words(*table.get("gpu")) : Words{};
    for (std::string& source : sources) source = sweep_.gpu_source(source);
    return sources;
  }

  void read_options(const toml::node& node, MachineEntry& common) {
    sweep_.options_at = at(node);
    RunArguments run;
    const SplitArguments given = split_arguments(run.syntax(), words(node));
    for (const GivenOption& option : given.options) {
      if ((run.is_for_one_run(option) && !option.sets(run.checkpoint_interval)) || option.sets(run.save_folder) ||
          option.name == "--help" || option.name == "-h") {
        throw InputError(
            at(node), option.name + " cannot be used in a sweep, whose points run unattended into logs of their own");
      }
      // The sweep must resolve these itself, since its points run in other folders and may vary them.
      if (!option.sets(run.gpus, run.settings, run.seed, run.plugin_files, run.suppression_files, allowed_places())) {
        sweep_.options.insert(sweep_.options.end(), option.words.begin(), option.words.end());
        continue;
      }
      if (!option.value) throw InputError(at(node), option.name + " needs a value");
      if (option.sets(run.gpus)) common.gpus.push_back(sweep_.gpu_source(*option.value));
      if (option.sets(run.settings)) common.settings.push_back(*option.value);
      if (option.sets(run.seed)) common.settings.push_back("seed=" + *option.value);
      if (option.sets(run.plugin_files)) sweep_.plugin_files.push_back(existing(*option.value, node));
      if (option.sets(run.suppression_files))
        sweep_.options.insert(sweep_.options.end(), {option.name, existing(*option.value, node).string()});
      if (option.sets(allowed_places())) sweep_.allowed.push_back(sweep_.folder / *option.value);
    }
    if (!given.rest.empty())
      throw InputError(at(node), fmt::format("\"{}\" is not an option of `run`", given.rest.front()));
  }

  Path existing(const std::string& written, const toml::node& node) const {
    const Path path = sweep_.folder / written;
    std::error_code ignored;
    if (written.empty() || !std::filesystem::exists(path, ignored))
      throw InputError(at(node), "there is no file " + path.string());
    return path;
  }

  Benchmark benchmark(const toml::table& table) const {
    allow(table, {"name", "suite", "command", "files", "stdin", "env"});
    Benchmark made{.name = text(*table.get("name")), .where = at(table)};
    if (const toml::node* suite = table.get("suite")) made.suite = text(*suite);
    const toml::node* command = table.get("command");
    if (command != nullptr) made.command = words(*command);
    if (made.command.empty())
      throw InputError(made.where, "a benchmark needs a command, such as [\"./sgemm\", \"small\"]");
    made.where = at(*command);
    std::error_code ignored;
    if (made.command[0].find('/') != std::string::npos ||
        std::filesystem::exists(sweep_.folder / made.command[0], ignored)) {
      made.command[0] = sweep_.folder / made.command[0];
    }
    if (const toml::node* input = table.get("stdin")) made.input = existing(text(*input), *input);
    if (const toml::node* files = table.get("files")) {
      for (const std::string& written : words(*files)) add_file(written, *files, made);
    }
    for (const auto& [name, node] : leaves(table, "env")) {
      if (name.empty() || name.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_") !=
                              std::string::npos) {
        throw InputError(at(*node), "a variable's name has letters, digits and _ only");
      }
      made.environment.push_back(name + '=' + text(*node));
    }
    return made;
  }

  /// A file keeps its relative path, so that the program finds it as it does beside the sweep file.
  void add_file(const std::string& written, const toml::node& node, Benchmark& benchmark) const {
    const Path target = existing(written, node);
    Path link = Path(written).lexically_normal();
    if (!link.has_filename()) link = link.parent_path();
    if (link.is_absolute() || *link.begin() == "..") link = link.filename();
    const auto holds = [](const Path& outer, const Path& inner) {
      return (inner / "").string().starts_with((outer / "").string());
    };
    const auto clashes = [&](const auto& other) { return holds(other.first, link) || holds(link, other.first); };
    if (link.empty() || link == "." || link == ".." || std::ranges::any_of(benchmark.files, clashes)) {
      throw InputError(at(node), fmt::format("\"{}\" needs a name of its own in the benchmark's folder", written));
    }
    benchmark.files[link] = target;
  }

  MachineEntry machine(const toml::table& table, const MachineEntry& common) const {
    allow(table, {"name", "gpu", "set"});
    MachineEntry made{text(*table.get("name")), at(table), table.contains("gpu") ? gpus(table) : common.gpus,
                      common.settings};
    for (const auto& [key, node] : leaves(table, "set")) {
      made.settings.push_back(key + '=' + text(*node));
      made.own_keys.push_back(lowercase(key));
    }
    return made;
  }

  std::string path_;
  SweepFile sweep_;
};

}  // namespace

std::string SweepFile::gpu_source(const std::string& written) const {
  std::error_code ignored;
  const bool is_file = std::ranges::count(config::preset_names(), lowercase(written)) == 0 &&
                       std::filesystem::exists(folder / written, ignored);
  return is_file ? (folder / written).string() : written;
}

SweepFile read_sweep_file(const std::string& path) { return SweepReader{path}.read(read_toml_file(path)); }

}  // namespace warpsight::sweep
