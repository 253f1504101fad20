#include "gui/model/panels/snapshot_models.h"

#include <bit>
#include <numeric>

#include "gui/model/format.h"
#include "gui/model/warp_states.h"
#include "logformat/tables.h"

namespace warpsight::gui {

PausedWarpsModel::PausedWarpsModel()
    : TableModel({{"SM", 44}, {"block", 60}, {"warp", 48}, {"lanes", 50}, {"line", 125, false}, {"state", 0, false}}) {}

void PausedWarpsModel::set_rows(std::shared_ptr<const Contents> contents, std::vector<log::WarpSnapshot> warps,
                                std::uint64_t cycle) {
  replace([&] {
    contents_ = std::move(contents);
    warps_ = std::move(warps);
  });
  set_column_title(5, "at " + Clock{}.moment(double(cycle)));
}

QString PausedWarpsModel::line_of(std::uint32_t kernel, std::uint32_t instruction) const {
  const auto [file, line] = source_of(*contents_, kernel, instruction);
  return file.empty() ? QString{} : text_of(log::line_label(file, line));
}

Cell PausedWarpsModel::cell(std::size_t row, int column) const {
  const log::WarpSnapshot& warp = warps_[row];
  const std::array<double, 4> numbers{double(warp.sm), double(warp.block), double(warp.warp_in_block),
                                      double(std::popcount(warp.lanes))};
  if (column < 4) return {format_whole(numbers[column]), numbers[column]};
  if (column == 4) return {line_of(warp.kernel, warp.instruction)};
  const std::string state = state_name(*contents_, warp.stall);
  const QString cause = line_of(warp.kernel, warp.waits_for);
  const QString words = state_in_words(state) + (cause.isEmpty() ? "" : " (line " + cause.section(':', -1) + ')');
  return {.text = words, .swatch = {Hue::Kind::State, group_of_state(state)}, .tip = cause};
}

QueuesModel::QueuesModel() : TableModel({{"queue", 0, false}, {"mean fill", 84}, {"fullest", 96}}) {}

void QueuesModel::set_rows(std::vector<log::QueueSnapshot> queues) {
  replace([&] { queues_ = std::move(queues); });
}

Cell QueuesModel::cell(std::size_t row, int column) const {
  const log::QueueSnapshot& queue = queues_[row];
  if (column == 0) return {.text = text_of(queue.name), .tip = text_of(queue.name)};
  if (queue.fill.empty()) return {};
  if (column == 2) {
    const auto fullest = std::max_element(queue.fill.begin(), queue.fill.end());
    return {.text = QString{"%1 of %2"}.arg(*fullest).arg(queue.capacity),
            .tip = unit_noun(queue.domain) + ' ' + QString::number(fullest - queue.fill.begin())};
  }
  const double share = log::quotient(std::accumulate(queue.fill.begin(), queue.fill.end(), 0.0),
                                     double(queue.fill.size()) * queue.capacity);
  return {format_share(share), share, Cell::Tone::Plain, {{share, {Hue::Kind::Accent}}}};
}

}  // namespace warpsight::gui
