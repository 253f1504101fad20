#include "gui/model/track_spec.h"

#include <algorithm>
#include <cctype>

#include "gui/model/address_track.h"
#include "gui/model/warp_states.h"
#include "logformat/analysis/energy.h"
#include "logformat/profile/measured_log.h"
#include "logformat/tables.h"

namespace warpsight::gui {
namespace {

using Kind = TrackSpec::Kind;

bool has_banks(const log::Quantity& quantity) {
  const std::vector<std::string>& names = quantity.categories;
  return quantity.domain == domains::dram_channel && !names.empty() &&
         (quantity.name.find("bank") != std::string::npos || names.back() == std::to_string(names.size() - 1));
}

bool is_histogram(const log::Quantity& quantity) {
  return !quantity.categories.empty() && !quantity.categories[0].empty() &&
         std::isdigit(static_cast<unsigned char>(quantity.categories[0][0])) != 0;
}

QString scope_name(const log::Scope& scope, const Contents& contents, Domain domain) {
  switch (scope.kind) {
    case log::Scope::Kind::Chip: return {};
    case log::Scope::Kind::Unit: return unit_noun(domain) + ' ' + QString::number(scope.id);
    case log::Scope::Kind::Stream: return QString{"stream %1"}.arg(scope.id);
    case log::Scope::Kind::Line: return text_of(log::line_label(scope.file, scope.id));
    case log::Scope::Kind::Buffer: break;
  }
  const log::BufferInfo* buffer = contents.catalog.buffer(scope.id);
  return buffer != nullptr ? text_of(buffer->name) : QString{"buffer %1"}.arg(scope.id);
}

}  // namespace

bool TrackSpec::shows_same(const TrackSpec& other) const {
  return kind == other.kind && formula == other.formula && rows == other.rows && scope == other.scope &&
         cumulative == other.cumulative && derivative == other.derivative;
}

std::optional<log::Quantity> quantity_of(const Contents& contents, const std::string& formula) {
  try {
    return log::Formula{formula, contents.layout, contents.catalog.run.chip.core_hz}.quantity();
  } catch (const log::FormulaError&) {
    return {};
  }
}

TrackSpec track_for(const Contents& contents, const std::string& formula, std::optional<Kind> kind) {
  const log::Quantity quantity = quantity_of(contents, formula).value_or(log::Quantity{});
  const bool categories = !quantity.categories.empty();
  Kind natural = categories || formula == MetricName{"dram.bandwidth"} ? Kind::Stack : Kind::Line;
  if (is_histogram(quantity) || has_banks(quantity)) natural = Kind::Heatmap;

  TrackSpec spec{.kind = kind.value_or(natural), .formula = formula};
  if (spec.kind == Kind::Stack) {
    spec.rows = categories ? Rows::Categories : Rows::Single;
    spec.share = formula == warp_states_metric || is_histogram(quantity);
    spec.height = formula == warp_states_metric ? 110 : 80;
  } else if (spec.kind == Kind::Heatmap) {
    spec.rows = has_banks(quantity) ? Rows::UnitCategories : is_histogram(quantity) ? Rows::Categories : Rows::Units;
    spec.share = spec.rows == Rows::Categories;
    spec.colours = quantity.domain == domains::sm ? ColourMap::Viridis : ColourMap::Magma;
    spec.height = spec.rows == Rows::Units && quantity.domain != domains::sm ? 100 : 134;
  }
  return spec;
}

TrackSpec kernels_track() { return {.kind = Kind::Kernels}; }

TrackSpec ranges_track() { return {.kind = Kind::Ranges}; }

TrackSpec blocks_track() { return {.kind = Kind::Blocks, .colours = ColourMap::Cividis, .height = 134}; }

TrackSpec pipeline_track() { return {.kind = Kind::Pipeline, .height = 260}; }

TrackSpec split_track(const std::string& formula, Rows rows) {
  return {.kind = Kind::Heatmap,
          .formula = formula,
          .rows = rows,
          .log_scale = true,
          .colours = ColourMap::Magma,
          .height = 134};
}

std::vector<TrackSpec> default_tracks(const Contents& contents) {
  std::vector<TrackSpec> tracks{kernels_track()};
  if (log::is_measured(contents.catalog)) {
    for (const std::string& name : log::measured_rates(contents.layout)) tracks.push_back(track_for(contents, name));
    return tracks;
  }
  const auto add = [&](std::initializer_list<MetricName> choices, Kind kind) {
    const auto* found = std::find_if(choices.begin(), choices.end(), [&](auto name) { return contents.has(name); });
    if (found == choices.end()) return;
    const bool has_units = quantity_of(contents, found->text()).value_or(log::Quantity{}).units > 1;
    const TrackSpec track = track_for(contents, found->text(), kind == Kind::Heatmap && !has_units ? Kind::Line : kind);
    if (std::find(tracks.begin(), tracks.end(), track) == tracks.end()) tracks.push_back(track);
  };
  add({"sm.ipc", "sm.warp_instructions"}, Kind::Line);
  // The last choice here, and "dramutil" below, are keys of an imported log.
  add({"sm.warp_states", "sm.active_lanes", "WarpDivergenceBreakdown"}, Kind::Stack);
  add({"sm.ipc", "sm.warp_instructions"}, Kind::Heatmap);
  add({"l2.read_sectors"}, Kind::Heatmap);
  add({"dram.bandwidth"}, Kind::Stack);
  add({"power.watts"}, Kind::Line);
  add({"dramutil"}, Kind::Heatmap);
  if (!contents.catalog.ranges.empty()) tracks.insert(tracks.begin(), ranges_track());
  for (const log::MetricInfo& metric : contents.layout.schema().metrics) {
    if (tracks.size() >= 3) break;
    const TrackSpec track = track_for(contents, metric.name);
    if (std::find(tracks.begin(), tracks.end(), track) == tracks.end()) tracks.push_back(track);
  }
  return tracks;
}

std::vector<TrackSpec> unit_tracks(const Contents& contents, Domain domain, std::uint32_t unit,
                                   const std::string& metric) {
  std::vector<MetricName> names{MetricName{"sm.ipc"}, warp_states_metric};
  if (domain == domains::l2_slice) names = {MetricName{"l2.read_sectors"}, MetricName{"l2.hit_rate"}};
  if (domain == domains::dram_channel) names = {MetricName{"dram.bandwidth"}, MetricName{"dram.bank_accesses"}};

  std::vector<TrackSpec> tracks;
  if (!metric.empty()) tracks.push_back(track_for(contents, metric));
  for (const MetricName name : names) {
    if (contents.has(name) && name != metric) tracks.push_back(track_for(contents, name.text()));
  }
  if (domain == domains::sm && contents.catalog.blocks > 0) tracks.push_back(blocks_track());
  if (domain == domains::sm && !contents.catalog.details.empty() && contents.has(warp_states_metric)) {
    tracks.push_back(split_track(warp_states_metric.text(), Rows::Lines));
  }
  for (TrackSpec& track : tracks) {
    track.scope = {log::Scope::Kind::Unit, unit, {}};
    track.height = std::min(track.height, 100);
    if (track.rows == Rows::UnitCategories) track.rows = Rows::Categories;
  }
  return tracks;
}

std::string sum_of_present(const Contents& contents, std::initializer_list<CounterName> metrics) {
  std::string sum;
  for (const CounterName metric : metrics) {
    if (contents.has(metric)) sum += (sum.empty() ? "" : " + ") + metric.text();
  }
  return sum;
}

TrackSpec activity_track(const Contents& contents, const log::Scope& scope) {
  TrackSpec spec;
  if (scope.kind == log::Scope::Kind::Buffer) {
    spec = {.kind = Kind::Line, .formula = sum_of_present(contents, {"l1.load_sectors", "l1.store_sectors"})};
    spec.title = "L1 sectors";
  } else {
    const CounterName fallback{"sm.warp_instructions"};
    spec = track_for(contents, (contents.has(warp_states_metric) ? warp_states_metric : fallback).text());
    spec.share = false;
  }
  spec.scope = scope;
  spec.height = 70;
  return spec;
}

namespace {

QString unmarked_title(const TrackSpec& spec, const Contents& contents) {
  if (spec.has_lanes())
    return !spec.title.empty() ? text_of(spec.title) : spec.kind == Kind::Ranges ? "Ranges" : "Kernels";
  if (spec.kind == Kind::Pipeline) return spec.title.empty() ? "Async pipeline" : text_of(spec.title);
  if (spec.kind == Kind::Addresses) return address_title(spec, contents);
  const bool blocks = spec.kind == Kind::Blocks;
  const bool by_unit = spec.rows == Rows::Units || spec.scope.kind == log::Scope::Kind::Unit;
  Domain domain = domains::sm;
  if (!blocks && by_unit)
    domain = quantity_of(contents, spec.formula).value_or(log::Quantity{.domain = Domain{"unit"}}).domain;

  QString name = !spec.title.empty() ? text_of(spec.title) : blocks ? "Blocks" : metric_title(spec.formula);
  if (spec.title.empty() && !blocks && spec.by_line()) {
    name = (spec.formula == warp_states_metric ? "Warps" : name) +
           (spec.rows == Rows::Lines ? " by source line" : " by PTX line");
  }
  if (spec.scope.kind != log::Scope::Kind::Chip) return scope_name(spec.scope, contents, domain) + ": " + name;
  if (!spec.title.empty()) return name;
  if (blocks || spec.rows == Rows::Units) return name + " by " + unit_noun(domain);
  if (spec.rows == Rows::Streams) return name + " by stream";
  if (spec.rows == Rows::Buffers) return name + " by buffer";
  return name;
}

}  // namespace

QString track_title(const TrackSpec& spec, const Contents& contents) {
  const QString title = unmarked_title(spec, contents);
  // Titles are painted often, and most logs have no mark that would be worth parsing the formula for.
  if (!spec.needs_metric() || log::energy_mark(contents.layout).empty()) return title;
  return marked(title, text_of(quantity_of(contents, spec.formula).value_or(log::Quantity{}).mark));
}

}  // namespace warpsight::gui
