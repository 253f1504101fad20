#include <QBoxLayout>

#include "gui/model/panels/snapshot_models.h"
#include "gui/views/panels/panel.h"
#include "gui/views/panels/panels.h"
#include "gui/views/style.h"
#include "gui/views/table.h"

namespace warpsight::gui {
namespace {

/// Every resident warp and how full the queues are, at the pause or hang nearest to the cursor.
class SnapshotPanel : public Panel {
 public:
  explicit SnapshotPanel(Model& model) : Panel(model, "snapshot") {
    QBoxLayout* row = row_in(column_in(this));
    row->addWidget(warps_, 3);
    row->addWidget(queues_, 2);
    warps_->setObjectName("paused warps");
    warps_->on_activated = [this](std::size_t index) {
      const log::WarpSnapshot& warp = warp_rows_->warp_of(index);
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
          warps_->set_notice(error.isEmpty() ? "No warp was resident." : error);
          warp_rows_->set_rows(model_.document().contents(), std::move(snapshot.warps), snapshot.cycle);
          queue_rows_->set_rows(std::move(snapshot.queues));
        });
  }

  PausedWarpsModel* warp_rows_ = new PausedWarpsModel;
  QueuesModel* queue_rows_ = new QueuesModel;
  Table* warps_ = new Table{warp_rows_, true};
  Table* queues_ = new Table{queue_rows_, false};
  std::ptrdiff_t index_ = -1;
};

}  // namespace

QWidget* make_snapshot_panel(Model& model) { return new SnapshotPanel{model}; }

}  // namespace warpsight::gui
