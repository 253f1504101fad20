#include "gui/model/track_data.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "gui/model/address_track.h"
#include "gui/model/memory_reading.h"
#include "gui/model/pipeline_view.h"
#include "gui/model/warp_states.h"

namespace warpsight::gui {
namespace {

constexpr std::uint64_t most_blocks = 300'000;

/// Makes new rows, each the sum of the old rows that `target` sends to it.
void regroup(TrackData& data, const std::vector<std::size_t>& target, std::vector<log::TrackRow> rows) {
  log::Track& track = data.track;
  if (data.search) {
    for (std::size_t& place : data.search->places) place = target[place];
  }
  std::vector<float> values(track.bins.size() * rows.size(), NAN);
  for (std::size_t bin = 0; bin < track.bins.size(); ++bin) {
    for (std::size_t row = 0; row < target.size(); ++row) {
      float& sum = values[bin * rows.size() + target[row]];
      sum = std::isnan(sum) ? track.value(bin, row) : sum + track.value(bin, row);
    }
  }
  track.values = std::move(values);
  track.rows = std::move(rows);
}

void group_states(TrackData& data) {
  std::vector<std::size_t> target;
  for (const log::TrackRow& row : data.track.rows) target.push_back(group_of_state(row.label));
  std::vector<log::TrackRow> rows;
  for (const char* group : state_groups) rows.push_back({group, {}});
  regroup(data, target, std::move(rows));
}

void sort_rows(TrackData& data) {
  const log::Track& track = data.track;
  std::vector<double> sums(track.rows.size());
  for (std::size_t index = 0; index < track.values.size(); ++index) {
    if (std::isfinite(track.values[index])) sums[index % sums.size()] += track.values[index];
  }
  std::vector<std::size_t> order(sums.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) { return sums[a] > sums[b]; });
  std::vector<std::size_t> target(order.size());
  std::vector<log::TrackRow> rows;
  for (const std::size_t row : order) {
    target[row] = rows.size();
    rows.push_back(track.rows[row]);
  }
  regroup(data, target, std::move(rows));
}

double finite_sum(const log::Track& track, std::size_t bin) {
  double sum = 0;
  for (std::size_t row = 0; row < track.rows.size(); ++row) {
    if (std::isfinite(track.value(bin, row))) sum += track.value(bin, row);
  }
  return sum;
}

void turn_into_shares(log::Track& track) {
  for (std::size_t bin = 0; bin < track.bins.size(); ++bin) {
    const double sum = finite_sum(track, bin);
    for (float& value : std::span{track.values}.subspan(bin * track.rows.size(), track.rows.size())) {
      value = float(log::quotient(value, sum));
    }
  }
}

/// Each bin's change for each cycle, since the samples before its own.
void differentiate(log::Track& track) {
  const std::size_t rows = track.rows.size();
  std::vector<float> changes(track.values.size(), NAN);
  const auto middle = [&](std::size_t bin) { return double(track.bins[bin].from + track.bins[bin].to) / 2; };
  for (std::size_t bin = 1, before = 0; bin < track.bins.size(); ++bin) {
    if (track.bins[bin] != track.bins[bin - 1]) before = bin - 1;
    for (std::size_t row = 0; row < rows; ++row) {
      const double change = track.value(bin, row) - track.value(before, row);
      changes[bin * rows + row] = float(log::quotient(change, middle(bin) - middle(before)));
    }
  }
  track.values = std::move(changes);
}

void plan_search(log::Reader& reader, log::TrackQuery query, TrackData& data) {
  const TrackSpec& spec = data.spec;
  log::Track& track = data.track;
  if (!spec.spikes || spec.is_derived()) track.band.clear();
  if (!spec.spikes || !track.band.empty() || track.bins.empty()) return;
  std::vector<log::Range> distinct = track.bins;
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  if (reader.totals({distinct.front().from, distinct.back().to}).samples <= distinct.size()) return;
  std::vector<std::size_t> places(track.rows.size());
  std::iota(places.begin(), places.end(), 0);
  query.cumulative = false;
  std::vector<float> rates = spec.cumulative ? log::read_track(reader, query).values : track.values;
  data.search = SpikeSearch{{reader, query, track.bins}, std::move(rates), std::move(places)};
}

/// A row for each counter that `ratio` adds up, or for each category if it is a rate of one. It may have no rows.
log::Track parts_of(log::Reader& reader, const log::RatioInfo& ratio, log::TrackQuery query) {
  const log::Layout& layout = reader.layout();
  const auto is_absent = [&](const std::string& term) { return layout.find_metric(term) == log::none; };
  if (ratio.numerator.empty() || std::ranges::any_of(ratio.numerator, is_absent)) return {};
  if (ratio.numerator.size() == 1) {
    query.formula = ratio.numerator[0];
    query.rows = Rows::Categories;
    const bool has_categories = !layout.schema().metrics[layout.find_metric(query.formula)].categories.empty();
    return has_categories && ratio.denominator.empty() ? log::read_track(reader, query) : log::Track{};
  }
  log::Track parts;
  for (const std::string& term : ratio.numerator) {
    query.formula = term;
    const log::Track part = log::read_track(reader, query);
    parts.bins = part.bins;
    parts.values.resize(part.bins.size() * ratio.numerator.size());
    for (std::size_t bin = 0; bin < part.bins.size(); ++bin)
      parts.values[bin * ratio.numerator.size() + parts.rows.size()] = part.value(bin);
    parts.rows.push_back({text_of(term).section('.', 1).section('_', 0, 0).toStdString(), {}});
  }
  return parts;
}

/// Splits a rate into a row for each of its parts, as bandwidth into reads and writes, or power into components.
void split_into_terms(log::Reader& reader, const log::TrackQuery& query, log::Track& track) {
  const auto& ratios = reader.layout().schema().ratios;
  const auto ratio = std::find_if(ratios.begin(), ratios.end(), [&](auto& r) { return r.name == query.formula; });
  log::Track parts = ratio == ratios.end() ? log::Track{} : parts_of(reader, *ratio, query);
  if (parts.rows.empty()) return;
  turn_into_shares(parts);
  for (std::size_t index = 0; index < parts.values.size(); ++index) {
    const float whole = track.value(index / parts.rows.size());
    parts.values[index] = whole == 0 ? 0 : parts.values[index] * whole;
  }
  track.rows = std::move(parts.rows);
  track.values = std::move(parts.values);
}

void place_blocks(std::vector<log::BlockRecord> blocks, TrackData& data) {
  std::erase_if(blocks, [&](const log::BlockRecord& block) { return block.sm != data.spec.scope.id; });
  std::stable_sort(blocks.begin(), blocks.end(), [](auto& a, auto& b) { return a.start_cycle < b.start_cycle; });
  std::vector<std::uint64_t> free_from;
  for (const log::BlockRecord& block : blocks) {
    std::uint32_t slot = 0;
    while (slot < free_from.size() && free_from[slot] > block.start_cycle) ++slot;
    if (slot == free_from.size()) free_from.push_back(0);
    free_from[slot] = block.end_cycle;
    data.blocks.push_back({block, slot});
  }
  data.block_slots = std::uint32_t(free_from.size());
}

/// The mean number of blocks on each SM in each bin.
void count_blocks(const std::vector<log::BlockRecord>& blocks, std::uint32_t sms, TrackData& data) {
  log::Track& track = data.track;
  for (std::uint32_t sm = 0; sm < sms; ++sm) {
    track.rows.push_back({"SM " + std::to_string(sm), {log::Scope::Kind::Unit, sm, {}}});
  }
  for (std::size_t bin = 0; bin + 1 < data.edges.size(); ++bin) {
    track.bins.push_back({data.edges[bin], data.edges[bin + 1]});
  }
  // Arrivals and departures are summed first, so that a long block costs no more than a short one.
  std::vector<double> steps((track.bins.size() + 1) * sms);
  const auto step = [&](std::uint64_t cycle, std::uint32_t sm, double sign) {
    if (cycle >= data.edges.back() || sm >= sms) return;
    cycle = std::max(cycle, data.edges.front());
    const std::size_t bin = data.bin_at(double(cycle));
    const double rest = double(track.bins[bin].to - cycle) / double(track.bins[bin].cycles());
    steps[bin * sms + sm] += sign * rest;
    steps[(bin + 1) * sms + sm] += sign * (1 - rest);
  };
  for (const log::BlockRecord& block : blocks) {
    step(block.start_cycle, block.sm, 1);
    step(block.end_cycle, block.sm, -1);
  }
  for (std::size_t index = 0; index < track.bins.size() * sms; ++index) {
    steps[index + sms] += steps[index];
    track.values.push_back(steps[index] < 1e-9 ? 0 : float(steps[index]));
  }
}

void read_blocks(log::Reader& reader, TrackData& data) {
  if (const std::uint64_t until = reader.catalog().blocks_until; data.axis.range().to > until) {
    throw InputError("The log's budget left blocks out from cycle " + std::to_string(until) +
                     " on. Zoom in on the time before, or see sm.occupancy.");
  }
  if (reader.catalog().blocks == 0) throw InputError("This log records no finished blocks.");
  log::BlocksInRange found = reader.blocks(data.axis.range(), most_blocks);
  if (found.too_many) throw InputError("There are too many blocks here to draw. Zoom in to see them.");
  data.unit = "blocks";
  data.track.quantity.domain = domains::sm;
  data.track.quantity.description = "Blocks that are resident on each SM";
  if (data.spec.scope.kind == log::Scope::Kind::Unit) return place_blocks(std::move(found.blocks), data);
  count_blocks(found.blocks, reader.catalog().run.chip.sms, data);
}

void read_values(log::Reader& reader, TrackData& data) {
  const TrackSpec& spec = data.spec;
  const log::TrackQuery query{spec.formula, data.edges, spec.rows, spec.scope, spec.cumulative};
  log::Track& track = data.track;
  const bool from_detail = spec.by_line() && spec.scope.kind == log::Scope::Kind::Unit;
  if (from_detail) {
    read_sm_lines(reader, data);
  } else {
    track = log::read_track(reader, query);
    plan_search(reader, query, data);
  }
  describe_if_link(reader.catalog(), spec.formula, track.quantity);
  const log::Quantity& quantity = track.quantity;
  data.unit = spec.cumulative && !quantity.total_unit.empty() ? quantity.total_unit : quantity.unit;
  if (data.unit.ends_with("s/cycle")) data.unit.replace(data.unit.rfind('/'), 1, " / ");
  if (spec.kind == TrackSpec::Kind::Stack && spec.rows == Rows::Single) split_into_terms(reader, query, track);

  data.state_rows = spec.rows == Rows::Categories && spec.kind != TrackSpec::Kind::Heatmap &&
                    !quantity.categories.empty() && quantity.categories[0] == "selected";
  if (data.state_rows) group_states(data);
  if (spec.rows == Rows::Single && track.rows.size() == 1) data.spec.share = false;
  if (spec.share) {
    turn_into_shares(track);
    data.unit = "share";
  } else if (spec.rows == Rows::Single && spec.scope.kind == log::Scope::Kind::Chip && !spec.cumulative) {
    data.peak = quantity.peak;
  }
  for (int order = 0; order < spec.derivative; ++order) {
    differentiate(track);
    data.unit += " / cycle";
    data.peak = 0;
  }
}

}  // namespace

