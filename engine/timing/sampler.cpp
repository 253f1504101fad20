#include "engine/timing/sampler.h"

#include <algorithm>
#include <utility>

namespace warpsight::timing {
namespace {

void sort_by_kernel(std::vector<log::SparseCount>& counts) {
  if (!std::ranges::is_sorted(counts, {}, &log::SparseCount::kernel))
    std::ranges::stable_sort(counts, {}, &log::SparseCount::kernel);
}

}  // namespace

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

void Sampler::list_rows(Sheet& sheet, KernelId kernel, std::vector<log::SparseCount>& list) const {
  const std::vector<MetricRegistry::Column>& columns = metrics_.instruction_columns();
  for (std::size_t row = sheet.next_touched(0); row < sheet.rows(); row = sheet.next_touched(row)) {
    if (row + 2 < sheet.rows()) sheet.warm_host_cache(row + 2);
    sheet.drain(row, [&](std::size_t column, std::uint64_t count) {
      list.push_back({kernel, static_cast<std::uint32_t>(row), columns[column].column, count});
    });
  }
}

void Sampler::list_instructions(KernelSlot slot, KernelId kernel, unsigned thread) {
  list_rows(ledgers_[thread].instructions[slot], kernel, totals_[thread].instructions);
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
  list_rows(sum, kernel, sample_.instructions);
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
  sort_by_kernel(sample_.buffers);
  std::swap(sample_, finished_);
  for (Totals& totals : totals_) totals.instructions.swap(totals.finished_instructions);
  return finished_;
}

void Sampler::merge_lists() {
  sort_by_kernel(finished_.instructions);
  if (std::ranges::all_of(totals_, [](const Totals& totals) { return totals.finished_instructions.empty(); })) return;
  const std::vector<log::SparseCount> own = std::exchange(finished_.instructions, {});
  std::vector<std::span<const log::SparseCount>> lists{own};
  for (Totals& totals : totals_) {
    sort_by_kernel(totals.finished_instructions);
    lists.emplace_back(totals.finished_instructions);
  }
  const std::vector<MetricRegistry::Column>& columns = metrics_.instruction_columns();
  std::vector<std::uint16_t> place_in_row(metrics_.columns());
  for (std::size_t place = 0; place < columns.size(); ++place)
    place_in_row[columns[place].column] = static_cast<std::uint16_t>(place);

  while (true) {
    std::erase_if(lists, std::ranges::empty);
    if (lists.empty()) break;
    const std::uint32_t kernel =
        std::ranges::min(lists, {}, [](auto list) { return list.front().kernel; }).front().kernel;
    for (std::span<const log::SparseCount>& list : lists) {
      for (; !list.empty() && list.front().kernel == kernel; list = list.subspan(1)) {
        const log::SparseCount& count = list.front();
        if (count.subject >= merged_.rows()) merged_.reserve(2 * std::size_t{count.subject} + 1, columns.size());
        merged_.row(count.subject)[place_in_row[count.column]] += count.value;
      }
    }
    list_rows(merged_, KernelId{kernel}, finished_.instructions);
  }
  for (Totals& totals : totals_) totals.finished_instructions.clear();
}

void Sampler::recycle() {
  if (!finished_.kernels.empty()) std::ranges::fill(finished_.values, 0);
  finished_.kernels.clear();
  finished_.instructions.clear();
  finished_.buffers.clear();
  finished_.detail = {};
}

}  // namespace warpsight::timing
