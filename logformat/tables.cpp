#include "logformat/tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "logformat/program_counters.h"

namespace warpsight::log {
namespace {

void derive_rates(const Layout& layout, const ChipInfo& chip, KernelRow& row) {
  const auto cycles = static_cast<double>(row.range.cycles());
  const auto count = [&](std::string_view metric) {
    return layout.find_metric(metric) == none ? quotient(0, 0) : layout.sum(row.counts, metric);
  };
  const double flops = count("sm.flops") + layout.sum(row.counts, "sm.tensor_flops");
  const double bytes = count("dram.read_bytes") + count("dram.write_bytes");
  row.seconds = quotient(cycles, chip.core_hz);
  row.ipc = layout.signal("sm.ipc", row.counts, cycles);
  row.occupancy = layout.signal("sm.occupancy", row.counts, cycles);
  row.flops_per_second = quotient(flops, row.seconds);
  row.dram_bytes_per_second = quotient(bytes, row.seconds);
  row.flops_per_dram_byte = quotient(flops, bytes);
  row.compute_share = quotient(count("sm.flops"), cycles * chip.peak_flops_per_cycle);
  row.tensor_share = quotient(count("sm.tensor_flops"), cycles * chip.peak_tensor_flops_per_cycle);
  row.memory_share = quotient(row.dram_bytes_per_second, chip.dram_peak_bytes_per_second);
}

}  // namespace

std::vector<KernelRow> kernel_table(Reader& reader, Range range) {
  const Catalog& catalog = reader.catalog();
  const std::vector<SparseCount> counts = reader.totals_by(Subject::Stream, range);
  // Rates divide what whole samples counted, so they need the time that those span.
  Range counted = reader.totals(range).range;
  if (range.to >= catalog.cycles) counted.to = range.to;

  std::vector<KernelRow> rows;
  auto next = counts.begin();
  for (const Kernel& kernel : catalog.kernels) {
    while (next != counts.end() && next->kernel < kernel.id) ++next;
    const bool has_counts = next != counts.end() && next->kernel == kernel.id;
    const Range stay{kernel.start_cycle, std::max(kernel.end.end_cycle, kernel.start_cycle + 1)};
    if (!has_counts && !stay.overlaps(range)) continue;
    const auto within = [&](std::uint64_t cycle) {
      return std::clamp(cycle, kernel.start_cycle, kernel.end.end_cycle);
    };
    KernelRow row{kernel.id, {within(counted.from), within(counted.to)}, Counts(reader.layout().columns())};
    for (; next != counts.end() && next->kernel == kernel.id; ++next) row.counts[next->column] += next->value;
    derive_rates(reader.layout(), catalog.run.chip, row);
    rows.push_back(std::move(row));
  }
  return rows;
}

Roofline roofline(const ChipInfo& chip) {
  return {chip.peak_flops_per_cycle * chip.core_hz, chip.peak_tensor_flops_per_cycle * chip.core_hz,
          chip.dram_peak_bytes_per_second};
}

std::vector<StreamRow> stream_table(Reader& reader, Range range) {
  const std::vector<std::uint32_t>& streams = reader.catalog().streams;
  std::vector<StreamRow> rows;
  for (const std::uint32_t stream : streams) rows.push_back({stream, Counts(reader.layout().columns())});
  for (const SparseCount& count : reader.totals_by(Subject::Stream, range)) {
    const auto place = std::lower_bound(streams.begin(), streams.end(), count.subject);
    if (place == streams.end() || *place != count.subject) continue;
    rows[static_cast<std::size_t>(place - streams.begin())].counts[count.column] += count.value;
  }
  return rows;
}

std::vector<LineRow> line_table(Reader& reader, const LineQuery& query) {
  std::map<std::tuple<std::uint32_t, std::string, std::uint32_t>, LineRow> lines;
  LineRow* row = nullptr;
  SparseCount previous{none, none};
  for (const SparseCount& count : reader.totals_by(Subject::Instruction, query.range)) {
    if (query.kernel != none && count.kernel != query.kernel) continue;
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

std::vector<BufferRow> buffer_table(Reader& reader, Range range, std::uint32_t kernel) {
  const Catalog& catalog = reader.catalog();
  std::vector<BufferRow> rows;
  for (const BufferInfo& buffer : catalog.buffers) rows.push_back({buffer.id, Counts(reader.layout().columns())});
  for (const SparseCount& count : reader.totals_by(Subject::Buffer, range)) {
    const BufferInfo* buffer = catalog.buffer(count.subject);
    if (buffer == nullptr || (kernel != none && count.kernel != kernel)) continue;
    rows[static_cast<std::size_t>(buffer - catalog.buffers.data())].counts[count.column] += count.value;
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
