#include <QDir>
#include <QFileInfo>

#include "gui/model/recipe_fields.h"
#include "gui/model/recipe_places.h"
#include "logformat/analysis/diff.h"
#include "support/reach.h"

namespace warpsight::gui {
namespace {

constexpr std::size_t most_tracks = 64, most_bases = 8;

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
  if (track.kind == TrackSpec::Kind::Addresses) {
    track.scope.kind = log::Scope::Kind::Buffer;
    track.log_scale = true;
    fields.read("buffer", track.scope.file);
    const double from = fields.number("from_offset", 0, 9e15).value_or(0);
    if (const std::optional<double> to = fields.number("to_offset", from + 1, 9e15))
      track.offsets = {std::uint64_t(from), std::uint64_t(*to)};
    if (from > 0 && !track.offsets) fields.refuse(node, "from_offset needs a to_offset");
  }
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
  if (track.kind == TrackSpec::Kind::Addresses && track.scope.file.empty())
    fields.refuse(node, "an address map needs a buffer");
  if (track.needs_metric() && track.formula.empty()) fields.refuse(node, "this track needs a metric");
  return track;
}

ChartSpec parse_chart(const toml::node& node, const std::string& path) {
  Fields fields{node, path};
  ChartSpec chart;
  fields.choose("kind", chart_names, chart.kind);
  fields.read("metric", chart.formula);
  Names against = fields.texts("against");
  if (chart.kind == ChartSpec::Kind::Heatmap ? against.size() != 2 : against.size() > 1)
    fields.refuse(node, "a heatmap is `against` a list of two settings, and any other chart against one thing");
  against.resize(2);
  chart.against = against[0];
  chart.against_up = against[1];
  chart.absolute = fields.get<bool>("absolute", "true or false");
  fields.read("parts", "of", chart.parts);
  fields.read("settings", chart.settings);
  fields.choose("mean", mean_names, chart.mean);
  fields.choose("errors", errors_names, chart.errors);
  fields.choose("better", better_names, chart.better);
  fields.choose("better_against", better_names, chart.better_against);
  fields.read("values", chart.values);
  chart.digits = fields.whole("digits", 0, 9);
  fields.finish();
  return chart;
}

NumberSpec parse_number(const toml::node& node, const std::string& path) {
  Fields fields{node, path};
  NumberSpec number;
  fields.read("name", number.name);
  fields.read("metric", number.formula);
  fields.read("setting", number.setting);
  fields.read("benchmark", number.benchmark);
  fields.read("config", number.config);
  number.absolute = fields.get<bool>("absolute", "true or false");
  fields.choose("form", form_names, number.form);
  fields.choose("pick", pick_names, number.pick);
  fields.choose("of", of_names, number.of);
  fields.choose("mean", mean_names, number.mean);
  number.digits = fields.whole("digits", 0, 9);
  fields.finish();
  const auto is_letter = [](char letter) { return (letter | 32) >= 'a' && (letter | 32) <= 'z'; };
  if (number.name.empty() || !std::ranges::all_of(number.name, is_letter))
    fields.refuse(node, "a number needs a name of letters only, as a LaTeX macro does, not \"" + number.name + '"');
  if (number.formula.empty() == number.setting.empty())
    fields.refuse(node, number.name + " needs either a metric or a setting");
  return number;
}

/// It adds to the filters of a base.
void parse_selection(const toml::node& node, const std::string& path, Selection& selection) {
  Fields fields{node, path};
  fields.read("benchmarks", selection.benchmarks);
  fields.read("configs", selection.configs);
  fields.read("baseline", selection.baseline);
  fields.read("suites", "benchmarks", selection.suites);
  for (NamedList& entry : fields.entries("where")) {
    if (entry.members.empty()) fields.refuse(node, entry.name + " needs a value");
    std::erase_if(selection.where, [&](const NamedList& old) { return old.name == entry.name; });
    selection.where.push_back(std::move(entry));
  }
  for (const NamedList& entry : fields.entries("rename")) {
    if (entry.members.size() != 1 || entry.members[0].empty()) fields.refuse(node, entry.name + " needs one new name");
    selection.renames.emplace_back(entry.name, entry.members[0]);
  }
  fields.finish();
}

/// The keys that stand in [figure], or in a [[panel]].
void parse_view(Fields& fields, const std::string& path, Recipe& recipe) {
  const QDir folder = QFileInfo{text_of(path)}.dir();
  const Names logs = fields.texts("logs");
  if (!logs.empty()) recipe.logs = recipe.labels = recipe.groups = {};
  for (const std::string& log_path : logs) {
    const bool remote = text_of(log_path).section('/', 0, 0).contains(':') && !folder.exists(text_of(log_path));
    recipe.logs.push_back(remote ? log_path : local_name(QDir::cleanPath(folder.filePath(text_of(log_path)))));
  }
  fields.read("labels", recipe.labels);
  fields.read("groups", recipe.groups);
  const std::optional<double> from = fields.number("from", 0, 9e15);
  const std::optional<double> to = fields.number("to", from.value_or(0) + 1, 9e15);
  if (from || to) recipe.range = {std::uint64_t(from.value_or(0)), to ? std::uint64_t(*to) : log::Range{}.to};
  fields.read("title", recipe.title);
  fields.read("legend", recipe.legend);
  fields.read("x_label", recipe.x_label);
  fields.read("y_label", recipe.y_label);
  Fields::update(recipe.low, fields.number("low"));
  Fields::update(recipe.high, fields.number("high"));
  Fields::update(recipe.time_step, fields.number("time_step", 1e-3, 9e15));
  fields.choose("align", align_names(), recipe.comparing.align);
  fields.read("side_by_side", recipe.comparing.side_by_side);
  for (const std::string& pair : fields.texts("pairs")) {
    if (pair.find('=') == std::string::npos)
      fields.refuse(*fields.find("pairs"), "a pair is two kernels' names as A=B");
    recipe.comparing.pairs.push_back(log::parse_pair(pair));
  }
  fields.choose("each", each_names, recipe.each);
}

void parse_figure(const toml::node& node, const std::string& path, Recipe& recipe) {
  Fields fields{node, path};
  parse_view(fields, path, recipe);
  fields.read("style", recipe.style);
  fields.read("greyscale", recipe.greyscale);
  Fields::update(recipe.width, fields.number("width", 1.5, 40));
  Fields::update(recipe.height, fields.number("height", 0.75, 40));
  Fields::update(recipe.font_size, fields.number("font_size", 7, 72));
  Fields::update(recipe.columns, fields.whole("columns", 1, most_panels));
  Fields::update(recipe.share_axes, fields.get<bool>("share_axes", "true or false"));
  fields.read("explain_errors", recipe.explain_errors);
  fields.read("macros", recipe.macros);
  fields.read("outputs", recipe.outputs);
  fields.finish();
}

/// The keys that stand at the top of a file, or in a [[panel]].
void parse_content(Fields& fields, const std::string& path, Recipe& recipe) {
  fields.read("microseconds", recipe.arrangement.microseconds);
  fields.read("fold", recipe.arrangement.fold);
  for (const toml::node* node : fields.list("track")) {
    if (recipe.arrangement.tracks.size() == most_tracks) fields.refuse(*node, "the limit is 64 tracks");
    recipe.arrangement.tracks.push_back(parse_track(*node, path));
  }
  for (const toml::node* node : fields.list("annotation")) {
    Fields own{*node, path};
    Annotation& note = recipe.annotations.emplace_back();
    note.cycle = std::uint64_t(own.number("cycle", 0, 9e15).value_or(0));
    own.read("text", note.text);
    own.finish();
  }
  if (const toml::node* node = fields.find("chart")) recipe.chart = parse_chart(*node, path);
  if (const toml::node* node = fields.find("select")) parse_selection(*node, path, recipe.selection);
}

Recipe parse_panel(const toml::node& node, const std::string& path) {
  Fields fields{node, path};
  Recipe panel;
  parse_content(fields, path, panel);
  parse_view(fields, path, panel);
  panel.span = fields.whole("span", 1, most_panels).value_or(1);
  fields.finish();
  if (panel.chart.has_value() == !panel.arrangement.tracks.empty())
    fields.refuse(node, "a panel needs either a chart or tracks");
  return panel;
}

Recipe parse_over(Recipe recipe, const toml::table& table, const std::string& path) {
  Fields fields{table, path};
  if (fields.number("version").value_or(recipe_version) > recipe_version) {
    fields.refuse(*table.get("version"), "this file needs a newer Warpsight");
  }
  fields.get<std::string>("base", "the name of a file");
  fields.read("description", recipe.arrangement.description);
  parse_content(fields, path, recipe);
  for (const toml::node* node : fields.list("formula")) {
    Fields own{*node, path};
    NamedFormula& entry = recipe.arrangement.formulas.emplace_back();
    own.read("name", entry.name);
    own.read("formula", entry.formula);
    own.finish();
  }
  for (const toml::node* node : fields.list("panel")) {
    if (recipe.panels.size() == most_panels) fields.refuse(*node, "the limit is 26 panels");
    if (recipe.chart || !recipe.arrangement.tracks.empty())
      fields.refuse(*node, "with panels, each chart and track belongs to one: write [panel.chart] or [[panel.track]]");
    recipe.panels.push_back(parse_panel(*node, path));
  }
  for (const toml::node* node : fields.list("number")) {
    if (recipe.numbers.empty() && recipe.has_content()) fields.refuse(*node, "numbers need a recipe of their own");
    const NumberSpec number = parse_number(*node, path);
    if (std::ranges::count(recipe.numbers, number.name, &NumberSpec::name) > 0)
      fields.refuse(*node, "there is already a number called " + number.name);
    recipe.numbers.push_back(number);
  }
  if (const toml::node* node = fields.find("figure")) parse_figure(*node, path, recipe);
  fields.finish();
  return recipe;
}

Recipe parse_with_bases(const toml::table& table, const std::string& path, const Reach& reach, Names& bases) {
  const std::optional<std::string> named = table["base"].value<std::string>();
  if (!named) return parse_recipe(table, path);
  const Location where{path, table.get("base")->source().begin.line};
  if (bases.size() == most_bases) throw InputError(where, "the chain of `base` files leads in a circle");
  const std::string base = QDir::cleanPath(QFileInfo{text_of(path)}.dir().filePath(text_of(*named))).toStdString();
  reach.require(base, where);
  if (!QFileInfo::exists(text_of(base))) throw InputError(where, "there is no file " + base);
  bases.push_back(base);
  Recipe start = parse_with_bases(read_toml_file(base), base, reach, bases);
  if (start.has_content() || !start.outputs.empty())
    throw InputError(where, "a base has what several recipes share, so " + base + " can have no content or outputs");
  Renames& common = start.selection.common_renames;
  common.insert(common.end(), start.selection.renames.begin(), start.selection.renames.end());
  start.selection.renames.clear();
  // What chooses among the base's logs need not fit others.
  if (!start.logs.empty() && table["figure"]["logs"]) start.selection = {.common_renames = common};
  return parse_over(std::move(start), table, path);
}

}  // namespace

