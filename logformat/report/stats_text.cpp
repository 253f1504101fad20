#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "logformat/analysis/diff.h"
#include "logformat/analysis/energy.h"
#include "logformat/analysis/findings.h"
#include "logformat/analysis/local_log.h"
#include "logformat/analysis/text.h"
#include "logformat/analysis/work.h"
#include "logformat/report/energy_text.h"
#include "logformat/report/signals.h"
#include "logformat/report/summary.h"
#include "logformat/schema/program_counters.h"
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

void add_energy_headings(const Layout& layout, std::vector<std::string>& headings) {
  if (has_energy(layout)) headings.insert(headings.end(), {marked("energy", energy_mark(layout)), "power"});
}

void add_energy_cells(const Reader& reader, const Work& work, std::vector<std::string>& cells) {
  const Energy energy{reader.layout(), reader.catalog().run.chip, work};
  if (has_energy(reader.layout()))
    cells.insert(cells.end(), {format_value(energy.joules, "J"), format_value(energy.watts, "W")});
}

/// Some leading columns, and then the main rates of each row's launches.
class RatesTable {
 public:
  RatesTable(const Reader& reader, std::vector<std::string> headings, const std::string& alignment,
             bool with_energy = true)
      : reader_(reader), with_energy_(with_energy) {
    headings.insert(headings.end(), rate_headings.begin(), rate_headings.end());
    if (with_energy) add_energy_headings(reader.layout(), headings);
    table_ = TextTable{alignment + std::string(headings.size() - alignment.size(), 'r')};
    table_.add(std::move(headings));
  }

  void add(std::vector<std::string> cells, const Work& work) {
    const auto rate = [&](std::string_view name) { return work.ratio(reader_.layout(), name); };
    const double ipc = rate("sm.ipc");
    cells.insert(cells.end(), {format_number(work.cycles()), std::isnan(ipc) ? "-" : fmt::format("{:.2f}", ipc),
                               format_percent(rate("sm.occupancy")), format_percent(rate("l1.hit_rate")),
                               format_percent(rate("l2.hit_rate")), format_value(rate("dram.bandwidth"), "B/s")});
    if (with_energy_) add_energy_cells(reader_, work, cells);
    table_.add(std::move(cells));
  }

  std::string text(std::string_view indent = "") const { return table_.text(indent); }

 private:
  const Reader& reader_;
  bool with_energy_;
  TextTable table_{""};
};

/// The timed and estimated launches of each kernel together, the costliest first.
std::string costliest_kernels(Reader& reader, const std::vector<KernelRow>& rows, std::size_t limit, bool with_energy) {
  std::vector<std::pair<std::string, Work>> kernels;
  for (const KernelSide& kernel : kernels_of(reader.catalog())) {
    Work work = work_of(reader.layout(), rows, kernel.launches);
    if (work.known() > 0) kernels.emplace_back(kernel.short_name, std::move(work));
  }
  if (kernels.empty()) return {};
  std::ranges::stable_sort(kernels, std::greater{}, [](const auto& kernel) { return kernel.second.kernel_cycles; });

  RatesTable table{reader, {"kernel", "launches"}, "lr", with_energy};
  for (const auto& [name, work] : std::span{kernels}.first(std::min(limit, kernels.size()))) {
    table.add({marked(name, work.mark()), format_number(work.known())}, work);
  }
  return table.text("  ") + (kernels.size() > limit ? fmt::format("  and {} more\n", kernels.size() - limit) : "");
}

std::string totals_text(const Layout& layout, const RunTotals& totals) {
  TextTable table{"lrl"};
  for (std::uint32_t index = 0; index < layout.metrics(); ++index) {
    const MetricInfo& metric = layout.schema().metrics[index];
    const double sum = layout.sum(totals.counts, index);
    if (sum == 0) continue;
    const auto amount = [&](double value) {
      return metric.scale == 1 ? format_number(value) : format_value(value, metric.unit);
    };
    table.add({marked(metric.name, metric.mark), amount(sum), amount(sum).ends_with(metric.unit) ? "" : metric.unit});
    for (std::size_t category = 0; category < metric.categories.size(); ++category) {
      const double count = layout.sum(totals.counts, metric.name, metric.categories[category]);
      // Numbered banks would bury the rest.
      if (count < sum / 200 || count == 0 || metric.domain == domains::dram_channel) continue;
      table.add({"  " + metric.categories[category], amount(count), format_percent(count / sum)});
    }
  }
  for (std::uint32_t signal = layout.metrics(); signal < layout.signals(); ++signal) {
    const RatioInfo& ratio = layout.schema().ratios[signal - layout.metrics()];
    const std::string value = format_value(totals.work.ratio(layout, signal), ratio.unit);
    if (value == "-") continue;
    table.add({marked(ratio.name, layout.mark_of(signal)), value,
               value.ends_with(ratio.unit) || value.ends_with('%') ? "" : ratio.unit});
  }
  return table.text("  ");
}

