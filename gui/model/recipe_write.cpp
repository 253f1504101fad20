#include <QDir>
#include <QFileInfo>
#include <sstream>

#include "gui/model/recipe_fields.h"
#include "gui/model/recipe_places.h"
#include "support/output.h"

namespace warpsight::gui {
namespace {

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
  const bool of_addresses = track.kind == TrackSpec::Kind::Addresses;
  put(of_addresses ? "buffer" : "file", track.scope.file, !track.scope.file.empty());
  put("title", track.title, !track.title.empty());
  put("cumulative", true, track.cumulative);
  put("share", true, track.share);
  put("log_scale", track.log_scale, track.log_scale != of_addresses);
  put("from_offset", std::int64_t(track.offsets.value_or(log::Range{}).from), track.offsets.has_value());
  put("to_offset", std::int64_t(track.offsets.value_or(log::Range{}).to), track.offsets.has_value());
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

/// Leaves out what is empty or as by default.
class SparseTable {
 public:
  void put(const char* key, const std::string& text) {
    if (!text.empty()) table.insert(key, text);
  }
  void put(const char* key, const Names& names) {
    toml::array items;
    for (const std::string& name : names) items.push_back(name);
    put(key, std::move(items));
  }
  void put(const char* key, toml::array items) {
    if (!items.empty()) table.insert(key, std::move(items));
  }
  void put(const char* key, toml::table inner) {
    if (!inner.empty()) table.insert(key, std::move(inner));
  }
  template <class T>
  void put(const char* key, const std::optional<T>& value) {
    if (value) table.insert(key, *value);
  }
  void put_flag(const char* key, bool flag, bool usual = false) {
    if (flag != usual) table.insert(key, flag);
  }
  template <class Enum>
  void put_choice(const char* key, const Names& names, Enum choice) {
    if (choice != Enum{}) table.insert(key, names[std::size_t(choice)]);
  }
  void put_lists(const char* key, const char* members, const std::vector<NamedList>& lists) {
    toml::array items;
    for (const NamedList& list : lists) {
      SparseTable item;
      item.put("name", list.name);
      item.put(members, list.members);
      items.push_back(std::move(item.table));
    }
    put(key, std::move(items));
  }

