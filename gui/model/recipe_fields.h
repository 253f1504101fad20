#pragma once

#include "gui/model/recipe.h"
#include "gui/model/recipe_names.h"
#include "support/text.h"
#include "support/toml.h"

// What the files that read and write recipes share.

namespace warpsight::gui {

inline constexpr std::uint64_t recipe_version = 1;

/// Leaves out the file's base. Throws InputError.
Recipe parse_recipe(const toml::table& table, const std::string& path);
void require_content(const Arrangement& layout, const std::string& path);
/// Whether it is a recipe, and not just a layout.
bool has_recipe_keys(const toml::table& table);

/// Reads the keys of one table, and refuses any that nobody asked for.
class Fields {
 public:
  Fields(const toml::node& node, const std::string& path) : table_(node.as_table()), path_(path) {
    if (table_ == nullptr) refuse(node, "a table is needed here");
  }

  const toml::node* find(const std::string& key) {
    known_.push_back(key);
    return table_->get(key);
  }

  template <class T>
  std::optional<T> get(const std::string& key, const char* what) {
    const toml::node* node = find(key);
    if (node == nullptr) return {};
    const std::optional<T> value = node->value<T>();
    if (!value) refuse(*node, key + " must be " + what);
    return value;
  }

  void read(const std::string& key, std::string& text) { text = get<std::string>(key, "text").value_or(text); }
  void read(const std::string& key, bool& flag) { flag = get<bool>(key, "true or false").value_or(flag); }

  std::optional<double> number(const std::string& key, double least = -1e300, double most = 1e300) {
    const std::optional<double> value = get<double>(key, "a number");
    if (value && !(*value >= least && *value <= most)) {
      refuse(*table_->get(key),
             QString{"%1 must be from %2 to %3"}.arg(key.c_str()).arg(least).arg(most).toStdString());
    }
    return value;
  }

  std::optional<int> whole(const std::string& key, int least, int most) {
    const std::optional<double> value = number(key, least, most);
    if (value && *value != int(*value)) refuse(*table_->get(key), key + " must be a whole number");
    return value ? std::optional{int(*value)} : std::nullopt;
  }

  /// Like `read`, this leaves the field alone if the key is absent, so that it keeps what a base gave it.
  template <class T>
  static void update(std::optional<T>& field, std::optional<T> given) {
    if (given) field = given;
  }

  template <class Enum>
  void choose(const std::string& key, const Names& names, Enum& choice) {
    const std::optional<std::string> name = get<std::string>(key, "text");
    if (!name) return;
    const auto found = std::find(names.begin(), names.end(), *name);
    if (found == names.end()) refuse(*table_->get(key), key + " is \"" + *name + "\"; choose one of: " + join(names));
    choice = Enum(found - names.begin());
  }

  std::vector<const toml::node*> list(const std::string& key) {
    std::vector<const toml::node*> items;
    const toml::node* node = find(key);
    if (node == nullptr) return items;
    if (!node->is_array()) refuse(*node, key + " must be a list");
    for (const toml::node& item : *node->as_array()) items.push_back(&item);
    return items;
  }

  /// One value stands for a list of one, and a number for its text.
  Names texts_of(const toml::node& node, const std::string& key) const {
    const auto text = [&](const toml::node& item) {
      if (item.is_string()) return item.as_string()->get();
      if (item.is_boolean()) return std::string{item.as_boolean()->get() ? "true" : "false"};
      if (!item.is_number()) refuse(item, key + " must be a list of text");
      return QString::number(*item.value<double>(), 'g', 15).toStdString();
    };
    if (!node.is_array()) return {text(node)};
    Names result;
    for (const toml::node& item : *node.as_array()) result.push_back(text(item));
    return result;
  }

  Names texts(const std::string& key) {
    const toml::node* node = find(key);
    return node != nullptr ? texts_of(*node, key) : Names{};
  }

  void read(const std::string& key, Names& names) {
    if (const toml::node* node = find(key)) names = texts_of(*node, key);
  }

  /// A table whose keys the user chooses. `l2.size` and `"l2.size"` are the same key.
  std::vector<NamedList> entries(const std::string& key) {
    std::vector<NamedList> all;
    if (const toml::node* node = find(key)) {
      if (!node->is_table()) refuse(*node, key + " must be a table");
      add_entries(*node->as_table(), "", all);
    }
    return all;
  }

  /// A list of tables, each with a `name` and its `members`.
  void read(const std::string& key, const std::string& members, std::vector<NamedList>& lists) {
    if (table_->contains(key)) lists.clear();
    for (const toml::node* node : list(key)) {
      Fields own{*node, path_};
      NamedList& entry = lists.emplace_back();
      own.read("name", entry.name);
      own.read(members, entry.members);
      own.finish();
      if (entry.name.empty() || entry.members.empty())
        refuse(*node, "each of " + key + " needs `name` and `" + members + '`');
    }
  }

  void finish() const {
    for (const auto& [key, node] : *table_) {
      if (std::find(known_.begin(), known_.end(), key.str()) != known_.end()) continue;
      refuse(node, "there is no key \"" + std::string{key.str()} + '"' + did_you_mean(key.str(), known_));
    }
  }

  [[noreturn]] void refuse(const toml::node& node, const std::string& cause) const {
    throw InputError(Location{path_, node.source().begin.line}, cause);
  }

 private:
  void add_entries(const toml::table& table, const std::string& prefix, std::vector<NamedList>& all) const {
    for (const auto& [name, node] : table) {
      const std::string key = prefix + std::string{name.str()};
      if (node.is_table()) add_entries(*node.as_table(), key + '.', all);
      if (!node.is_table()) all.push_back({key, texts_of(node, key)});
    }
  }

  const toml::table* table_;
  const std::string& path_;
  Names known_;
};

}  // namespace warpsight::gui
