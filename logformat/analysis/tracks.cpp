#include "logformat/tracks.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "logformat/analysis/stretches.h"
#include "logformat/schema/source.h"
#include "logformat/tables.h"

namespace warpsight::log {
namespace {

using Rows = TrackQuery::Rows;
using Split = SeriesQuery::Split;
using LineKey = std::pair<std::string, std::uint32_t>;

/// What to ask the log, and which of its counts make each row.
struct TrackPlan {
  SeriesQuery query;
  std::vector<TrackRow> rows;
  bool row_per_term = false;  ///< Else a row is the formula over all terms of a group.
  std::uint32_t first_group = 0;
};

[[noreturn]] void cannot_split(const Quantity& quantity, const std::string& by) {
  throw InputError("this log does not count " + quantity.name + " by " + by);
}

void split_by(Subject subject, const Quantity& quantity, SeriesQuery& query) {
  if (subject == Subject::Instruction && !quantity.by_instruction) cannot_split(quantity, "line");
  if (subject == Subject::Buffer && !quantity.by_buffer) cannot_split(quantity, "buffer");
  query.split = Split::Members;
  query.subject = subject;
}

void split_by_unit(const Quantity& quantity, SeriesQuery& query) {
  if (quantity.domain == domains::chip) cannot_split(quantity, "SM, slice or channel");
  query.split = Split::Units;
}

/// Makes each instruction of a line in `groups` a member of that line's group. A line may be of source or of PTX.
void add_line_members(const Catalog& catalog, const std::map<LineKey, std::uint32_t>& groups, bool with_ptx,
                      SeriesQuery& query) {
  for (std::uint32_t number = 0; number < catalog.programs.size(); ++number) {
    const ProgramInfo& program = catalog.programs[number];
    const auto find = [&](SourcePoint point) { return groups.find({program.file_of(point), point.line}); };
    for (std::uint32_t index = 0; index < program.instructions.size(); ++index) {
      auto group = find(program.instructions[index].shown);
      if (group == groups.end() && with_ptx) group = find(program.instructions[index].ptx);
      if (group != groups.end()) query.members.push_back({index, number, group->second});
    }
  }
}

void apply_scope(const Catalog& catalog, const Scope& scope, const Quantity& quantity, TrackPlan& plan) {
  switch (scope.kind) {
    case Scope::Kind::Chip: return;
    case Scope::Kind::Unit:
      split_by_unit(quantity, plan.query);
      if (scope.id >= quantity.units)
        throw InputError("this chip has no " + std::string{quantity.domain.name} + ' ' + std::to_string(scope.id));
      plan.first_group = scope.id;
      return;
    case Scope::Kind::Stream:
    case Scope::Kind::Buffer:
      split_by(scope.kind == Scope::Kind::Stream ? Subject::Stream : Subject::Buffer, quantity, plan.query);
      plan.query.members = {{scope.id}};
      return;
    case Scope::Kind::Line:
      split_by(Subject::Instruction, quantity, plan.query);
      add_line_members(catalog, {{{scope.file, scope.id}, 0}}, true, plan.query);
      return;
  }
}

/// Drops the rows that counted none of `formula`'s terms, and all but the `limit` that counted most. Keeps the order.
template <class TableRow>
void keep_busiest(std::vector<TableRow>& rows, const Formula& formula, const Layout& layout, std::size_t limit) {
  std::vector<std::pair<double, std::size_t>> ranked;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    double weight = 0;
    for (const Term term : formula.terms()) weight += layout.sum(rows[index].counts, term.metric);
    if (weight > 0) ranked.emplace_back(-weight, index);
  }
  std::sort(ranked.begin(), ranked.end());
  std::vector<bool> kept(rows.size());
  for (std::size_t rank = 0; rank < std::min(limit, ranked.size()); ++rank) kept[ranked[rank].second] = true;
  std::vector<TableRow> busiest;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    if (kept[index]) busiest.push_back(std::move(rows[index]));
  }
  rows = std::move(busiest);
}

void add_member_row(TrackPlan& plan, std::string label, Scope::Kind kind, std::uint32_t id) {
  plan.query.members.push_back({id, none, static_cast<std::uint32_t>(plan.rows.size())});
  plan.rows.push_back({std::move(label), {kind, id}});
}

