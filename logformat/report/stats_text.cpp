#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "logformat/findings.h"
#include "logformat/program_counters.h"
#include "logformat/report/signals.h"
#include "logformat/report/text.h"
#include "logformat/summary.h"
#include "logformat/tables.h"
#include "support/text.h"

namespace warpsight::log {
namespace {

constexpr std::size_t text_width = 100;
constexpr std::size_t kernels_in_overview = 10;
constexpr std::size_t kernels_in_summary = 5;
constexpr std::size_t findings_in_summary = 3;

std::string wrapped(std::string_view text, std::string_view indent) {
  std::string lines;
  for (const std::size_t room = text_width - indent.size(); !text.empty();) {
    std::size_t length = text.size() <= room ? text.size() : text.rfind(' ', room);
    if (length == std::string_view::npos) length = std::min(text.find(' '), text.size());
    lines.append(indent).append(printable(text.substr(0, length))).append(1, '\n');
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return lines;
}

std::string findings_text(const std::vector<Finding>& findings, std::size_t limit) {
  std::string text;
  for (std::size_t index = 0; index < std::min(limit, findings.size()); ++index) {
    const Finding& finding = findings[index];
    text += fmt::format("  {}. {} ({}, about {} of kernel time)\n", index + 1, printable(finding.title), finding.rule,
                        format_percent(finding.share));
    text += wrapped(finding.text + ' ' + finding.advice, "     ");
  }
  return text;
}

const std::vector<std::string> rate_headings{"cycles", "IPC", "occupancy", "L1 hits", "L2 hits", "DRAM"};

void add_rates_row(TextTable& table, std::vector<std::string> cells, const Layout& layout, CountsView counts,
                   double cycles) {
  const auto rate = [&](std::string_view name) { return layout.signal(name, counts, cycles); };
  cells.insert(cells.end(), {format_number(cycles), fmt::format("{:.2f}", cycles > 0 ? rate("sm.ipc") : 0),
                             format_percent(rate("sm.occupancy")), format_percent(rate("l1.hit_rate")),
                             format_percent(rate("l2.hit_rate")), format_value(rate("dram.bandwidth"), "B/s")});
  table.add(std::move(cells));
}

TextTable rates_table(std::vector<std::string> headings, const std::string& alignment) {
  TextTable table{alignment + std::string(rate_headings.size(), 'r')};
  headings.insert(headings.end(), rate_headings.begin(), rate_headings.end());
  table.add(std::move(headings));
  return table;
}

/// The launches of each kernel together, the costliest first.
std::string costliest_kernels(Reader& reader, Range range, std::size_t limit) {
  struct Launches {
    const Kernel* first = nullptr;
    double count = 0;
    double cycles = 0;
    Counts counts;
  };
  std::map<std::string, Launches> by_name;
  for (const KernelRow& row : kernel_table(reader, range)) {
    const Kernel* kernel = reader.catalog().kernel(row.kernel);
    if (!kernel->timed) continue;
    Launches& launches = by_name[kernel->name];
    if (launches.count++ == 0) launches = {kernel, 1, 0, Counts(row.counts.size())};
    launches.cycles += static_cast<double>(row.range.cycles());
    add_counts(launches.counts, row.counts);
  }
  if (by_name.empty()) return {};
  std::multimap<double, const Launches*> ranked;
  for (const auto& entry : by_name) ranked.emplace(-entry.second.cycles, &entry.second);

  TextTable table = rates_table({"kernel", "launches"}, "lr");
  std::size_t shown = 0;
  for (const auto& [order, launches] : ranked) {
    if (shown++ == limit) break;
    add_rates_row(table, {launches->first->short_name(), format_number(launches->count)}, reader.layout(),
                  launches->counts, launches->cycles);
  }
  return table.text("  ") + (ranked.size() > limit ? fmt::format("  and {} more\n", ranked.size() - limit) : "");
}

std::string totals_text(const Layout& layout, const Totals& totals) {
  TextTable table{"lrl"};
  for (std::uint32_t index = 0; index < layout.metrics(); ++index) {
    const MetricInfo& metric = layout.schema().metrics[index];
    const double sum = layout.sum(totals.counts, index);
    if (sum == 0) continue;
    table.add({metric.name, format_number(sum), metric.unit});
    for (std::size_t category = 0; category < metric.categories.size(); ++category) {
      const auto count = static_cast<double>(totals.counts[layout.place(index).first_column + category]);
      // Numbered banks would bury the rest.
      if (count < sum / 200 || count == 0 || metric.domain == "DRAM channel") continue;
      table.add({"  " + metric.categories[category], format_number(count), format_percent(count / sum)});
    }
  }
  for (std::uint32_t signal = layout.metrics(); signal < layout.signals(); ++signal) {
    const RatioInfo& ratio = layout.schema().ratios[signal - layout.metrics()];
    const std::string value =
        format_value(layout.signal(signal, totals.counts, static_cast<double>(totals.range.cycles())), ratio.unit);
    if (value == "-") continue;
    table.add({ratio.name, value, value.ends_with(ratio.unit) || value.ends_with('%') ? "" : ratio.unit});
  }
  return table.text("  ");
}

std::string kernels_text(Reader& reader, Range range) {
  TextTable table = rates_table({"id", "kernel", "stream", "start"}, "rlrr");
  for (const KernelRow& row : kernel_table(reader, range)) {
    const Kernel& kernel = *reader.catalog().kernel(row.kernel);
    add_rates_row(table,
                  {std::to_string(kernel.id), kernel.short_name(), std::to_string(kernel.stream),
                   format_count(kernel.start_cycle)},
                  reader.layout(), row.counts, static_cast<double>(row.range.cycles()));
  }
  return table.text();
}

std::string streams_text(Reader& reader, Range range, double cycles) {
  TextTable table = rates_table({"stream", "warp instructions"}, "rr");
  for (const StreamRow& row : stream_table(reader, range)) {
    add_rates_row(table,
                  {std::to_string(row.stream), format_number(reader.layout().sum(row.counts, "sm.warp_instructions"))},
                  reader.layout(), row.counts, cycles);
  }
  return table.text();
}

std::string main_state(const Layout& layout, CountsView counts) {
  const std::uint32_t metric = layout.find_metric("sm.warp_states");
  if (layout.sum(counts, metric) == 0 || layout.schema().metrics[metric].categories.empty()) return "-";
  const CountsView states = counts.subspan(layout.place(metric).first_column, layout.place(metric).columns);
  return layout.schema()
      .metrics[metric]
      .categories[static_cast<std::size_t>(std::max_element(states.begin(), states.end()) - states.begin())];
}

/// The counters that rows of this kind have.
std::vector<std::uint32_t> counters_by(const Layout& layout, StatsQuery::By by) {
  std::vector<std::uint32_t> metrics = signals_by(layout, by);
  std::erase_if(metrics, [&](std::uint32_t signal) { return signal >= layout.metrics(); });
  return metrics;
}

/// A heading and a cell for each figure of a line. An imported log has only its own counters to show.
std::vector<std::pair<std::string, std::string>> line_figures(const Layout& layout, CountsView counts,
                                                              CountsView totals) {
  const auto sum = [&](std::string_view name) { return layout.sum(counts, name); };
  if (layout.find_metric("sm.warp_states") == none) {
    std::vector<std::pair<std::string, std::string>> figures;
    for (const std::uint32_t metric : counters_by(layout, StatsQuery::By::Line)) {
      const std::string& name = layout.signal_name(metric);
      if (layout.sum(totals, metric) > 0)
        figures.emplace_back(name.substr(name.find('.') + 1), format_number(sum(name)));
    }
    return figures;
  }
  return {{"warp time", format_percent(quotient(sum("sm.warp_states"), layout.sum(totals, "sm.warp_states")))},
          {"mostly", main_state(layout, counts)},
          {"instructions", format_number(sum("sm.warp_instructions"))},
          {"lanes", format_number(quotient(sum("sm.thread_instructions"), sum("sm.warp_instructions")))},
          {"sectors/request", format_number(quotient(sum("l1.load_sectors") + sum("l1.store_sectors"),
                                                     sum("l1.load_requests") + sum("l1.store_requests")))},
          {"L1 hits", format_percent(quotient(sum("l1.load_hits"), sum("l1.load_sectors")))},
          {"conflicts", format_number(sum("shared.bank_conflicts"))}};
}

std::string lines_text(Reader& reader, Range range, CountsView totals) {
  const std::vector<LineRow> rows = line_table(reader, {range});
  if (rows.empty()) return "Nothing was counted by line.\n";
  std::vector<std::string> cells{"line"};
  for (auto& figure : line_figures(reader.layout(), totals, totals)) cells.push_back(std::move(figure.first));
  cells.emplace_back("source");
  TextTable table{'l' + std::string(cells.size() - 2, 'r') + 'l'};
  table.add(cells);
  std::string file, source;
  std::vector<std::string_view> texts;
  for (const LineRow& row : rows) {
    const bool traced = row.file.ends_with(program_counter_suffix);  // Then its text is in the listing.
    const std::uint32_t line = traced ? row.other_line : row.line;
    if ((traced ? row.other_file : row.file) != file) {
      file = traced ? row.other_file : row.file;
      source = reader.source(file).value_or("");
      texts = trimmed_lines(source);
    }
    cells = {line_label(row.file, row.line)};
    for (auto& figure : line_figures(reader.layout(), row.counts, totals)) cells.push_back(std::move(figure.second));
    cells.push_back(line >= 1 && line <= texts.size() ? shortened(texts[line - 1], 60) : "");
    table.add(cells);
  }
  return table.text();
}

std::string buffers_text(Reader& reader, Range range, CountsView totals) {
  const Layout& layout = reader.layout();
  std::vector<std::uint32_t> metrics = counters_by(layout, StatsQuery::By::Buffer);
  // Sectors and bytes are traffic; the other counters would make the table too wide to read.
  std::erase_if(metrics, [&](std::uint32_t metric) {
    const std::string& name = layout.signal_name(metric);
    return layout.sum(totals, metric) == 0 || name == "l1.ideal_sectors" ||
           !(name.ends_with("sectors") || name.ends_with("bytes"));
  });
  std::vector<std::string> cells{"buffer", "size"};
  for (const std::uint32_t metric : metrics) cells.push_back(layout.signal_name(metric));
  TextTable table{'l' + std::string(cells.size() - 1, 'r')};
  table.add(cells);
  for (const BufferRow& row : buffer_table(reader, range)) {
    const BufferInfo& buffer = *reader.catalog().buffer(row.buffer);
    cells = {buffer.name, format_size(buffer.bytes)};
    for (const std::uint32_t metric : metrics) cells.push_back(format_number(layout.sum(row.counts, metric)));
    table.add(cells);
  }
  return table.text();
}

std::string heading(const Reader& reader, Range asked, const Totals& totals) {
  const Catalog& catalog = reader.catalog();
  std::string text =
      fmt::format("{} on {}: {}, {} cycles", printable(catalog.run.target), printable(catalog.run.chip.name),
                  status_name(catalog.status), format_count(catalog.cycles));
  if (catalog.run.chip.core_hz > 0) {
    text +=
        fmt::format(" ({} us)", format_number(static_cast<double>(catalog.cycles) / catalog.run.chip.core_hz * 1e6));
  }
  text += fmt::format(", {} samples\n", format_count(catalog.samples));
  if (asked != Range{}) {
    text += fmt::format("Counting the {} samples from cycle {} to {}.\n", format_count(totals.samples),
                        format_count(totals.range.from), format_count(totals.range.to));
  }
  if (catalog.crashed) text += "Its run died; `warpsight repair` makes the log readable by other HDF5 tools.\n";
  for (const Message& message : catalog.messages) {
    text += fmt::format("{}: {}\n", message_kind_name(message.kind), printable(message.text));
  }
  return text + '\n';
}

std::string section(std::string_view title, const std::string& body) {
  return body.empty() ? "" : fmt::format("\n{}\n{}", title, body);
}

}  // namespace

std::string stats_text(Reader& reader, const StatsQuery& query) {
  const Totals totals = run_totals(reader, query.range);
  const std::string text = heading(reader, query.range, totals);
  switch (query.by) {
    case StatsQuery::By::Kernel: return text + kernels_text(reader, query.range);
    case StatsQuery::By::Stream:
      return text + streams_text(reader, query.range, static_cast<double>(totals.range.cycles()));
    case StatsQuery::By::Line: return text + lines_text(reader, query.range, totals.counts);
    case StatsQuery::By::Buffer: return text + buffers_text(reader, query.range, totals.counts);
    case StatsQuery::By::Run: break;
  }
  const std::vector<Finding> findings = find_findings(reader, query.range);
  return text + "Totals that are not 0\n" + totals_text(reader.layout(), totals) +
         section("Kernels", costliest_kernels(reader, query.range, kernels_in_overview)) +
         section("Findings", findings_text(findings, findings.size()));
}

std::string closing_summary(const std::string& path) {
  Reader reader{path};
  return costliest_kernels(reader, {}, kernels_in_summary) +
         section("Findings", findings_text(find_findings(reader), findings_in_summary));
}

}  // namespace warpsight::log
