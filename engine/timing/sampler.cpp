#include "engine/timing/sampler.h"

#include <algorithm>

namespace warpsight::timing {

void Sampler::open_slot(KernelSlot slot, std::size_t instructions) {
  if (slot >= slots_) {
    slots_ = slot + 1;
    for (const Unit& unit : units_) unit.tally->kernels().reserve(slots_, unit.columns->size());
    for (Totals& totals : totals_) totals.sheet.reserve(slots_, metrics_.columns());
    sample_.values.resize(metrics_.values());
    finished_.values.resize(metrics_.values());
  }
  for (Ledger& ledger : ledgers_) {
    ledger.instructions.resize(slots_);
    ledger.buffers.resize(slots_);
    ledger.instructions[slot].reserve(instructions, metrics_.instruction_columns().size());
    ledger.buffers[slot].set_width(metrics_.buffer_columns().size());
  }
}

void Sampler::collect_unit(UnitId id, std::span<const KernelSlot> slots, unsigned thread) {
  const Unit& unit = units_[id];
  const MetricRegistry::Column* const columns = unit.columns->data();
  std::uint64_t* const values = sample_.values.data();
  Sheet& counts = unit.tally->kernels();
  for (const KernelSlot slot : slots) {
    if (!counts.touched(slot)) continue;
    std::uint64_t* const totals = totals_[thread].sheet.row(slot);
    counts.drain(slot, [&, index = unit.index](std::size_t column, std::uint64_t count) {
      values[columns[column].value + index * columns[column].stride] += count;
      totals[columns[column].column] += count;
    });
  }
}

void Sampler::sum_instructions(std::span<const KernelSlot> slots, unsigned share, unsigned shares) {
  constexpr std::size_t rows_in_turn = 8;
  for (const KernelSlot slot : slots) {
    Sheet& sum = ledgers_.front().instructions[slot];
    for (std::size_t first = share * rows_in_turn; first < sum.rows(); first += shares * rows_in_turn) {
      const auto each_touched = [&, end = std::min(first + rows_in_turn, sum.rows())](auto&& visit) {
        for (Ledger& ledger : ledgers_.subspan(1)) {
          for (std::size_t row = first; row < end; ++row) {
            if (ledger.instructions[slot].touched(row)) visit(ledger.instructions[slot], row);
          }
        }
      };
      each_touched([](Sheet& sheet, std::size_t row) { sheet.warm_host_cache(row); });
      each_touched([&](Sheet& sheet, std::size_t row) { sheet.move_row(row, sum.row(row)); });
    }
  }
}

void Sampler::collect(KernelSlot slot, KernelId kernel, StreamId stream) {
  for (const Unit& unit : units_) prefetch_all(*unit.tally);
  for (const Totals& totals : totals_) totals.sheet.warm_host_cache(slot);
  for (std::size_t unit = 0; unit < units_.size(); ++unit) {
    if (units_[unit].tally->kernels().touched(slot)) collect_unit(static_cast<UnitId>(unit), {&slot, 1}, 0);
  }
  if (std::ranges::none_of(totals_, [&](const Totals& totals) { return totals.sheet.touched(slot); })) return;
  sample_.kernels.push_back({kernel, stream, std::vector<std::uint64_t>(metrics_.columns())});
  for (Totals& totals : totals_) {
    if (totals.sheet.touched(slot)) totals.sheet.move_row(slot, sample_.kernels.back().columns.data());
  }
  if (kernel == log::none) return;
  collect_instructions(slot, kernel);
  collect_buffers(slot, kernel);
}

void Sampler::collect_instructions(KernelSlot slot, KernelId kernel) {
  Sheet& sum = ledgers_.front().instructions[slot];
  for (Ledger& ledger : ledgers_.subspan(1)) {
    Sheet& sheet = ledger.instructions[slot];
    for (std::size_t row = sheet.next_touched(0); row < sheet.rows(); row = sheet.next_touched(row))
      sheet.move_row(row, sum.row(row));
  }
  const std::vector<MetricRegistry::Column>& columns = metrics_.instruction_columns();
  for (std::size_t row = sum.next_touched(0); row < sum.rows(); row = sum.next_touched(row)) {
    if (row + 2 < sum.rows()) sum.warm_host_cache(row + 2);
    sum.drain(row, [&](std::size_t column, std::uint64_t count) {
      sample_.instructions.push_back({kernel, static_cast<std::uint32_t>(row), columns[column].column, count});
    });
  }
}

void Sampler::collect_buffers(KernelSlot slot, KernelId kernel) {
  BufferSheet& sum = ledgers_.front().buffers[slot];
  for (Ledger& ledger : ledgers_.subspan(1)) {
    ledger.buffers[slot].drain(
        [&](BufferId buffer, std::size_t column, std::uint64_t count) { sum.row(buffer)[column] += count; });
  }
  const std::vector<MetricRegistry::Column>& columns = metrics_.buffer_columns();
  sum.drain([&](BufferId buffer, std::size_t column, std::uint64_t count) {
    sample_.buffers.push_back({kernel, buffer, columns[column].column, count});
  });
}

log::Sample& Sampler::finish(Cycle end) {
  sample_.end_cycle = end;
  const auto by_kernel = [](const auto& a, const auto& b) { return a.kernel < b.kernel; };
  const auto sort = [&](auto& records) {
    if (!std::is_sorted(records.begin(), records.end(), by_kernel))
      std::stable_sort(records.begin(), records.end(), by_kernel);
  };
  sort(sample_.instructions);
  sort(sample_.buffers);
  std::swap(sample_, finished_);
  return finished_;
}

void Sampler::recycle() {
  if (!finished_.kernels.empty()) std::ranges::fill(finished_.values, 0);
  finished_.kernels.clear();
  finished_.instructions.clear();
  finished_.buffers.clear();
  finished_.detail = {};
}

}  // namespace warpsight::timing
