#include "gui/model/memory_reading.h"

#include "logformat/analysis/work.h"

namespace warpsight::gui {
namespace {

std::string rate_formula(const log::MemoryLink& link) { return '(' + link.bytes + ") / seconds"; }

MemoryReading reading_of(const log::Reader& reader, const log::RunTotals& totals) {
  const log::Layout& layout = reader.layout();
  if (layout.schema().memory_parts.empty())
    throw InputError("This log does not describe its memory system. It is imported, or older than the memory chart.");
  const log::Catalog& catalog = reader.catalog();
  const double hz = catalog.run.chip.core_hz, all_cycles = double(totals.range.cycles());
  const double all_seconds = all_cycles * catalog.timebase.slowness(totals.range.from, totals.range.to) / hz;
  const auto value_of = [&](const std::string& text, bool of_copies) -> double {
    try {
      const log::Formula formula{text, layout, hz};
      return of_copies ? formula.total_of_columns(totals.counts, all_cycles) : totals.work.value(layout, formula);
    } catch (const log::FormulaError&) {
      return NAN;  // A plug-in may have declared it.
    }
  };
  MemoryReading reading{.range = totals.range, .mark = text_of(totals.work.mark())};
  for (const log::MemoryPart& part : layout.schema().memory_parts) {
    std::vector<double>& values = reading.parts.emplace_back(MemoryReading::Part{part}).values;
    for (const log::MemoryFigure& figure : part.figures) values.push_back(value_of(figure.formula, false));
  }
  for (const log::MemoryLink& link : layout.schema().memory_links) {
    // The terms of a difference may be counted a sample apart.
    const double total = value_of(link.bytes, link.of_copies), moved = total < 0 ? 0 : total;
    const double seconds = link.of_copies ? all_seconds : totals.work.seconds(catalog.run.chip);
    reading.links.push_back(
        {link, moved, moved == 0 ? 0 : log::quotient(moved, seconds), link.peak_bytes_per_cycle * hz});
  }
  return reading;
}

}  // namespace

QString MemoryReading::Link::title() const { return text_of(from + " to " + to + ": " + name); }

const MemoryReading::Link* MemoryReading::busiest() const {
  const Link* best = nullptr;
  // Copies fill their link whenever they run, so they count only where no kernel moves anything.
  const auto rank = [](const Link& link) { return std::pair{!link.of_copies, link.share()}; };
  for (const Link& link : links) {
    if (link.share() > 0 && (best == nullptr || rank(link) > rank(*best))) best = &link;
  }
  return best;
}

QString MemoryReading::csv() const {
  QString text = "name,figure,value,unit\n";
  const auto add = [&](const QString& name, const std::string& figure, double value, const std::string& unit) {
    text += csv_text(name) + ',' + csv_text(text_of(figure)) + ',' + csv_number(value) + ',' + csv_text(text_of(unit)) +
            '\n';
  };
  for (const Link& link : links) {
    add(link.title(), "traffic", link.moved, "bytes");
    add(link.title(), "rate", link.bytes_per_second, "B/s");
    add(link.title(), "of its peak", link.share(), "share");
  }
  for (const Part& part : parts) {
    for (std::size_t index = 0; index < part.figures.size(); ++index)
      add(text_of(part.name), part.figures[index].label, part.values[index], part.figures[index].unit);
  }
  return text;
}

MemoryReading read_memory(log::Reader& reader, log::Range range) {
  return reading_of(reader, log::run_totals(reader, range));
}

MemoryReading read_memory_at(log::Reader& reader, std::uint64_t cycle) {
  // A live run's cursor stands just beyond its newest sample.
  const std::uint64_t sampled = reader.totals().range.to;
  cycle = std::min(cycle, std::max<std::uint64_t>(sampled, 1) - 1);
  const log::Range sample = reader.series({.edges = {cycle, cycle + 1}, .terms = {log::Term{}}}).bins.at(0);
  const log::Totals totals = reader.totals(sample);
  log::Work work{.counts = totals.counts, .kernel_cycles = sample.cycles()};
  work.slowness = reader.catalog().timebase.slowness(sample.from, sample.to);
  for (const log::LaunchRecord& kernel : reader.catalog().kernels) {
    if (kernel.start_cycle <= cycle && cycle < kernel.end.end_cycle) ++(kernel.timed ? work.timed : work.untimed);
  }
  MemoryReading reading = reading_of(reader, {{totals.counts, work}, sample});
  reading.mark = work.is_untimed() ? "this launch has no samples" : "";
  return reading;
}

TrackSpec link_track(const MemoryReading::Link& link) {
  return {.kind = TrackSpec::Kind::Line, .formula = rate_formula(link), .title = link.title().toStdString()};
}

void describe_if_link(const log::Catalog& catalog, const std::string& formula, log::Quantity& quantity) {
  for (const log::MemoryLink& link : catalog.schema.memory_links) {
    if (formula != rate_formula(link)) continue;
    quantity.unit = "B/s";
    quantity.description = link.description;
    quantity.peak = link.peak_bytes_per_cycle * catalog.run.chip.core_hz;
  }
}

}  // namespace warpsight::gui
