#include <fmt/core.h>

#include <array>
#include <cmath>

#include "logformat/analysis/energy.h"
#include "logformat/analysis/text.h"
#include "logformat/analysis/work.h"
#include "logformat/report/signals.h"

namespace warpsight::log {
namespace {

std::string csv_value(double value) { return std::isfinite(value) ? fmt::format("{}", value) : ""; }
std::string csv_count(double value) { return std::isfinite(value) ? fmt::format("{:.0f}", value) : ""; }

// Only a run with `--estimate` has these columns.
std::string estimate_headings(const Catalog& catalog) {
  return catalog.run.estimating ? ",estimated_launches,kernel_cycles_low,kernel_cycles_high" : "";
}

std::string estimate_fields(const Catalog& catalog, const Work& work) {
  if (!catalog.run.estimating) return {};
  return work.is_untimed() ? ",0,," : fmt::format(",{},{},{}", work.estimated, work.low_cycles(), work.high_cycles());
}

std::string time_headings(const Catalog& catalog) {
  return "kernel_cycles,kernel_seconds,timed_launches,untimed_launches,cut_short" + estimate_headings(catalog);
}

std::string time_fields(const Catalog& catalog, const Work& work) {
  return fmt::format("{},{},{},{},{}", csv_count(work.cycles()), csv_value(work.seconds(catalog.run.chip)), work.timed,
                     work.untimed, catalog.status != Status::Finished || work.cut_short) +
         estimate_fields(catalog, work);
}

class CsvReport {
 public:
  CsvReport(const Reader& reader, StatsQuery::By by)
      : layout_(reader.layout()), chip_(reader.catalog().run.chip), by_(by), signals_(signals_by(layout_, by)) {}

  void add_header(std::string_view leading) {
    text += leading;
    for (const std::uint32_t signal : signals_) {
      const std::string& name = layout_.signal_name(signal);
      if (signal >= layout_.metrics() || layout_.schema().metrics[signal].categories.empty()) {
        text += ',' + csv_field(name);
        continue;
      }
      for (const std::string& category : layout_.schema().metrics[signal].categories)
        text += ',' + csv_field(name + '.' + category);
    }
    if (with_energy()) {
      text += by_ == StatsQuery::By::Run || by_ == StatsQuery::By::Stream ? ",kernel_joules" : ",joules";
      text += by_ == StatsQuery::By::Line ? ",energy_mark" : ",energy_delay,energy_mark";
    }
    text += '\n';
  }

  /// The counters are from `counts`, and the ratios from `work`.
  void add_row(std::string_view leading, CountsView counts, const Work& work) {
    text += leading;
    for (const std::uint32_t signal : signals_) {
      if (signal >= layout_.metrics()) {
        text += ',' + csv_value(work.ratio(layout_, signal));
        continue;
      }
      const Layout::Place& place = layout_.place(signal);
      for (const std::uint64_t count : counts.subspan(place.first_column, place.columns))
        text += ',' + (count == 0 && work.is_untimed() ? "" : count_field(count, place.scale));
    }
    if (with_energy()) {
      const Energy energy{layout_, chip_, work};
      text += ',' + csv_value(energy.joules);
      if (by_ != StatsQuery::By::Line) text += ',' + csv_value(energy.delay_product);
      text += ',' + csv_field(energy_mark(layout_));
    }
    text += '\n';
  }

  std::string text;

 private:
  bool with_energy() const { return by_ != StatsQuery::By::Buffer && has_energy(layout_); }

