#include "python/bindings/values.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "logformat/analysis/stretches.h"
#include "logformat/analysis/work.h"
#include "logformat/report/signals.h"

namespace warpsight::python {
namespace {

using Rows = log::TrackQuery::Rows;

/// Samples differ in length, and a reader answers only by bins. A bin of one cycle shows the sample that it lies in, so
/// each round asks about the middle of every stretch that is still unknown.
std::vector<log::Range> samples_in(log::Reader& reader, log::Range range) {
  std::vector<log::Range> samples, unknown;
  if (const log::Range all = reader.totals(range).range; all.cycles() > 0) unknown = {all};
  while (!unknown.empty()) {
    log::Edges edges;
    for (const log::Range stretch : unknown) {
      const std::uint64_t middle = stretch.from + stretch.cycles() / 2;
      edges.insert(edges.end(), {middle, middle + 1});
    }
    const std::vector<log::Range> bins = reader.series({edges}).bins;
    std::vector<log::Range> rest;
    for (std::size_t index = 0; index < unknown.size(); ++index) {
      const log::Range stretch = unknown[index], sample = bins.at(2 * index);
      if (sample.from > edges[2 * index] || sample.to <= edges[2 * index])
        throw InputError({reader.path()}, "its samples leave out cycle " + std::to_string(edges[2 * index]));
      samples.push_back(sample);
      if (sample.from > stretch.from) rest.push_back({stretch.from, sample.from});
      if (sample.to < stretch.to) rest.push_back({sample.to, stretch.to});
    }
    unknown = std::move(rest);
  }
  std::ranges::sort(samples, {}, &log::Range::from);
  return samples;
}

/// A track has only seven digits, and counts must add up exactly. It says where there is no value.
void add_totals(log::Reader& reader, const log::Formula& formula, const log::TrackQuery& query, const log::Track& track,
                std::vector<double>& values) {
  log::SeriesQuery counts{query.edges, formula.terms()};
  if (query.rows == Rows::Units) counts.split = log::SeriesQuery::Split::Units;
  if (query.rows == Rows::Categories) {
    counts.terms.clear();
    for (std::uint32_t category = 0; category < track.rows.size(); ++category)
      counts.terms.push_back({formula.terms()[0].metric, category});
  }
  const log::Series series = reader.series(counts);
  const log::Stretches timed{reader.catalog(), log::Timing::Timed};
  for (std::size_t bin = 0; bin < series.bins.size(); ++bin) {
    const log::Range sample = series.bins[bin];
    const log::ElapsedCycles time = log::elapsed(double(sample.cycles()), double(timed.cycles_in(sample)),
                                                 reader.catalog().timebase.slowness(sample.from, sample.to));
    for (std::size_t row = 0; row < track.rows.size(); ++row) {
      values.push_back(std::isnan(track.value(bin, row)) ? NAN
                       : query.rows == Rows::Categories
                           ? double(series.counts_of(bin)[row]) * formula.quantity().scale
                           : formula.total(series.counts_of(bin, row), time, query.rows == Rows::Units));
    }
  }
}

}  // namespace

SampleTable read_samples(log::Reader& reader, const std::string& text, Rows split, log::Range range, bool totals) {
  constexpr std::size_t samples_at_once = 2048;
  if (totals && split != Rows::Single && split != Rows::Units && split != Rows::Categories)
    throw InputError("totals for each sample can be split by unit or by category");
  const log::Formula formula{text, reader.layout(), reader.catalog().run.chip.core_hz};
  SampleTable table{
      samples_in(reader, range), {}, {}, totals ? formula.quantity().total_unit : formula.quantity().unit};
  // Once even with no samples, for the columns.
  for (std::size_t first = 0; first < std::max<std::size_t>(table.samples.size(), 1); first += samples_at_once) {
    log::TrackQuery query{.formula = text, .rows = split, .max_rows = log::none};
    for (std::size_t index = first; index < std::min(first + samples_at_once, table.samples.size()); ++index) {
      if (index == first) query.edges = {table.samples[index].from};
      query.edges.push_back(table.samples[index].to);
    }
    const log::Track track = log::read_track(reader, query);
    for (std::size_t row = 0; first == 0 && row < track.rows.size(); ++row)
      table.columns.push_back(track.rows[row].label);
    if (totals) add_totals(reader, formula, query, track, table.values);
    if (!totals) table.values.insert(table.values.end(), track.values.begin(), track.values.end());
  }
  return table;
}

std::vector<double> evaluate(log::Reader& reader, const std::string& text, const log::StatsQuery& query) {
  using By = log::StatsQuery::By;
  const log::Layout& layout = reader.layout();
  const log::Formula formula{text, layout, reader.catalog().run.chip.core_hz};
  std::vector<double> values;
  const auto add = [&](const log::Work& work) { values.push_back(work.value(layout, formula)); };
  // A line or a buffer has no time of its own.
  const auto add_untimed = [&](const log::Counts& counts) {
    values.push_back(formula.total_of_columns(counts, double{NAN}));
  };
  switch (query.by) {
    case By::Run: add(log::run_totals(reader, query.range).work); break;
    case By::Kernel:
      for (const log::KernelRow& row : log::kernel_table(reader, query.range))
        add(log::work_of(layout, std::array{&row}));
      break;
    case By::Stream:
      for (const log::StreamRow& row : log::stream_table(reader, query.range)) add(row.work);
      break;
    case By::Line:
      if (!formula.quantity().by_instruction) throw InputError("this log does not count " + text + " by line");
      for (const log::LineRow& row : log::line_table(reader, {.range = query.range, .each_kernel = true}))
        add_untimed(row.counts);
      break;
    case By::Buffer:
      if (!formula.quantity().by_buffer) throw InputError("this log does not count " + text + " by buffer");
      for (const log::BufferRow& row : log::buffer_table(reader, query.range)) add_untimed(row.counts);
      break;
    default:
      for (const log::RangeRow& row : log::range_table(reader, *log::range_grouping(query.by), query.range))
        add(row.work);
  }
  return values;
}

}  // namespace warpsight::python
