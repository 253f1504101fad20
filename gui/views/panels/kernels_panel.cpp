#include <QBoxLayout>

#include "gui/model/panels/kernels_model.h"
#include "gui/views/panels/panel.h"
#include "gui/views/panels/panels.h"
#include "gui/views/style.h"
#include "gui/views/table.h"
#include "logformat/tables.h"

namespace warpsight::gui {
namespace {

class KernelsPanel : public Panel {
 public:
  explicit KernelsPanel(Model& model) : Panel(model, "kernels") {
    column_in(this)->addWidget(table_);
    table_->on_chosen = [this](std::size_t row) {
      const log::Range range = kernels_->launch_of(row).range;
      model_.viewport().set_cursor(double(range.from + range.to) / 2);
    };
    table_->on_activated = [this](std::size_t row) {
      const log::LaunchRecord* kernel = model_.contents().catalog.kernel(kernels_->launch_of(row).kernel);
      if (kernel == nullptr) return;
      model_.viewport().select(log::Range{kernel->start_cycle, kernel->end.end_cycle});
      model_.viewport().show_around({kernel->start_cycle, kernel->end.end_cycle});
    };
  }

 private:
  void refresh() override {
    model_.document().ask(
        request_, [range = model_.viewport().range()](log::Reader& reader) { return log::kernel_table(reader, range); },
        [this](std::vector<log::KernelRow> rows, const QString& error) {
          kernels_->set_rows(model_.document().contents(), std::move(rows), model_.viewport().clock());
          table_->set_notice(error.isEmpty() ? "No kernel ran in this range." : error);
        });
  }

  KernelsModel* kernels_ = new KernelsModel;
  Table* table_ = new Table{kernels_, true};
};

}  // namespace

QWidget* make_kernels_panel(Model& model) { return new KernelsPanel{model}; }

}  // namespace warpsight::gui
