#include "engine/timing/sampler.h"

#include <algorithm>

namespace warpsight::timing {

void Sampler::open_slot(KernelSlot slot, std::size_t instructions) {
  if (slot >= slots_) {
    slots_ = slot + 1;
    for (const Unit& unit : units_) unit.tally->kernels().reserve(slots_, unit.columns->size());
  }
  for (Ledger& ledger : ledgers_) {
    ledger.instructions.resize(slots_);
    ledger.buffers.resize(slots_);
    ledger.instructions[slot].reserve(instructions, metrics_.instruction_columns().size());
    ledger.buffers[slot].set_width(metrics_.buffer_columns().size());
  }
}

void Sampler::collect(KernelSlot slot, KernelId kernel, StreamId stream) {
  sample_.values.resize(metrics_.values());
  std::uint64_t* const values = sample_.values.data();
  std::uint64_t* totals = nullptr;
  for (const Unit& unit : units_) prefetch_all(*unit.tally);
  for (std::size_t index = 0; index < units_.size(); ++index) {
    if (index + 2 < units_.size()) units_[index + 2].tally->kernels().warm_host_cache(slot);
    const Unit& unit = units_[index];
    if (!unit.tally->kernels().touched(slot)) continue;
    if (totals == nullptr) {
      sample_.kernels.push_back({kernel, stream, std::vector<std::uint64_t>(metrics_.columns())});
      totals = sample_.kernels.back().columns.data();
    }
    const MetricRegistry::Column* columns = unit.columns->data();
    unit.tally->kernels().drain(slot, [&](std::size_t column, std::uint64_t count) {
      values[columns[column].value + unit.index * columns[column].stride] += count;
      totals[columns[column].column] += count;
    });
  }
  if (totals == nullptr || kernel == log::none) return;
  collect_instructions(slot, kernel);
  collect_buffers(slot, kernel);
}

void Sampler::collect_instructions(KernelSlot slot, KernelId kernel) {
  Sheet& sum = ledgers_.front().instructions[slot];
  for (Ledger& ledger : ledgers_.subspan(1)) {
    Sheet& sheet = ledger.instructions[slot];
    for (std::size_t row = sheet.next_touched(0); row < sheet.rows(); row = sheet.next_touched(row)) {
      std::uint64_t* sums = sum.row(row);
      sheet.drain(row, [&](std::size_t column, std::uint64_t count) { sums[column] += count; });
    }
  }
  const std::vector<MetricRegistry::Column>& columns = metrics_.instruction_columns();
  for (std::size_t row = sum.next_touched(0); row < sum.rows(); row = sum.next_touched(row)) {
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
  sample_.values.resize(metrics_.values());
  const auto by_kernel = [](const auto& a, const auto& b) { return a.kernel < b.kernel; };
  const auto sort = [&](auto& records) {
    if (!std::is_sorted(records.begin(), records.end(), by_kernel))
      std::stable_sort(records.begin(), records.end(), by_kernel);
  };
  sort(sample_.instructions);
  sort(sample_.buffers);
  return sample_;
}

void Sampler::start_next() {
  if (!sample_.kernels.empty()) std::fill(sample_.values.begin(), sample_.values.end(), 0);
  sample_.kernels.clear();
  sample_.instructions.clear();
  sample_.buffers.clear();
  sample_.detail = {};
}

}  // namespace warpsight::timing