void plan_lines(Reader& reader, const Formula& formula, const TrackQuery& track, TrackPlan& plan) {
  split_by(Subject::Instruction, formula.quantity(), plan.query);
  std::vector<LineRow> lines = line_table(reader, {.ptx = track.rows == Rows::PtxLines});
  keep_busiest(lines, formula, reader.layout(), track.max_rows);
  std::map<LineKey, std::uint32_t> groups;
  for (const LineRow& line : lines) {
    groups[{line.file, line.line}] = static_cast<std::uint32_t>(plan.rows.size());
    plan.rows.push_back({line_label(line.file, line.line), {Scope::Kind::Line, line.line, line.file}});
  }
  add_line_members(reader.catalog(), groups, track.rows == Rows::PtxLines, plan.query);
}

void plan_units(const Quantity& quantity, TrackPlan& plan) {
  split_by_unit(quantity, plan.query);
  for (std::uint32_t unit = 0; unit < quantity.units; ++unit) {
    const TrackRow row{std::string{quantity.domain.name} + ' ' + std::to_string(unit), {Scope::Kind::Unit, unit}};
    if (!plan.row_per_term) {
      plan.rows.push_back(row);
      continue;
    }
    for (const std::string& category : quantity.categories)
      plan.rows.push_back({row.label + ", " + category, row.scope});
  }
}

TrackPlan plan_track(Reader& reader, const Formula& formula, const TrackQuery& track) {
  const Quantity& quantity = formula.quantity();
  const Catalog& catalog = reader.catalog();
  TrackPlan plan{{track.edges, formula.terms()}};
  plan.row_per_term = track.rows == Rows::Categories || track.rows == Rows::UnitCategories;
  if (plan.row_per_term) {
    if (quantity.categories.empty()) throw InputError(quantity.name + " has no categories");
    plan.query.terms.clear();
    for (std::uint32_t category = 0; category < quantity.categories.size(); ++category) {
      plan.query.terms.push_back({formula.terms()[0].metric, category});
    }
  }
  switch (track.rows) {
    case Rows::Single:
      apply_scope(catalog, track.scope, quantity, plan);
      plan.rows = {{quantity.name, track.scope}};
      if (track.scope.kind == Scope::Kind::Chip && !track.cumulative) plan.query.signal = formula.signal();
      break;
    case Rows::Categories:
      apply_scope(catalog, track.scope, quantity, plan);
      for (const std::string& category : quantity.categories) plan.rows.push_back({category, track.scope});
      break;
    case Rows::Units:
    case Rows::UnitCategories: plan_units(quantity, plan); break;
    case Rows::Streams:
      split_by(Subject::Stream, quantity, plan.query);
      for (const std::uint32_t id : catalog.streams)
        add_member_row(plan, "stream " + std::to_string(id), Scope::Kind::Stream, id);
      break;
    case Rows::Buffers: {
      split_by(Subject::Buffer, quantity, plan.query);
      std::vector<BufferRow> buffers = buffer_table(reader);
      keep_busiest(buffers, formula, reader.layout(), track.max_rows);
      for (const BufferRow& row : buffers)
        add_member_row(plan, catalog.buffer(row.buffer)->name, Scope::Kind::Buffer, row.buffer);
      break;
    }
    case Rows::Lines:
    case Rows::PtxLines: plan_lines(reader, formula, track, plan); break;
  }
  return plan;
}

/// Turns each bin's counts into those from cycle 0 to its end.
void accumulate(Reader& reader, SeriesQuery query, Series& series) {
  if (series.bins.empty()) return;
  const std::size_t size = std::size_t{series.groups} * series.terms;
  query.edges = {0, series.bins[0].from};
  Counts before = series.bins[0].from > 0 ? reader.series(query).counts : Counts(size);
  for (std::size_t bin = 0; bin < series.bins.size(); ++bin) {
    const std::span<std::uint64_t> counts{series.counts.data() + bin * size, size};
    add_counts(counts, before);
    // A bin that lies within a sample only shows it; the bin that it ends in counts it.
    const bool counted_later = bin + 1 < series.bins.size() && series.bins[bin + 1].from < series.bins[bin].to;
    if (!counted_later) before.assign(counts.begin(), counts.end());
  }
}

/// An untimed or estimated launch counts nothing, which is not to say that it did nothing.
void blank_untimed(const Catalog& catalog, const Stretches& timed, Track& track) {
  const Stretches untimed{catalog, Timing::Untimed}, estimated{catalog, Timing::Estimated};
  if (untimed.cycles_in() + estimated.cycles_in() == 0) return;
  for (std::size_t bin = 0; bin < track.bins.size(); ++bin) {
    const Range range = track.bins[bin];
    // A stretch of estimates shares its one sample with the latency of the timed launch after it.
    if (estimated.cycles_in(range) == 0 && (untimed.cycles_in(range) == 0 || timed.cycles_in(range) > 0)) continue;
    const auto values = std::span{track.values}.subspan(bin * track.rows.size(), track.rows.size());
    if (std::ranges::all_of(values, [](float value) { return value == 0; })) std::ranges::fill(values, NAN);
  }
}

}  // namespace