std::string kernels_text(Reader& reader, const std::vector<KernelRow>& rows) {
  RatesTable table{reader, {"id", "kernel", "stream", "start"}, "rlrr"};
  for (const KernelRow& row : rows) {
    const LaunchRecord& kernel = *reader.catalog().kernel(row.kernel);
    table.add({std::to_string(kernel.id), marked(kernel.short_name(), reader.catalog().mark_of(kernel)),
               std::to_string(kernel.stream), format_count(kernel.start_cycle)},
              work_of(reader.layout(), std::array{&row}));
  }
  return table.text();
}

std::string streams_text(Reader& reader, Range range) {
  RatesTable table{reader, {"stream", "warp instructions"}, "rr"};
  for (const StreamRow& row : stream_table(reader, range)) {
    const double instructions = row.work.is_untimed() ? NAN : reader.layout().sum(row.counts, "sm.warp_instructions");
    table.add({marked(std::to_string(row.stream), row.work.mark()), format_number(instructions)}, row.work);
  }
  return table.text();
}

std::string ranges_text(Reader& reader, const StatsQuery& query, const Work& all) {
  const bool any_kind = query.by == StatsQuery::By::NamedRange;
  const std::string noun = any_kind ? "range" : query.by == StatsQuery::By::Layer ? "layer" : "operator";
  const std::vector<RangeRow> rows =
      range_table(reader, any_kind ? RangeGrouping::Tree : *range_grouping(query.by), query.range);
  if (rows.empty()) {
    return fmt::format("No work was queued in any {}. {}\n", noun,
                       any_kind ? "A program names ranges with NVTX." : "They are recorded for PyTorch.");
  }
  const bool has_copies = any_kind && std::ranges::any_of(rows, &RangeRow::copy_cycles);
  const bool has_lines = std::ranges::any_of(rows, &RangeRow::line);
  std::vector<std::string> headings{noun, "calls", "share", "cycles", "IPC", "DRAM"};
  add_energy_headings(reader.layout(), headings);
  if (has_copies) headings.emplace_back("copying");
  TextTable table{'l' + std::string(headings.size() - 1, 'r') + "ll"};
  if (has_lines) headings.insert(headings.end(), {"line", query.by == StatsQuery::By::Layer ? "class" : "inputs"});
  table.add(std::move(headings));
  for (const RangeRow& row : rows) {
    const double ipc = row.work.ratio(reader.layout(), "sm.ipc");
    std::vector<std::string> cells{
        std::string(2 * std::size_t{row.depth}, ' ') + marked(shortened(row.name, 60), row.mark()),
        format_count(row.calls),
        format_percent(quotient(row.work.cycles(), all.cycles())),
        format_number(row.work.cycles()),
        std::isnan(ipc) ? "-" : fmt::format("{:.2f}", ipc),
        format_value(row.work.ratio(reader.layout(), "dram.bandwidth"), "B/s")};
    add_energy_cells(reader, row.work, cells);
    if (has_copies) cells.push_back(format_count(row.copy_cycles));
    const bool shows_detail = !any_kind || row.kind == RangeKind::Operator;
    if (has_lines)
      cells.insert(cells.end(), {row.line == 0 ? "" : line_label(row.file, row.line),
                                 shows_detail ? shortened(row.detail, 48) : ""});
    table.add(std::move(cells));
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
  std::vector<std::pair<std::string, std::string>> figures{
      {"warp time", format_percent(quotient(sum("sm.warp_states"), layout.sum(totals, "sm.warp_states")))},
      {"mostly", main_state(layout, counts)},
      {"instructions", format_number(sum("sm.warp_instructions"))},
      {"lanes", format_number(quotient(sum("sm.thread_instructions"), sum("sm.warp_instructions")))},
      {"sectors/request", format_number(quotient(sum("l1.load_sectors") + sum("l1.store_sectors"),
                                                 sum("l1.load_requests") + sum("l1.store_requests")))},
      {"L1 hits", format_percent(quotient(sum("l1.load_hits"), sum("l1.load_sectors")))},
      {"conflicts", format_number(sum("shared.bank_conflicts"))}};
  if (has_energy(layout))
    figures.emplace_back(marked("energy", energy_mark(layout)), format_value(sum(energy_metric), "J"));
  return figures;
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

std::string cycles_text(const Catalog& catalog, std::uint64_t cycles, double slowness) {
  const double microseconds = quotient(static_cast<double>(cycles) * slowness * 1e6, catalog.run.chip.core_hz);
  return format_count(cycles) + " cycles" +
         (microseconds >= 0 ? fmt::format(" ({} us)", format_number(microseconds)) : "");
}

/// What the rates are over, and what they leave out.
std::string kernel_time_text(const Catalog& catalog, const Work& work) {
  if (work.is_untimed()) return "No launch was timed, so there are no cycles or rates.\n";
  if (work.known() == 0) return {};
  std::string text = "Kernel time: " + cycles_text(catalog, work.kernel_cycles, work.slowness);
  if (work.estimated > 0) {
    text += fmt::format(", estimated to within {:.1f}% (95%) from timing {} of {} launches",
                        100 * work.margin / work.cycles(), format_count(work.timed), format_count(work.known()));
  }
  if (work.untimed > 0) {
    text += fmt::format(", without {} untimed launch{}", format_count(work.untimed), work.untimed == 1 ? "" : "es");
  }
  if (catalog.live()) return text + ", so far.\n";
  return text + (catalog.status != Status::Finished || work.cut_short ? ", until it was cut short.\n" : ".\n");
}

std::string heading(const Reader& reader, Range asked, const RunTotals& totals) {
  const Catalog& catalog = reader.catalog();
  // An untimed launch moves the clock by a guess.
  const bool all_timed = std::ranges::all_of(catalog.kernels, &LaunchRecord::has_time);
  const std::string length = marked(cycles_text(catalog, catalog.cycles, catalog.timebase.slowness(0, catalog.cycles)),
                                    catalog.has_estimates() ? "estimated" : "");
  std::string text =
      fmt::format("{} on {}: {}, {}{} samples\n", printable(catalog.run.target), printable(catalog.run.chip.name),
                  status_name(catalog.status), all_timed ? length + ", " : "", format_count(catalog.samples));
  if (asked != Range{}) {
    text += fmt::format("Counting the {} samples from cycle {} to {}.\n", format_count(totals.samples),
                        format_count(totals.range.from), format_count(totals.range.to));
  }
  text += kernel_time_text(catalog, totals.work) + wrapped(energy_sentence(reader, totals.work), "");
  if (catalog.crashed) text += "Its run died; `warpsight repair` makes the log readable by other HDF5 tools.\n";
  for (const Message& message : catalog.messages) {
    if (!message.is_report()) {
      text += fmt::format("{}: {}\n", message_kind_name(message.kind), printable(message.text));
      continue;
    }
    std::string_view lead = "warning: ";
    for (const std::string_view line : trimmed_lines(message.text))
      text += fmt::format("{}{}\n", std::exchange(lead, "  "), printable(line));
    if (message.count > 1) text += fmt::format("  It happened {} times.\n", format_count(message.count));
  }
  return text;
}

std::string section(std::string_view title, const std::string& body) {
  return body.empty() ? "" : fmt::format("\n{}\n{}", title, body);
}

}  // namespace

std::string stats_text(Reader& reader, const StatsQuery& query) {
  const RunTotals totals = run_totals(reader, query.range);
  const std::string text = heading(reader, query.range, totals) + (query.by == StatsQuery::By::Run ? "" : "\n");
  switch (query.by) {
    case StatsQuery::By::Kernel: {
      const std::vector<KernelRow> rows = kernel_table(reader, query.range);
      return text + kernels_text(reader, rows) + wrapped(power_limit_sentence(reader, rows), "");
    }
    case StatsQuery::By::Stream: return text + streams_text(reader, query.range);
    case StatsQuery::By::Line: return text + lines_text(reader, query.range, totals.counts);
    case StatsQuery::By::Buffer:
      return text + (totals.work.estimated > 0 ? "Only the timed launches count here.\n" : "") +
             buffers_text(reader, query.range, totals.counts);
    case StatsQuery::By::NamedRange:
    case StatsQuery::By::Operator:
    case StatsQuery::By::Layer: return text + ranges_text(reader, query, totals.work);
    case StatsQuery::By::Run: break;
  }
  const std::vector<Finding> findings = find_findings(reader, query.range);
  const std::vector<KernelRow> rows = kernel_table(reader, query.range);
  return text + wrapped(power_limit_sentence(reader, rows), "") +
         section("Totals that are not 0", totals_text(reader.layout(), totals)) +
         section("Kernels", costliest_kernels(reader, rows, kernels_in_overview, true)) +
         section("Findings", findings_text(findings, findings.size()));
}

std::string closing_summary(const std::string& path) {
  Reader reader{path, open_local(path)};
  const RunTotals totals = run_totals(reader);
  // The line above it gives the run's cycles.
  const bool same_as_run = totals.extent.mark.empty() && totals.work.kernel_cycles == reader.catalog().cycles;
  const std::vector<KernelRow> rows = kernel_table(reader);
  return (same_as_run ? "" : kernel_time_text(reader.catalog(), totals.work)) +
         costliest_kernels(reader, rows, kernels_in_summary, false) + wrapped(power_limit_sentence(reader, rows), "") +
         section("Findings", findings_text(find_findings(reader), findings_in_summary));
}

}  // namespace warpsight::log
