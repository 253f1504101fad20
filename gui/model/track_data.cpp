#include "gui/model/track_data.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "gui/model/alignment.h"
#include "gui/model/warp_states.h"

namespace warpsight::gui {
namespace {

constexpr std::uint64_t most_blocks = 300'000;

/// Makes new rows, each the sum of the old rows that `target` sends to it.
void regroup(log::Track& track, const std::vector<std::size_t>& target, std::vector<log::TrackRow> rows) {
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

void group_states(log::Track& track) {
  std::vector<std::size_t> target;
  for (const log::TrackRow& row : track.rows) target.push_back(group_of_state(row.label));
  std::vector<log::TrackRow> rows;
  for (const char* group : state_groups) rows.push_back({group, {}});
  regroup(track, target, std::move(rows));
}

void sort_rows(log::Track& track) {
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
  regroup(track, target, std::move(rows));
}

double sum_of_bin(const log::Track& track, std::size_t bin) {
  double sum = 0;
  for (std::size_t row = 0; row < track.rows.size(); ++row) {
    if (std::isfinite(track.value(bin, row))) sum += track.value(bin, row);
  }
  return sum;
}

void turn_into_shares(log::Track& track) {
  for (std::size_t bin = 0; bin < track.bins.size(); ++bin) {
    const double sum = sum_of_bin(track, bin);
    for (float& value : std::span{track.values}.subspan(bin * track.rows.size(), track.rows.size())) {
      value = float(log::quotient(value, sum));
    }
  }
}

/// Splits a rate that adds several counters, as bandwidth adds reads and writes, into a row for each.
void split_into_terms(log::Reader& reader, log::TrackQuery query, log::Track& track) {
  const auto& ratios = reader.layout().schema().ratios;
  const auto ratio = std::find_if(ratios.begin(), ratios.end(), [&](auto& r) { return r.name == query.formula; });
  if (ratio == ratios.end() || ratio->numerator.size() < 2) return;

  log::Track parts{.bins = track.bins, .values = std::vector<float>(track.bins.size() * ratio->numerator.size())};
  for (const std::string& term : ratio->numerator) {
    if (reader.layout().find_metric(term) == log::none) return;
    query.formula = term;
    const log::Track part = log::read_track(reader, query);
    for (std::size_t bin = 0; bin < track.bins.size(); ++bin) {
      parts.values[bin * ratio->numerator.size() + parts.rows.size()] = part.value(bin);
    }
    parts.rows.push_back({text_of(term).section('.', 1).section('_', 0, 0).toStdString(), {}});
  }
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
  if (reader.catalog().blocks == 0) throw InputError("This log records no finished blocks.");
  log::Blocks found = reader.blocks(data.axis.range(), most_blocks);
  if (found.too_many) throw InputError("There are too many blocks here to draw. Zoom in to see them.");
  data.unit = "blocks";
  data.track.quantity.domain = "SM";
  data.track.quantity.description = "Blocks that are resident on each SM";
  if (data.spec.scope.kind == log::Scope::Kind::Unit) return place_blocks(std::move(found.blocks), data);
  count_blocks(found.blocks, reader.catalog().run.chip.sms, data);
}

void read_values(log::Reader& reader, TrackData& data) {
  const TrackSpec& spec = data.spec;
  const log::TrackQuery query{spec.formula, data.edges, spec.rows, spec.scope, spec.cumulative};
  log::Track& track = data.track = log::read_track(reader, query);
  const log::Quantity& quantity = track.quantity;
  data.unit = spec.cumulative && !quantity.total_unit.empty() ? quantity.total_unit : quantity.unit;
  if (data.unit == "warp-cycles / cycle") data.unit = "warps";
  if (spec.kind == TrackSpec::Kind::Stack && spec.rows == Rows::Single) split_into_terms(reader, query, track);

  data.state_rows = spec.rows == Rows::Categories && spec.kind != TrackSpec::Kind::Heatmap &&
                    !quantity.categories.empty() && quantity.categories[0] == "selected";
  if (data.state_rows) group_states(track);
  if (spec.share && track.rows.size() > 1) {
    turn_into_shares(track);
    track.band.clear();
    data.unit = "share";
  } else if (spec.rows == Rows::Single && spec.scope.kind == log::Scope::Kind::Chip && !spec.cumulative) {
    data.peak = quantity.peak;
  }
}

void read_baseline(log::Reader& own, log::Reader& baseline, TrackData& data) {
  const TrackSpec& spec = data.spec;
  const bool line = spec.kind == TrackSpec::Kind::Line && spec.rows == Rows::Single;
  const bool subtracted = spec.kind == TrackSpec::Kind::Heatmap && spec.difference;
  if (!subtracted && (!line || spec.scope.kind != log::Scope::Kind::Chip)) return;
  TrackData other{.spec = spec, .edges = aligned_edges(own.catalog(), baseline.catalog(), data.edges)};
  try {
    read_values(baseline, other);
  } catch (const log::FormulaError&) {
    if (subtracted) throw InputError("The baseline does not count this, so there is no difference to show.");
    return;
  }
  for (std::size_t index = 0; index < other.track.values.size(); ++index) {
    const std::size_t bin = index / other.track.rows.size();
    if (other.edges[bin] == other.edges[bin + 1]) other.track.values[index] = NAN;
  }
  if (line) {
    data.baseline = std::move(other.track.values);
    return;
  }
  const auto same_label = [](const log::TrackRow& a, const log::TrackRow& b) { return a.label == b.label; };
  const auto &rows = data.track.rows, &other_rows = other.track.rows;
  if (!std::equal(rows.begin(), rows.end(), other_rows.begin(), other_rows.end(), same_label)) {
    throw InputError("The baseline has other rows than this log, so one cannot be taken from the other.");
  }
  std::vector<float>& values = data.track.values;
  std::transform(values.begin(), values.end(), other.track.values.begin(), values.begin(), std::minus{});
  data.is_difference = true;
  data.spec.colours = ColourMap::Diverging;
  data.spec.log_scale = false;
}

double round_ceiling(double value) {
  const double step = round_step(value / 8);
  return std::ceil(value / step - 1e-6) * step;
}

void choose_scale(TrackData& data) {
  const log::Track& track = data.track;
  log::Extremes seen, positive;
  const auto see = [&](float value) {
    if (!std::isfinite(value)) return;
    seen.add(value);
    if (value > 0) positive.add(value);
  };
  for (const float value : track.values) see(value);
  for (const log::Extremes band : track.band) see(band.high);
  for (const float value : data.baseline) see(value);
  if (data.is_difference) {
    const float reach = std::max({seen.high, -seen.low, 1e-6F});
    seen = {-reach, reach};
  }
  if (data.spec.kind == TrackSpec::Kind::Stack) {
    for (std::size_t bin = 0; bin < track.bins.size(); ++bin) see(float(sum_of_bin(track, bin)));
  }

  Scale& scale = data.scale;
  scale.log = data.spec.log_scale && positive.high > 0;
  if (scale.log) {
    scale.high = std::pow(10, std::ceil(std::log10(positive.high) - 1e-6));
    scale.low = std::clamp(std::pow(10, std::floor(std::log10(positive.low))), scale.high / 1e6, scale.high / 10);
  } else {
    scale.low = seen.low < 0 ? -round_ceiling(-seen.low) : 0;
    scale.high = seen.high > 0 ? round_ceiling(seen.high) : seen.low < 0 ? 0 : 1;
    const bool near_peak = seen.high > 0.5 * data.peak && seen.high <= 1.0001 * data.peak;
    if (near_peak || (data.peak > 0 && !(seen.high > 0))) scale.high = data.peak;
  }
  if (data.spec.low && (!scale.log || *data.spec.low > 0)) scale.low = *data.spec.low;
  if (data.spec.high) scale.high = *data.spec.high;
  if (!(scale.high > scale.low)) scale.high = scale.log ? scale.low * 10 : scale.low + std::abs(scale.low) + 1;
  if (data.peak > scale.high || data.unit == "share") data.peak = 0;
}

}  // namespace

double Scale::fraction(double value) const {
  if (!(value > low)) return 0;
  return std::min(log ? std::log(value / low) / std::log(high / low) : (value - low) / (high - low), 1.0);
}

double Scale::value_at(double fraction) const {
  return log ? low * std::pow(high / low, fraction) : low + fraction * (high - low);
}

std::vector<double> Scale::ticks(int most) const {
  const double first = log ? std::log10(low) : low;
  const double last = log ? std::log10(high) : high;
  const double step = round_step(std::max((last - first) / (std::max(most, 2) - 0.01), log ? 1.0 : 0.0));
  std::vector<double> values;
  for (int index = 0; index <= most; ++index) {
    const double value = (std::ceil(first / step - 1e-6) + index) * step;
    if (value <= last + step * 1e-6) values.push_back(log ? std::pow(10, value) : value);
  }
  return values.size() < 2 ? std::vector{low, high} : values;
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
  return spec.kind == TrackSpec::Kind::Heatmap ||
         (spec.kind == TrackSpec::Kind::Blocks && spec.scope.kind != log::Scope::Kind::Unit);
}

TrackData read_track_data(log::Reader& reader, const TrackSpec& spec, const TimeAxis& axis, int pixels,
                          log::Reader* baseline) {
  TrackData data{.spec = spec, .axis = axis, .edges = axis.edges(pixels)};
  if (spec.kind == TrackSpec::Kind::Kernels) return data;
  spec.kind == TrackSpec::Kind::Blocks ? read_blocks(reader, data) : read_values(reader, data);
  if (baseline != nullptr) read_baseline(reader, *baseline, data);
  if (spec.sorted && !data.state_rows && !data.track.rows.empty()) sort_rows(data.track);
  choose_scale(data);
  return data;
}

QString track_csv(const TrackData& data, const QString& title) {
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
