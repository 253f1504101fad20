#include "gui/model/recipe.h"

#include <QDir>
#include <QFileInfo>
#include <cmath>
#include <sstream>

#include "gui/model/recipe_places.h"
#include "logformat/analysis/diff.h"
#include "support/output.h"
#include "support/text.h"
#include "support/toml.h"

namespace warpsight::gui {
namespace {

constexpr std::uint64_t recipe_version = 1;
constexpr std::size_t most_tracks = 64;

// In the order of their enumerations.
using Names = std::vector<std::string>;
const Names kind_names{"kernels", "line", "stack", "heatmap", "blocks", "ranges"};
const Names rows_names{"single", "categories", "units", "banks", "streams", "buffers", "lines", "ptx"};
const Names scope_names{"chip", "unit", "stream", "buffer", "line"};
const Names colour_names{"viridis", "magma", "cividis", "greys", "diverging"};
const Names chart_names{"bars", "roofline", "scatter", "histogram"};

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

  Names texts(const std::string& key) {
    Names result;
    for (const toml::node* item : list(key)) {
      if (!item->is_string()) refuse(*item, key + " must be a list of text");
      result.push_back(item->as_string()->get());
    }
    return result;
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
  const toml::table* table_;
  const std::string& path_;
  Names known_;
};

TrackSpec parse_track(const toml::node& node, const std::string& path) {
  Fields fields{node, path};
  TrackSpec track;
  fields.choose("kind", kind_names, track.kind);
  fields.read("metric", track.formula);
  if (track.kind == TrackSpec::Kind::Heatmap) track.rows = Rows::Units;
  fields.choose("rows", rows_names, track.rows);
  fields.choose("scope", scope_names, track.scope.kind);
  track.scope.id = std::uint32_t(fields.number("id", 0, log::none).value_or(0));
  fields.read("file", track.scope.file);
  fields.read("title", track.title);
  fields.read("cumulative", track.cumulative);
  fields.read("share", track.share);
  fields.read("log_scale", track.log_scale);
  fields.read("difference", track.difference);
  fields.read("sorted", track.sorted);
  fields.read("spikes", track.spikes);
  fields.read("points", track.points);
  track.derivative = int(fields.number("derivative", 0, most_derivatives).value_or(0));
  fields.choose("colours", colour_names, track.colours);
  track.low = fields.number("low");
  track.high = fields.number("high");
  track.height = int(fields.number("height", 10, 4000).value_or(track.height));
  fields.finish();
  const bool needs_metric = !track.has_lanes() && track.kind != TrackSpec::Kind::Blocks;
  if (needs_metric && track.formula.empty()) fields.refuse(node, "this track needs a metric");
  return track;
}

void parse_figure(const toml::node& node, const std::string& path, Recipe& recipe) {
  Fields fields{node, path};
  const QDir folder = QFileInfo{text_of(path)}.dir();
  for (const std::string& log_path : fields.texts("logs")) {
    const bool remote = text_of(log_path).section('/', 0, 0).contains(':') && !folder.exists(text_of(log_path));
    recipe.logs.push_back(remote ? log_path : local_name(QDir::cleanPath(folder.filePath(text_of(log_path)))));
  }
  recipe.labels = fields.texts("labels");
  recipe.groups = fields.texts("groups");
  const std::optional<double> from = fields.number("from", 0, 9e15);
  const std::optional<double> to = fields.number("to", from.value_or(0) + 1, 9e15);
  if (from || to) recipe.range = {std::uint64_t(from.value_or(0)), to ? std::uint64_t(*to) : log::Range{}.to};
  fields.read("style", recipe.style);
  recipe.width = fields.number("width", 1.5, 40);
  recipe.height = fields.number("height", 0.75, 40);
  fields.read("title", recipe.title);
  fields.read("legend", recipe.legend);
  fields.read("x_label", recipe.x_label);
  fields.read("y_label", recipe.y_label);
  recipe.low = fields.number("low");
  recipe.high = fields.number("high");
  recipe.font_size = fields.number("font_size", 7, 72);
  recipe.time_step = fields.number("time_step", 1e-3, 9e15);
  fields.choose("align", align_names(), recipe.comparing.align);
  fields.read("side_by_side", recipe.comparing.side_by_side);
  for (const std::string& pair : fields.texts("pairs")) {
    if (pair.find('=') == std::string::npos)
      fields.refuse(*fields.find("pairs"), "a pair is two kernels' names as A=B");
    recipe.comparing.pairs.push_back(log::parse_pair(pair));
  }
  fields.finish();
}

toml::table track_table(const TrackSpec& track) {
  toml::table table{{"kind", kind_names[std::size_t(track.kind)]}};
  const auto put = [&](const char* key, auto value, bool needed) {
    if (needed) table.insert(key, value);
  };
  put("metric", track.formula, !track.formula.empty());
  put("rows", rows_names[std::size_t(track.rows)],
      track.rows != Rows::Single || track.kind == TrackSpec::Kind::Heatmap);
  put("scope", scope_names[std::size_t(track.scope.kind)], track.scope.kind != log::Scope::Kind::Chip);
  put("id", std::int64_t{track.scope.id}, track.scope.kind != log::Scope::Kind::Chip);
  put("file", track.scope.file, !track.scope.file.empty());
  put("title", track.title, !track.title.empty());
  put("cumulative", true, track.cumulative);
  put("share", true, track.share);
  put("log_scale", true, track.log_scale);
  put("difference", true, track.difference);
  put("sorted", true, track.sorted);
  put("spikes", false, !track.spikes);
  put("points", true, track.points);
  put("derivative", std::int64_t{track.derivative}, track.derivative > 0);
  put("colours", colour_names[std::size_t(track.colours)], track.colours != ColourMap::Viridis);
  put("low", track.low.value_or(0), track.low.has_value());
  put("high", track.high.value_or(0), track.high.has_value());
  put("height", std::int64_t{track.height}, track.height != TrackSpec{}.height);
  return table;
}

toml::table arrangement_table(const Arrangement& arrangement) {
  toml::table table{{"version", std::int64_t{recipe_version}},
                    {"microseconds", arrangement.microseconds},
                    {"fold", arrangement.fold}};
  if (!arrangement.description.empty()) table.insert("description", arrangement.description);
  toml::array tracks, formulas;
  for (const TrackSpec& track : arrangement.tracks) tracks.push_back(track_table(track));
  for (const NamedFormula& entry : arrangement.formulas) {
    formulas.push_back(toml::table{{"name", entry.name}, {"formula", entry.formula}});
  }
  if (!tracks.empty()) table.insert("track", std::move(tracks));
  if (!formulas.empty()) table.insert("formula", std::move(formulas));
  return table;
}

toml::table figure_table(const Recipe& recipe, const QDir& folder) {
  toml::array logs, labels;
  for (const std::string& path : recipe.logs) {
    const QFileInfo file{text_of(path)};
    logs.push_back(file.exists() ? folder.relativeFilePath(file.absoluteFilePath()).toStdString() : path);
  }
  for (const std::string& label : recipe.labels) labels.push_back(label);
  toml::table table{{"logs", std::move(logs)}, {"style", recipe.style}, {"legend", recipe.legend}};
  if (!labels.empty()) table.insert("labels", std::move(labels));
  toml::array groups;
  for (const std::string& group : recipe.groups) groups.push_back(group);
  if (!groups.empty()) table.insert("groups", std::move(groups));
  if (recipe.range) table.insert("from", std::int64_t(recipe.range->from));
  if (recipe.range && recipe.range->to != log::Range{}.to) table.insert("to", std::int64_t(recipe.range->to));
  const auto put_number = [&](const char* key, std::optional<double> number) {
    if (number) table.insert(key, *number);
  };
  const auto put_text = [&](const char* key, const std::string& text) {
    if (!text.empty()) table.insert(key, text);
  };
  put_number("width", recipe.width);
  put_number("height", recipe.height);
  put_number("low", recipe.low);
  put_number("high", recipe.high);
  put_number("font_size", recipe.font_size);
  put_number("time_step", recipe.time_step);
  put_text("title", recipe.title);
  put_text("x_label", recipe.x_label);
  put_text("y_label", recipe.y_label);
  if (recipe.comparing == Recipe{}.comparing) return table;
  toml::array pairs;
  for (const auto& pair : recipe.comparing.pairs) pairs.push_back(pair.first + '=' + pair.second);
  if (!pairs.empty()) table.insert("pairs", std::move(pairs));
  table.insert("align", align_names()[std::size_t(recipe.comparing.align)]);
  table.insert("side_by_side", recipe.comparing.side_by_side);
  return table;
}

Recipe parse_recipe(const toml::table& table, const std::string& path) {
  Fields fields{table, path};
  if (fields.number("version").value_or(recipe_version) > recipe_version) {
    fields.refuse(*table.get("version"), "this file needs a newer Warpsight");
  }
  Recipe recipe;
  fields.read("microseconds", recipe.arrangement.microseconds);
  fields.read("fold", recipe.arrangement.fold);
  fields.read("description", recipe.arrangement.description);
  for (const toml::node* node : fields.list("track")) {
    if (recipe.arrangement.tracks.size() == most_tracks) fields.refuse(*node, "the limit is 64 tracks");
    recipe.arrangement.tracks.push_back(parse_track(*node, path));
  }
  for (const toml::node* node : fields.list("formula")) {
    Fields own{*node, path};
    NamedFormula& entry = recipe.arrangement.formulas.emplace_back();
    own.read("name", entry.name);
    own.read("formula", entry.formula);
    own.finish();
  }
  for (const toml::node* node : fields.list("annotation")) {
    Fields own{*node, path};
    Annotation& note = recipe.annotations.emplace_back();
    note.cycle = std::uint64_t(own.number("cycle", 0, 9e15).value_or(0));
    own.read("text", note.text);
    own.finish();
  }
  if (const toml::node* node = fields.find("chart")) {
    Fields own{*node, path};
    recipe.chart = ChartSpec{};
    own.choose("kind", chart_names, recipe.chart->kind);
    own.read("metric", recipe.chart->formula);
    own.read("against", recipe.chart->against);
    recipe.chart->absolute = own.get<bool>("absolute", "true or false");
    own.finish();
  }
  if (const toml::node* node = fields.find("figure")) parse_figure(*node, path, recipe);
  fields.finish();
  return recipe;
}

void require_content(const Arrangement& layout, const std::string& path) {
  if (layout.tracks.empty() && layout.formulas.empty()) {
    throw InputError(Location{path}, "a layout needs a track or a formula");
  }
}

FileKind stored_kind(bool recipe) {
  return {recipe ? "a recipe" : "a layout", [recipe](const std::string& path) {
            try {
              const toml::table table = read_toml_file(path);
              parse_recipe(table, path);
              return !table.empty() && (table.contains("figure") || table.contains("chart")) == recipe;
            } catch (const InputError&) {
              return false;
            }
          }};
}

void save_table(const std::string& path, const toml::table& table) {
  parse_recipe(table, path);
  std::ostringstream text;
  text << toml::toml_formatter{table, toml::format_flags::allow_unicode_strings} << '\n';
  write_output(path, stored_kind(table.contains("figure")), text.str());
}

}  // namespace

Recipe load_recipe(const std::string& path) {
  Recipe recipe = parse_recipe(read_toml_file(path), path);
  if (recipe.arrangement.tracks.empty() && !recipe.chart) {
    throw InputError(Location{path}, "this file has no [[track]] and no [chart]");
  }
  return recipe;
}

Arrangement load_layout(const std::string& path) {
  Arrangement layout = parse_recipe(read_toml_file(path), path).arrangement;
  require_content(layout, path);
  return layout;
}

void save_recipe(const std::string& path, const Recipe& recipe) {
  toml::table table = arrangement_table(recipe.arrangement);
  table.insert("figure", figure_table(recipe, QFileInfo{text_of(path)}.absoluteDir()));
  if (recipe.chart) {
    toml::table chart{{"kind", chart_names[std::size_t(recipe.chart->kind)]}};
    if (!recipe.chart->formula.empty()) chart.insert("metric", recipe.chart->formula);
    if (!recipe.chart->against.empty()) chart.insert("against", recipe.chart->against);
    if (recipe.chart->absolute) chart.insert("absolute", *recipe.chart->absolute);
    table.insert("chart", std::move(chart));
  }
  toml::array notes;
  for (const Annotation& note : recipe.annotations) {
    notes.push_back(toml::table{{"cycle", std::int64_t(note.cycle)}, {"text", note.text}});
  }
  if (!notes.empty()) table.insert("annotation", std::move(notes));
  save_table(path, table);
  remember_logs(path, recipe.logs);
}

void check_recipe_output(const std::string& path, const std::vector<std::string>& inputs) {
  check_output(path, stored_kind(true), inputs);
  const Draft trial{path};
}

void save_layout(const std::string& path, const Arrangement& arrangement) {
  require_content(arrangement, path);
  save_table(path, arrangement_table(arrangement));
}

}  // namespace warpsight::gui
