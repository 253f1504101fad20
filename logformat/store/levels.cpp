#include "logformat/store/levels.h"

#include <algorithm>

#include "support/check.h"

namespace warpsight::log {
namespace {

constexpr std::uint32_t most_launches_in_page = 4096;
/// A row that is large because of one long kernel is worth having: it spares readers as many rows as any other.
constexpr std::size_t most_counts_of_many_launches = 1 << 18;
constexpr std::size_t most_page_bytes_of_many_launches = 4 << 20;

}  // namespace

void encode_chip_and_sparse(const RowView& row, PageParts& parts) {
  encode_dense(row.chip, parts[ChipPart]);
  for (std::size_t kind = 0; kind < row.sparse.size(); ++kind)
    encode_sparse(row.sparse[kind], parts[KernelsPart + kind]);
}

void SummaryLevels::add(const RowView& sample) {
  for (const SparseCount& count : sample.sparse[0]) {
    if (count.kernel != none) latest_launch_ = std::max(latest_launch_, count.kernel);
  }
  add(1, sample);
}

void SummaryLevels::add(unsigned number, const RowView& row) {
  if (number == first_given_up_) return;
  if (levels_.size() < number) {
    clear_row(levels_.emplace_back());
    levels_.back().page.resize(FirstUnitsPart + layout_.metrics());
  }
  Level& level = levels_[number - 1];
  WARPSIGHT_CHECK(row.chip.size() == level.chip.size() && row.values.size() == level.values.size());
  WARPSIGHT_CHECK(level.rows_added < page_rows * level_fan_out);
  const bool row_is_large = latest_launch_ - level.launch_before_row > level_fan_out &&
                            level.sparse[1].size() + level.sparse[2].size() > most_counts_of_many_launches;
  const bool page_is_large = latest_launch_ - level.launch_before_page > page_rows &&
                             level.page[InstructionsPart].size() > most_page_bytes_of_many_launches;
  if (row_is_large || page_is_large || latest_launch_ - level.launch_before_page > most_launches_in_page) {
    first_given_up_ = number;
    return levels_.resize(number - 1);
  }
  add_counts(level.chip, row.chip);
  for (std::uint32_t metric = 0; metric < layout_.metrics(); ++metric) {
    if (layout_.sum(row.chip, metric) == 0) continue;
    const Layout::Place& place = layout_.place(metric);
    add_counts({&level.values[place.first_value], place.values()}, row.values.subspan(place.first_value));
  }
  for (std::size_t signal = 0; signal < row.extremes.size(); ++signal) level.extremes[signal].add(row.extremes[signal]);
  for (std::size_t kind = 0; kind < row.sparse.size(); ++kind)
    add_sparse(level.sparse[kind], row.sparse[kind], scratch_);
  if (++level.rows_added % level_fan_out == 0) end_row(number, level);
}

void SummaryLevels::end_row(unsigned number, Level& level) {
  const RowView row{level.chip, level.extremes, {level.sparse[0], level.sparse[1], level.sparse[2]}, level.values};
  encode_chip_and_sparse(row, level.page);
  level.page[ExtremesPart].append(reinterpret_cast<const char*>(row.extremes.data()), row.extremes.size_bytes());
  for (std::uint32_t metric = 0; metric < layout_.metrics(); ++metric) {
    const Layout::Place& place = layout_.place(metric);
    encode_dense(row.values.subspan(place.first_value, place.values()), level.page[FirstUnitsPart + metric]);
  }
  if (level.rows_added == page_rows * level_fan_out) {
    sink_(number, level.page);
    for (std::string& part : level.page) part.clear();
    level.rows_added = 0;
    level.launch_before_page = latest_launch_;
  }
  level.launch_before_row = latest_launch_;
  add(number + 1, row);
  clear_row(level);
}

void SummaryLevels::clear_row(Level& level) const {
  level.chip.assign(layout_.columns(), 0);
  level.values.assign(layout_.values(), 0);
  level.extremes.assign(layout_.signals(), Extremes{});
  for (SparseRow& row : level.sparse) row.clear();
}

}  // namespace warpsight::log