double TrackData::stack_end(std::size_t bin, double sign) const {
  double sum = 0;
  for (std::size_t row = 0; row < track.rows.size(); ++row) {
    if (sign * track.value(bin, row) > 0) sum += track.value(bin, row);
  }
  return sum;
}

double TrackData::top_of(const Spike& spike) const {
  return spike.excess +
         (spec.kind == TrackSpec::Kind::Stack ? stack_end(spike.bin) : track.value(spike.bin, spike.row));
}

std::size_t TrackData::bin_at(double cycle) const {
  if (edges.empty() || cycle < double(edges.front()) || cycle >= double(edges.back())) return log::none;
  return std::size_t(std::upper_bound(edges.begin(), edges.end(), std::uint64_t(cycle)) - edges.begin() - 1);
}

bool TrackData::owns_samples(std::size_t bin) const {
  const std::vector<log::Range>& bins = track.bins;
  const bool repeated = bin + 1 < bins.size() && bins[bin + 1].cycles() > 0 && bins[bin + 1].from == bins[bin].from;
  return bins[bin].cycles() > 0 && !repeated && bins[bin].to <= edges.back();
}

bool TrackData::is_heatmap() const {
  return spec.kind == TrackSpec::Kind::Heatmap || spec.kind == TrackSpec::Kind::Addresses ||
         (spec.kind == TrackSpec::Kind::Blocks && spec.scope.kind != log::Scope::Kind::Unit);
}