  const Layout& layout_;
  const ChipInfo& chip_;
  StatsQuery::By by_;
  std::vector<std::uint32_t> signals_;
};

}  // namespace

std::string stats_csv(Reader& reader, const StatsQuery& query) {
  const Catalog& catalog = reader.catalog();
  CsvReport csv{reader, query.by};
  switch (query.by) {
    case StatsQuery::By::Run: {
      const RunTotals totals = run_totals(reader, query.range);
      csv.add_header("status,gpu,cycles," + time_headings(catalog));
      csv.add_row(fmt::format("{},{},{},{}", status_name(catalog.status), csv_field(catalog.run.chip.name),
                              totals.work.is_untimed() ? "" : std::to_string(totals.range.cycles()),
                              time_fields(catalog, totals.work)),
                  totals.counts, totals.work);
      break;
    }
    case StatsQuery::By::Kernel:
      csv.add_header("id,name,stream,start_cycle,end_cycle,cycles,active_cycles,timing,cut_short,pooled,seconds");
      for (const KernelRow& row : kernel_table(reader, query.range)) {
        const LaunchRecord& kernel = *catalog.kernel(row.kernel);
        const bool timed = row.timing != Timing::Untimed;
        csv.add_row(fmt::format("{},{},{},{},{},{},{},{},{},{},{}", kernel.id, csv_field(kernel.name), kernel.stream,
                                kernel.start_cycle, kernel.end.end_cycle, timed ? std::to_string(kernel.cycles()) : "",
                                kernel.timed && kernel.ended ? std::to_string(kernel.end.active_cycles) : "",
                                timing_name(row.timing), row.cut_short, kernel.counted_with != none,
                                csv_value(seconds_of(catalog, kernel))),
                    row.counts, work_of(reader.layout(), std::array{&row}));
      }
      break;
    case StatsQuery::By::Stream:
      csv.add_header("stream," + time_headings(catalog));
      for (const StreamRow& row : stream_table(reader, query.range))
        csv.add_row(fmt::format("{},{}", row.stream, time_fields(catalog, row.work)), row.counts, row.work);
      break;
    case StatsQuery::By::Line:
      csv.add_header("kernel,file,line,cut_short,pooled");
      for (const LineRow& row : line_table(reader, {.range = query.range, .each_kernel = true})) {
        const LaunchRecord& kernel = *catalog.kernel(row.kernel);
        csv.add_row(fmt::format("{},{},{},{},{}", row.kernel, csv_field(row.file), row.line, catalog.cut_short(kernel),
                                kernel.counted_with != none),
                    row.counts, {row.counts});
      }
      break;
    case StatsQuery::By::Buffer: {
      const Work all = run_totals(reader, query.range).work;
      // Estimated launches are left out here, like untimed ones.
      const bool estimating = catalog.run.estimating;
      csv.add_header(std::string{"name,bytes,untimed_launches,cut_short"} + (estimating ? ",estimated_launches" : ""));
      for (const BufferRow& row : buffer_table(reader, query.range)) {
        const BufferInfo& buffer = *catalog.buffer(row.buffer);
        csv.add_row(fmt::format("{},{},{},{}", csv_field(buffer.name), buffer.bytes, all.untimed,
                                catalog.status != Status::Finished || all.cut_short) +
                        (estimating ? fmt::format(",{}", all.estimated) : ""),
                    row.counts, {.counts = row.counts, .timed = all.timed, .untimed = all.untimed});
      }
      break;
    }
    case StatsQuery::By::NamedRange:
    case StatsQuery::By::Operator:
    case StatsQuery::By::Layer:
      csv.add_header(
          "name,parent,kind,detail,file,line,calls,cycles,copy_cycles,timed_launches,untimed_launches,"
          "cut_short,stand_in" +
          estimate_headings(catalog));
      for (const RangeRow& row : range_table(reader, *range_grouping(query.by), query.range)) {
        csv.add_row(
            fmt::format("{},{},{},{},{},{},{},{},{},{},{},{},{}", csv_field(row.name), csv_field(row.parent),
                        range_kind_name(row.kind), csv_field(row.detail), csv_field(row.file),
                        row.line == 0 ? "" : std::to_string(row.line), row.calls, csv_count(row.work.cycles()),
                        row.copy_cycles, row.work.timed, row.work.untimed, row.work.cut_short, row.has_stand_ins) +
                estimate_fields(catalog, row.work),
            row.work.counts, row.work);
      }
      break;
  }
  return std::move(csv.text);
}

}  // namespace warpsight::log
