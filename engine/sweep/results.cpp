#include "engine/sweep/results.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <csignal>

#include "engine/sweep/index.h"
#include "logformat/analysis/energy.h"
#include "logformat/analysis/text.h"
#include "logformat/analysis/work.h"
#include "logformat/reader.h"
#include "logformat/report/json.h"
#include "support/draft.h"
#include "support/process.h"
#include "support/text.h"

namespace warpsight::sweep {
namespace {

std::string cell_of(double value) { return std::isfinite(value) ? fmt::format("{}", value) : ""; }

/// The run's time; each counter's total, followed by its categories'; and then the ratios.
void read_totals(log::Reader& reader, PointResult& result) {
  const log::Layout& layout = reader.layout();
  const log::RunTotals run = log::run_totals(reader);
  const log::Counts& counts = run.counts;
  const log::Work& work = run.work;
  result.time =
      work.is_untimed() ? "untimed" : log::marked(format_count(work.kernel_cycles) + " kernel cycles", work.mark());
  // Only its copies counted anything, if no launch was timed.
  const auto count = [&](std::uint64_t value, double scale = 1) {
    return value == 0 && work.is_untimed() ? "" : log::count_field(value, scale);
  };
  result.totals = {{"cycles", work.is_untimed() ? "" : std::to_string(reader.catalog().cycles)},
                   {"kernel_cycles", count(work.kernel_cycles)},
                   {"kernel_seconds", cell_of(work.seconds(reader.catalog().run.chip))},
                   {"timed_launches", std::to_string(work.timed)},
                   {"untimed_launches", std::to_string(work.untimed)}};
  if (reader.catalog().run.estimating) {
    result.totals.insert(result.totals.end(), {{"estimated_launches", std::to_string(work.estimated)},
                                               {"kernel_cycles_low", count(work.low_cycles())},
                                               {"kernel_cycles_high", count(work.high_cycles())}});
  }
  if (log::has_energy(layout)) {
    const log::ChipInfo& chip = reader.catalog().run.chip;
    const log::Energy energy{layout, chip, work};
    std::size_t over_limit = 0;
    for (const log::OverLimit& stretch : log::over_power_limit(layout, chip, log::kernel_table(reader)))
      over_limit += stretch.launches.size();
    result.totals.insert(result.totals.end(), {{"kernel_joules", cell_of(energy.joules)},
                                               {log::energy_delay_name, cell_of(energy.delay_product)},
                                               {"launches_over_power_limit", count(over_limit)},
                                               {"energy_mark", log::energy_mark(layout)}});
  }
  for (std::uint32_t index = 0; index < layout.metrics(); ++index) {
    const log::MetricInfo& metric = layout.schema().metrics[index];
    const auto own = std::span{counts}.subspan(layout.place(index).first_column, layout.place(index).columns);
    result.totals.emplace_back(metric.name, count(layout.count(counts, index), metric.scale));
    for (std::size_t category = 0; category < metric.categories.size(); ++category) {
      result.totals.emplace_back(metric.name + '.' + metric.categories[category], count(own[category], metric.scale));
    }
  }
  for (std::uint32_t index = layout.metrics(); index < layout.signals(); ++index) {
    result.totals.emplace_back(layout.signal_name(index), cell_of(work.ratio(layout, index)));
  }
}

std::string csv_line(Words fields) {
  for (std::string& field : fields) field = log::csv_field(field);
  return join(fields, ",") + '\n';
}

std::string results_csv(const SweepFile& sweep, const std::vector<Point>& points,
                        const std::vector<PointResult>& results) {
  // Policies and units bring counters of their own, so points may differ in which they have.
  Words header{"benchmark", "config"};
  for (const Axis& axis : sweep.axes) header.push_back(axis.key);
  header.insert(header.end(), {"status", "cycles", "log"});
  std::map<std::string, std::size_t> columns{{"cycles", header.size() - 2}};
  for (const PointResult& result : results) {
    for (const auto& total : result.totals) {
      if (!columns.try_emplace(total.first, header.size()).second) continue;
      // sm.register_reads is both a setting and a counter.
      const bool is_varied = std::ranges::count(sweep.axes, total.first, &Axis::key) != 0;
      header.push_back(is_varied ? total.first + ".total" : total.first);
    }
  }
  std::string text = csv_line(header);
  for (std::size_t index = 0; index < points.size(); ++index) {
    const Point& point = points[index];
    const PointResult& result = results[index];
    Words row{point.benchmark->name, point.variant->machine};
    row.insert(row.end(), point.variant->values.begin(), point.variant->values.end());
    row.insert(row.end(), {result.name(), "", result.has_log ? point.log() : ""});
    row.resize(header.size());
    for (const auto& total : result.totals) row[columns[total.first]] = total.second;
    text += csv_line(row);
  }
  return text;
}

}  // namespace

const char* PointResult::name() const {
  constexpr const char* names[] = {"pending", "queued", "finished", "limited", "interrupted", "failed"};
  return names[static_cast<unsigned>(state)];
}

PointResult result_of(const Workspace& workspace, const Point& point) {
  using State = PointResult::State;
  const FolderState progress = workspace.progress(point);
  if (!progress.current) return {};
  PointResult result{.state = State::Interrupted};
  try {
    log::Reader reader{workspace.folder() / point.log()};
    result.has_log = true;
    const log::Status status = reader.catalog().status;
    // A run that was killed or crashed also reads as interrupted; only one that was asked to stop closes its log.
    if (!progress.exit_status || (status == log::Status::Interrupted && !reader.catalog().crashed)) return result;
    result.state = State::Failed;
    if (progress.exit_status != 0 || (status != log::Status::Finished && status != log::Status::Limited)) return result;
    read_totals(reader, result);
    result.state = status == log::Status::Finished ? State::Finished : State::Limited;
  } catch (const InputError&) {
    // It ended before it had a log, or the log has since been lost.
    const int status = progress.exit_status.value_or(0);
    result = {.state =
                  status == 0 || status == 128 + SIGTERM || status == 128 + SIGINT ? State::Pending : State::Failed};
  }
  return result;
}

void write_results(const Workspace& workspace, const SweepFile& sweep, const std::vector<Point>& points,
                   const std::vector<PointResult>& results) {
  replace_file(workspace.folder() / "results.csv", results_csv(sweep, points, results));
  log::JsonWriter json{1};
  json.begin_array();
  for (std::size_t index = 0; index < points.size(); ++index) {
    if (!results[index].done()) continue;
    json.begin_object();
    json.field("benchmark", points[index].benchmark->name);
    if (!points[index].benchmark->suite.empty()) json.field("suite", points[index].benchmark->suite);
    json.field("label", points[index].variant->label);
    json.field("log", points[index].log().string());
    json.field("baseline", points[index].variant->baseline);
    json.end();
  }
  json.end();
  replace_file(workspace.folder() / index_file, json.take());
}

}  // namespace warpsight::sweep