Recipe parse_recipe(const toml::table& table, const std::string& path) { return parse_over({}, table, path); }

bool has_recipe_keys(const toml::table& table) {
  const auto has = [&](const char* key) { return table.contains(key); };
  return std::ranges::any_of(std::array{"figure", "chart", "panel", "number", "select"}, has) ||
         (has("base") && has("track"));
}

void require_content(const Arrangement& layout, const std::string& path) {
  if (layout.tracks.empty() && layout.formulas.empty()) {
    throw InputError(Location{path}, "a layout needs a track or a formula");
  }
}

Recipe load_recipe(const std::string& path) {
  Names bases;
  Recipe recipe = parse_with_bases(read_toml_file(path), path, Reach{path}, bases);
  if (!recipe.has_content())
    throw InputError(Location{path}, "this file has no [[track]] and no [chart], [[panel]] or [[number]]");
  return recipe;
}

std::optional<RecipeFile> load_if_recipe(const std::string& path, const std::string& folder) {
  const toml::table table = read_toml_file(path);
  if (!has_recipe_keys(table) && !path.ends_with(".recipe.toml")) return {};
  RecipeFile file;
  file.recipe = parse_with_bases(table, path, Reach{folder}, file.bases);
  return file;
}

Arrangement load_layout(const std::string& path) {
  Arrangement layout = parse_recipe(read_toml_file(path), path).arrangement;
  require_content(layout, path);
  return layout;
}

}  // namespace warpsight::gui