  toml::table table;
};

toml::table chart_table(const ChartSpec& chart) {
  SparseTable out;
  out.put("kind", chart_names[std::size_t(chart.kind)]);
  out.put("metric", chart.formula);
  chart.against_up.empty() ? out.put("against", chart.against)
                           : out.put("against", Names{chart.against, chart.against_up});
  out.put("absolute", chart.absolute);
  out.put_lists("parts", "of", chart.parts);
  out.put("settings", chart.settings);
  out.put_choice("mean", mean_names, chart.mean);
  out.put_choice("errors", errors_names, chart.errors);
  out.put_choice("better", better_names, chart.better);
  out.put_choice("better_against", better_names, chart.better_against);
  out.put_flag("values", chart.values);
  out.put("digits", chart.digits);
  return std::move(out.table);
}

toml::table number_table(const NumberSpec& number) {
  SparseTable out;
  out.put("name", number.name);
  out.put("metric", number.formula);
  out.put("setting", number.setting);
  out.put("benchmark", number.benchmark);
  out.put("config", number.config);
  out.put("absolute", number.absolute);
  out.put_choice("form", form_names, number.form);
  out.put_choice("pick", pick_names, number.pick);
  out.put_choice("of", of_names, number.of);
  out.put_choice("mean", mean_names, number.mean);
  out.put("digits", number.digits);
  return std::move(out.table);
}

toml::table selection_table(const Selection& selection) {
  SparseTable out, where, renames;
  out.put("benchmarks", selection.benchmarks);
  out.put("configs", selection.configs);
  out.put("baseline", selection.baseline);
  out.put_lists("suites", "benchmarks", selection.suites);
  for (const NamedList& entry : selection.where) where.put(entry.name.c_str(), entry.members);
  for (const Renames* list : {&selection.common_renames, &selection.renames}) {
    for (const auto& [old_name, new_name] : *list) renames.table.insert_or_assign(old_name, new_name);
  }
  out.put("where", std::move(where.table));
  out.put("rename", std::move(renames.table));
  return std::move(out.table);
}

/// The keys that stand in [figure], or in a [[panel]].
void put_view(const Recipe& recipe, const QDir& folder, SparseTable& out) {
  Names logs, pairs;
  for (const std::string& path : recipe.logs) {
    const QFileInfo file{text_of(path)};
    logs.push_back(file.exists() ? folder.relativeFilePath(file.absoluteFilePath()).toStdString() : path);
  }
  out.put("logs", logs);
  out.put("labels", recipe.labels);
  out.put("groups", recipe.groups);
  if (recipe.range) out.table.insert("from", std::int64_t(recipe.range->from));
  if (recipe.range && recipe.range->to != log::Range{}.to) out.table.insert("to", std::int64_t(recipe.range->to));
  out.put_flag("legend", recipe.legend, true);
  out.put("low", recipe.low);
  out.put("high", recipe.high);
  out.put("time_step", recipe.time_step);
  out.put("title", recipe.title);
  out.put("x_label", recipe.x_label);
  out.put("y_label", recipe.y_label);
  out.put_choice("each", each_names, recipe.each);
  if (recipe.comparing == Recipe{}.comparing) return;
  for (const auto& pair : recipe.comparing.pairs) pairs.push_back(pair.first + '=' + pair.second);
  out.put("pairs", pairs);
  out.put("align", align_names()[std::size_t(recipe.comparing.align)]);
  out.put_flag("side_by_side", recipe.comparing.side_by_side);
}

toml::table figure_table(const Recipe& recipe, const QDir& folder) {
  SparseTable out;
  put_view(recipe, folder, out);
  out.put("style", recipe.style);
  out.put_flag("greyscale", recipe.greyscale);
  out.put("width", recipe.width);
  out.put("height", recipe.height);
  out.put("font_size", recipe.font_size);
  out.put("columns", recipe.columns);
  out.put("share_axes", recipe.share_axes);
  out.put_flag("explain_errors", recipe.explain_errors, true);
  out.put_flag("macros", recipe.macros);
  out.put("outputs", recipe.outputs);
  return std::move(out.table);
}

/// The keys that stand at the top of a file, or in a [[panel]].
SparseTable content_table(const Recipe& recipe) {
  SparseTable out;
  out.put_flag("microseconds", recipe.arrangement.microseconds);
  out.put_flag("fold", recipe.arrangement.fold, true);
  toml::array tracks, notes;
  for (const TrackSpec& track : recipe.arrangement.tracks) tracks.push_back(track_table(track));
  for (const Annotation& note : recipe.annotations) {
    notes.push_back(toml::table{{"cycle", std::int64_t(note.cycle)}, {"text", note.text}});
  }
  out.put("track", std::move(tracks));
  out.put("annotation", std::move(notes));
  if (recipe.chart) out.put("chart", chart_table(*recipe.chart));
  out.put("select", selection_table(recipe.selection));
  return out;
}

SparseTable file_table(const Recipe& recipe) {
  SparseTable out = content_table(recipe);
  out.table.insert("version", std::int64_t{recipe_version});
  out.put("description", recipe.arrangement.description);
  toml::array formulas;
  for (const NamedFormula& entry : recipe.arrangement.formulas) {
    formulas.push_back(toml::table{{"name", entry.name}, {"formula", entry.formula}});
  }
  out.put("formula", std::move(formulas));
  return out;
}

FileKind stored_kind(bool recipe) {
  return {recipe ? "a recipe" : "a layout", [recipe](const std::string& path) {
            try {
              const toml::table table = read_toml_file(path);
              // What other recipes start from is not for a figure's to replace.
              const bool is_base = !parse_recipe(table, path).has_content() && recipe;
              return !table.empty() && !is_base && has_recipe_keys(table) == recipe;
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

void save_recipe(const std::string& path, const Recipe& recipe) {
  const QDir folder = QFileInfo{text_of(path)}.absoluteDir();
  SparseTable out = file_table(recipe);
  out.put("figure", figure_table(recipe, folder));
  toml::array panels, numbers;
  for (const Recipe& panel : recipe.panels) {
    SparseTable own = content_table(panel);
    put_view(panel, folder, own);
    if (panel.span > 1) own.table.insert("span", panel.span);
    panels.push_back(std::move(own.table));
  }
  for (const NumberSpec& number : recipe.numbers) numbers.push_back(number_table(number));
  out.put("panel", std::move(panels));
  out.put("number", std::move(numbers));
  save_table(path, out.table);
  remember_logs(path, all_logs(recipe));
}

void set_output(const std::string& path, const std::string& output, Recipe& recipe) {
  const QString place =
      QFileInfo{text_of(path)}.absoluteDir().relativeFilePath(QFileInfo{text_of(output)}.absoluteFilePath());
  recipe.outputs = place.startsWith("../") ? Names{} : Names{place.toStdString()};
}

void check_recipe_output(const std::string& path, const std::vector<std::string>& inputs) {
  check_output(path, stored_kind(true), inputs);
  const Draft trial{path};
}

void save_layout(const std::string& path, const Arrangement& arrangement) {
  require_content(arrangement, path);
  save_table(path, file_table({arrangement}).table);
}

}  // namespace warpsight::gui
