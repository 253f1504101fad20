#include <QBoxLayout>
#include <bit>
#include <numeric>

#include "gui/model/warp_states.h"
#include "gui/render/pipeline.h"
#include "gui/views/panels/panel.h"
#include "gui/views/panels/panels.h"
#include "gui/views/style.h"
#include "gui/views/table.h"
#include "logformat/tables.h"

namespace warpsight::gui {
namespace {

/// Every resident warp and the fill of the queues, at the pause or hang nearest to the cursor.
class SnapshotPanel : public Panel {
 public:
  explicit SnapshotPanel(Model& model) : Panel(model, "snapshot") {
    QBoxLayout* row = row_in(column_in(this));
    row->addWidget(warps_, 3);
    row->addWidget(queues_, 2);
    warps_->setObjectName("paused warps");
    warps_->on_activated = [this](std::size_t index) {
      const log::WarpSnapshot& warp = snapshot_.warps[index];
      const auto [file, line] = source_of(model_.contents(), warp.kernel, warp.instruction);
      if (!file.empty()) model_.go_to_line(file, line);
    };
    connect(&model.viewport(), &Viewport::cursor_changed, this, &SnapshotPanel::invalidate);
  }

 private:
  void refresh() override {
    const auto& all = model_.contents().catalog.snapshots;
    const auto distance = [cursor = double(model_.viewport().cursor())](const log::BatchInfo& batch) {
      return std::abs(double(batch.first_cycle) - cursor);
    };
    const auto nearest =
        std::min_element(all.begin(), all.end(), [&](auto& a, auto& b) { return distance(a) < distance(b); });
    if (nearest == all.end() || std::exchange(index_, nearest - all.begin()) == nearest - all.begin()) return;
    model_.document().ask(
        request_, [index = index_](log::Reader& reader) { return reader.snapshot(index); },
        [this](log::Snapshot snapshot, const QString& error) {
          snapshot_ = std::move(snapshot);
          warps_->set_column_title(5, "at " + Clock{}.moment(double(snapshot_.cycle)));
          warps_->set_notice(error.isEmpty() ? "No warp was resident." : error);
          warps_->set_rows(snapshot_.warps.size(),
                           [this](std::size_t row, int column) { return warp_cell(snapshot_.warps[row], column); });
          queues_->set_rows(snapshot_.queues.size(),
                            [this](std::size_t row, int column) { return queue_cell(snapshot_.queues[row], column); });
        });
  }

  QString line_of(std::uint32_t kernel, std::uint32_t instruction) const {
    const auto [file, line] = source_of(model_.contents(), kernel, instruction);
    return file.empty() ? QString{} : text_of(log::line_label(file, line));
  }

  Cell warp_cell(const log::WarpSnapshot& warp, int column) const {
    const std::array<double, 4> numbers{double(warp.sm), double(warp.block), double(warp.warp_in_block),
                                        double(std::popcount(warp.lanes))};
    if (column < 4) return {format_whole(numbers[column]), numbers[column]};
    if (column == 4) return {line_of(warp.kernel, warp.instruction)};
    const std::string state = state_name(model_.contents(), warp.stall);
    const QString cause = line_of(warp.kernel, warp.waits_for);
    const QString words = state_in_words(state) + (cause.isEmpty() ? "" : " (line " + cause.section(':', -1) + ')');
    return {.text = words, .swatch = state_colour(group_of_state(state)), .tip = cause};
  }

  static Cell queue_cell(const log::QueueSnapshot& queue, int column) {
    if (column == 0) return {.text = text_of(queue.name), .tip = text_of(queue.name)};
    if (queue.fill.empty()) return {};
    if (column == 2) {
      const auto fullest = std::max_element(queue.fill.begin(), queue.fill.end());
      return {.text = QString{"%1 of %2"}.arg(*fullest).arg(queue.capacity),
              .tip = unit_noun(queue.domain) + ' ' + QString::number(fullest - queue.fill.begin())};
    }
    const double share = log::quotient(std::accumulate(queue.fill.begin(), queue.fill.end(), 0.0),
                                       double(queue.fill.size()) * queue.capacity);
    return {format_share(share), share, Cell::Tone::Plain, {{share, current_theme().accent}}};
  }

  Table* warps_ = new Table{
      {{"SM", 44}, {"block", 60}, {"warp", 48}, {"lanes", 50}, {"line", 125, false}, {"state", 0, false}}, true};
  Table* queues_ = new Table{{{"queue", 0, false}, {"mean fill", 84}, {"fullest", 96}}, false};
  log::Snapshot snapshot_;
  std::ptrdiff_t index_ = -1;
};

}  // namespace

QWidget* make_snapshot_panel(Model& model) { return new SnapshotPanel{model}; }

}  // namespace warpsight::gui