Edges even_edges(Range range, std::size_t bins) {
  if (range.to <= range.from) return {};
  const std::uint64_t count = std::clamp<std::uint64_t>(bins, 1, range.cycles());
  Edges edges;
  for (std::uint64_t edge = 0; edge <= count; ++edge) {
    edges.push_back(range.from + range.cycles() / count * edge + range.cycles() % count * edge / count);
  }
  return edges;
}

Track read_track(Reader& reader, const TrackQuery& query) {
  const Formula formula{query.formula, reader.layout(), reader.catalog().run.chip.core_hz};
  TrackPlan plan = plan_track(reader, formula, query);
  Series series = reader.series(plan.query);
  if (query.cumulative) accumulate(reader, plan.query, series);

  Track track{formula.quantity(), std::move(plan.rows), series.bins, {}, series.extremes};
  const bool one_unit = plan.query.split == Split::Units;
  const bool plain_counts = plan.row_per_term || track.quantity.is_counter;
  const double factor = plain_counts ? track.quantity.scale : query.cumulative ? 0 : formula.factor(one_unit);
  const std::size_t rows = track.rows.size();
  const Stretches timed{reader.catalog(), Timing::Timed}, estimated{reader.catalog(), Timing::Estimated};
  track.values.resize(track.bins.size() * rows, NAN);
  for (std::size_t bin = 0; bin < track.bins.size(); ++bin) {
    if (track.bins[bin].cycles() == 0) continue;
    const Range counted{query.cumulative ? 0 : track.bins[bin].from, track.bins[bin].to};
    // A bin that is partly estimated shows the rates of the rest, which the estimates would only water down.
    const std::uint64_t unseen = query.cumulative ? 0 : estimated.cycles_in(counted);
    const auto cycles = static_cast<double>(unseen < counted.cycles() ? counted.cycles() - unseen : counted.cycles());
    float* values = &track.values[bin * rows];
    if (factor > 0) {
      const double scale = query.cumulative ? factor : factor / cycles;
      const std::uint64_t* counts = series.counts_of(bin, plan.first_group).data();
      for (std::size_t row = 0; row < rows; ++row) values[row] = static_cast<float>(quick_double(counts[row]) * scale);
      continue;
    }
    const double slowness = reader.catalog().timebase.slowness(counted.from, counted.to);
    const ElapsedCycles time = elapsed(cycles, static_cast<double>(timed.cycles_in(counted)), slowness);
    for (std::size_t row = 0; row < rows; ++row) {
      const CountsView counts = series.counts_of(bin, plan.first_group + row);
      values[row] = static_cast<float>(query.cumulative ? formula.total(counts, time, one_unit)
                                                        : formula.rate(counts, time, one_unit));
    }
  }
  if (!query.cumulative) blank_untimed(reader.catalog(), timed, track);
  return track;
}

ExtremesSearch::ExtremesSearch(Reader& reader, const TrackQuery& query, const std::vector<Range>& bins) {
  const Formula formula{query.formula, reader.layout(), reader.catalog().run.chip.core_hz};
  TrackPlan plan = plan_track(reader, formula, query);
  rows_ = plan.rows.size();
  first_row_ = plan.first_group * (plan.row_per_term ? plan.query.terms.size() : 1);
  plan.query.edges.clear();
  rest_ = {std::move(plan.query), plan.row_per_term ? "" : query.formula, rows_ > 0 ? bins : std::vector<Range>{}};
}

bool ExtremesSearch::advance(Reader& reader, std::uint32_t milliseconds) {
  if (rest_.bins.empty()) return true;
  rest_.milliseconds = milliseconds;
  const std::vector<Extremes> answer = reader.extremes(rest_);
  const std::size_t width = rows_of(rest_, reader.layout());
  for (std::size_t first = 0; first < answer.size(); first += width) {
    const auto own = std::span{answer}.subspan(first + first_row_, rows_);
    found_.insert(found_.end(), own.begin(), own.end());
  }
  rest_.bins.erase(rest_.bins.begin(), rest_.bins.begin() + static_cast<std::ptrdiff_t>(answer.size() / width));
  return rest_.bins.empty();
}

std::vector<double> rate_by_unit(Reader& reader, const std::string& formula, Range range) {
  const Track track = read_track(reader, {formula, {range.from, std::max(range.from, range.to)}, Rows::Units});
  return {track.values.begin(), track.values.end()};
}

}  // namespace warpsight::log
