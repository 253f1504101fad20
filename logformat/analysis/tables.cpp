#include "logformat/tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <tuple>

#include "logformat/analysis/estimates.h"
#include "logformat/schema/program_counters.h"

namespace warpsight::log {
namespace {

/// What the chip could do in a cycle with this mix of single, double and half precision, were each a multiply-add.
double compute_peak(const Layout& layout, const ChipInfo& chip, CountsView counts) {
  double flops = 0, issues = 0, busiest = 0;
  for (const FlopUnit& unit : chip.flop_units) {
    const double issued = layout.sum(counts, "sm.unit_instructions", unit.name);
    flops += issued * unit.flops;
    issues += issued;
    busiest = std::max(busiest, issued * unit.interval);
  }
  return flops > 0 ? flops / std::max(issues, busiest) * chip.sms * chip.schedulers_per_sm : chip.peak_flops_per_cycle;
}

void derive_rates(const Layout& layout, const ChipInfo& chip, const LaunchRecord& kernel, KernelRow& row) {
  const double cycles = row.cycles();
  const auto count = [&](std::string_view metric) {
    return layout.find_metric(metric) == none ? quotient(0, 0) : layout.sum(row.counts, metric);
  };
  const double flops = count("sm.flops") + layout.sum(row.counts, "sm.tensor_flops");
  const double bytes = count("dram.read_bytes") + count("dram.write_bytes");
  const double tensor_peak =
      kernel.peak_tensor_flops_per_cycle > 0 ? kernel.peak_tensor_flops_per_cycle : chip.peak_tensor_flops_per_cycle;
  row.seconds = quotient(cycles * row.slowness, chip.core_hz);
  row.ipc = layout.signal("sm.ipc", row.counts, cycles);
  row.occupancy = ratio_of(layout, layout.find_signal("sm.occupancy"), row.counts, cycles);
  row.flops_per_second = quotient(flops, row.seconds);
  row.dram_bytes_per_second = quotient(bytes, row.seconds);
  row.flops_per_dram_byte = quotient(flops, bytes);
  row.compute_share = quotient(count("sm.flops"), cycles * compute_peak(layout, chip, row.counts));
  row.tensor_share = quotient(count("sm.tensor_flops"), cycles * tensor_peak);
  // The first release did not record the higher peak of a launch with 8-bit or sparse products.
  if (kernel.peak_tensor_flops_per_cycle == 0 && row.tensor_share > 1) row.tensor_share = NAN;
  row.memory_share = quotient(row.dram_bytes_per_second, chip.dram_peak_bytes_per_second);
}

/// With those of estimated launches, as more counts of their samples.
std::vector<SparseCount> instruction_counts(Reader& reader, const LineQuery& query) {
  std::vector<SparseCount> counts = reader.totals_by(Subject::Instruction, query.range);
  const auto is_other = [&](const auto& one) { return query.kernel != none && one.kernel != query.kernel; };
  std::erase_if(counts, is_other);
  if (query.each_kernel || !reader.catalog().has_estimates()) return counts;
  std::vector<LaunchPart> parts = launches_in(reader, query.range, {});
  std::erase_if(parts, is_other);
  const std::map<std::uint32_t, double> weights = sample_weights(reader.catalog(), parts);
  if (weights.empty()) return counts;
  std::map<std::uint32_t, std::uint32_t> launch_of_program;
  std::map<std::array<std::uint32_t, 3>, double> sums;
  for (const SparseCount& count : reader.totals_by(Subject::Instruction, {})) {
    const auto weight = weights.find(count.kernel);
    if (weight == weights.end()) continue;
    const std::uint32_t program = reader.catalog().kernel(count.kernel)->program;
    const std::uint32_t launch = launch_of_program.try_emplace(program, count.kernel).first->second;
    sums[{launch, count.subject, count.column}] += static_cast<double>(count.value) * weight->second;
  }
  for (const auto& [key, sum] : sums)
    counts.push_back({key[0], key[1], key[2], static_cast<std::uint64_t>(std::llround(sum))});
  return counts;
}

}  // namespace

double LaunchPart::cycles() const { return timing == Timing::Untimed ? NAN : static_cast<double>(range.cycles()); }

std::vector<LaunchPart> launches_in(Reader& reader, Range range, const std::vector<SparseCount>& counts) {
  const Catalog& catalog = reader.catalog();
  // Rates divide what whole samples counted, so they need the time that those span.
  Range counted = reader.totals(range).range;
  if (range.to >= catalog.cycles) counted.to = range.to;

  std::vector<LaunchPart> parts;
  auto next = counts.begin();
  for (const LaunchRecord& kernel : catalog.kernels) {
    while (next != counts.end() && next->kernel < kernel.id) ++next;
    const bool has_counts = next != counts.end() && next->kernel == kernel.id;
    const Range stay{kernel.start_cycle, std::max(kernel.end.end_cycle, kernel.start_cycle + 1)};
    if (!has_counts && !stay.overlaps(range)) continue;
    // An estimate needs no sample, and a stretch of estimates is all one.
    const Range span = kernel.timing() == Timing::Estimated ? range : counted;
    const auto within = [&](std::uint64_t cycle) {
      return std::clamp(cycle, kernel.start_cycle, kernel.end.end_cycle);
    };
    const Range part{within(span.from), within(span.to)};
    parts.push_back({kernel.id, part, kernel.timing(), catalog.cut_short(kernel), part.cycles() < kernel.cycles()});
    parts.back().slowness = catalog.timebase.slowness(part.from, part.to);
  }
  add_doubts(catalog, parts);
  return parts;
}

std::vector<KernelRow> kernel_table(Reader& reader, Range range) {
  const std::vector<SparseCount> counts = reader.totals_by(Subject::Stream, range);
  const EstimatedCounts estimated{reader};
  std::vector<KernelRow> rows;
  auto next = counts.begin();
  for (const LaunchPart& part : launches_in(reader, range, counts)) {
    KernelRow& row = rows.emplace_back(KernelRow{part, Counts(reader.layout().columns())});
    while (next != counts.end() && next->kernel < part.kernel) ++next;
    for (; next != counts.end() && next->kernel == part.kernel; ++next) row.counts[next->column] += next->value;
    estimated.add(part, row.counts);
    derive_rates(reader.layout(), reader.catalog().run.chip, *reader.catalog().kernel(part.kernel), row);
  }
  return rows;
}

const KernelRow* row_of(const std::vector<KernelRow>& rows, std::uint32_t kernel) {
  const auto row = std::ranges::lower_bound(rows, kernel, {}, &KernelRow::kernel);
  return row != rows.end() && row->kernel == kernel ? &*row : nullptr;
}

double ratio_of(const Layout& layout, std::uint32_t signal, CountsView counts, double kernel_cycles, double slowness) {
  const double value = layout.signal(signal, counts, kernel_cycles, slowness);
  if (signal == none || signal < layout.metrics() || layout.terms(signal - layout.metrics()).over_cycles) return value;
  const double peak = layout.schema().ratios[signal - layout.metrics()].peak;
  return peak > 0 && value > peak * 1.001 ? NAN : value;
}

Roofline roofline(const ChipInfo& chip) {
  return {chip.peak_flops_per_cycle * chip.core_hz, chip.peak_tensor_flops_per_cycle * chip.core_hz,
          chip.dram_peak_bytes_per_second};
}

std::vector<LineRow> line_table(Reader& reader, const LineQuery& query) {
  std::map<std::tuple<std::uint32_t, std::string, std::uint32_t>, LineRow> lines;
  LineRow* row = nullptr;
  SparseCount previous{none, none};
  for (const SparseCount& count : instruction_counts(reader, query)) {
    if (row == nullptr || count.kernel != previous.kernel || count.subject != previous.subject) {
      const ProgramInfo* program = reader.catalog().program_of(count.kernel);
      if (program == nullptr || count.subject >= program->instructions.size()) continue;
      const InstructionInfo& instruction = program->instructions[count.subject];
      const SourcePoint own = query.ptx ? instruction.ptx : instruction.shown;
      const SourcePoint other = query.ptx ? instruction.shown : instruction.ptx;
      const std::uint32_t kernel = query.each_kernel ? count.kernel : none;
      row = &lines[{kernel, program->file_of(own), own.line}];
      if (row->counts.empty()) {
        *row = {kernel,    program->file_of(own), own.line, Counts(reader.layout().columns()), program->file_of(other),
                other.line};
      } else if (other.line < row->other_line && program->file_of(other) == row->other_file) {
        row->other_line = other.line;
      }
      previous = count;
    }
    row->counts[count.column] += count.value;
  }
  std::vector<LineRow> rows;
  for (auto& entry : lines) rows.push_back(std::move(entry.second));
  return rows;
}

std::vector<BufferRow> buffer_table(Reader& reader, Range range) {
  const Catalog& catalog = reader.catalog();
  std::vector<BufferRow> rows;
  for (const BufferInfo& buffer : catalog.buffers) rows.push_back({buffer.id, Counts(reader.layout().columns())});
  for (const SparseCount& count : reader.totals_by(Subject::Buffer, range)) {
    const BufferInfo* buffer = catalog.buffer(count.subject);
    if (buffer == nullptr) continue;
    rows[static_cast<std::size_t>(buffer - catalog.buffers.data())].counts[count.column] += count.value;
  }
  std::erase_if(rows, [&](const BufferRow& row) {
    return catalog.buffer(row.buffer)->incidental && std::ranges::count(row.counts, 0U) == std::ssize(row.counts);
  });
  return rows;
}

std::vector<BufferRow> buffers_of_launch(Reader& reader, const LaunchRecord& launch) {
  std::vector<BufferRow> rows;
  for (const SparseCount& count : reader.totals_by(Subject::Buffer, {})) {
    if (count.kernel != launch.id || reader.catalog().buffer(count.subject) == nullptr) continue;
    if (rows.empty() || rows.back().buffer != count.subject)
      rows.push_back({count.subject, Counts(reader.layout().columns())});
    rows.back().counts[count.column] += count.value;
  }
  return rows;
}

std::string line_label(const std::string& file, std::uint32_t line) {
  if (file.ends_with(program_counter_suffix)) {
    return fmt::format("{}+0x{:04x}", file.substr(0, file.size() - program_counter_suffix.size()), line);
  }
  return file.substr(file.find_last_of("/\\") + 1) + ':' + std::to_string(line);
}

}  // namespace warpsight::log
