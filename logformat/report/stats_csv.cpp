#include <fmt/core.h>

#include <cmath>

#include "logformat/report/signals.h"
#include "logformat/report/text.h"
#include "logformat/tables.h"

namespace warpsight::log {
namespace {

class CsvReport {
 public:
  CsvReport(const Layout& layout, StatsQuery::By by) : layout_(layout), signals_(signals_by(layout, by)) {}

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
    text += '\n';
  }

  void add_row(std::string_view leading, CountsView counts, Range range) {
    text += leading;
    for (const std::uint32_t signal : signals_) {
      if (signal >= layout_.metrics()) {
        const double value = layout_.signal(signal, counts, static_cast<double>(range.cycles()));
        text += std::isfinite(value) ? fmt::format(",{}", value) : ",";
        continue;
      }
      const Layout::Place& place = layout_.place(signal);
      for (const std::uint64_t count : counts.subspan(place.first_column, place.columns))
        text += ',' + std::to_string(count);
    }
    text += '\n';
  }

  std::string text;

 private:
  const Layout& layout_;
  std::vector<std::uint32_t> signals_;
};

}  // namespace

std::string stats_csv(Reader& reader, const StatsQuery& query) {
  const Catalog& catalog = reader.catalog();
  const Totals totals = run_totals(reader, query.range);
  CsvReport csv{reader.layout(), query.by};
  switch (query.by) {
    case StatsQuery::By::Run:
      csv.add_header("status,gpu,cycles");
      csv.add_row(
          fmt::format("{},{},{}", status_name(catalog.status), csv_field(catalog.run.chip.name), totals.range.cycles()),
          totals.counts, totals.range);
      break;
    case StatsQuery::By::Kernel:
      csv.add_header("id,name,stream,start_cycle,end_cycle,cycles,active_cycles");
      for (const KernelRow& row : kernel_table(reader, query.range)) {
        const Kernel& kernel = *catalog.kernel(row.kernel);
        csv.add_row(fmt::format("{},{},{},{},{},{},{}", kernel.id, csv_field(kernel.name), kernel.stream,
                                kernel.start_cycle, kernel.end.end_cycle, kernel.cycles(), kernel.end.active_cycles),
                    row.counts, row.range);
      }
      break;
    case StatsQuery::By::Stream:
      csv.add_header("stream");
      for (const StreamRow& row : stream_table(reader, query.range))
        csv.add_row(std::to_string(row.stream), row.counts, totals.range);
      break;
    case StatsQuery::By::Line:
      csv.add_header("kernel,file,line");
      for (const LineRow& row : line_table(reader, {.range = query.range, .each_kernel = true})) {
        csv.add_row(fmt::format("{},{},{}", row.kernel, csv_field(row.file), row.line), row.counts, {});
      }
      break;
    case StatsQuery::By::Buffer:
      csv.add_header("name,bytes");
      for (const BufferRow& row : buffer_table(reader, query.range)) {
        const BufferInfo& buffer = *catalog.buffer(row.buffer);
        csv.add_row(fmt::format("{},{}", csv_field(buffer.name), buffer.bytes), row.counts, {});
      }
      break;
  }
  return std::move(csv.text);
}

}  // namespace warpsight::log