TrackData read_track_data(log::Reader& reader, const TrackSpec& spec, const TimeAxis& axis, int pixels) {
  TrackData data{.spec = spec, .axis = axis, .edges = axis.edges(pixels)};
  if (spec.has_lanes()) return data;
  if (spec.kind == TrackSpec::Kind::Pipeline) {
    data.pipeline = std::make_shared<const PipelineView>(read_pipeline_view(reader, axis.range()));
    return data;
  }
  if (spec.kind == TrackSpec::Kind::Addresses) {
    read_addresses(reader, data);
    return data;
  }
  spec.kind == TrackSpec::Kind::Blocks ? read_blocks(reader, data) : read_values(reader, data);
  if (spec.sorted && !data.state_rows && !data.track.rows.empty()) sort_rows(data);
  return data;
}

QString track_csv(const TrackData& data, const QString& title) {
  if (data.pipeline) return data.pipeline->csv();
  const log::Track& track = data.track;
  QString csv = "from_cycle,to_cycle";
  if (!data.blocks.empty()) csv += ",kernel,block";
  const QString unit = data.unit.empty() ? "" : " (" + text_of(data.unit) + ')';
  for (const log::TrackRow& row : track.rows) {
    csv += ',' + csv_text(title + (track.rows.size() > 1 ? ": " + text_of(row.label) : "") + unit);
  }
  csv += '\n';
  for (const PlacedBlock& block : data.blocks) {
    const log::BlockRecord& at = block.record;
    csv += QString{"%1,%2,%3,%4\n"}.arg(at.start_cycle).arg(at.end_cycle).arg(at.kernel).arg(at.block);
  }
  for (std::size_t bin = 0; bin < track.bins.size(); ++bin) {
    if (!data.owns_samples(bin)) continue;
    csv += QString::number(track.bins[bin].from) + ',' + QString::number(track.bins[bin].to);
    for (std::size_t row = 0; row < track.rows.size(); ++row) csv += ',' + csv_number(track.value(bin, row));
    csv += '\n';
  }
  return csv;
}

}  // namespace warpsight::gui
