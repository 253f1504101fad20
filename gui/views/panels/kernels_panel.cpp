#include <QBoxLayout>

#include "gui/views/panels/panel.h"
#include "gui/views/panels/panels.h"
#include "gui/views/style.h"
#include "gui/views/table.h"
#include "logformat/tables.h"

namespace warpsight::gui {
namespace {

std::vector<Column> kernel_columns() {
  return {{"#", 42},
          {"kernel", 0, false, "Double-click a kernel to select it and zoom in"},
          {"cycles", 74, true, "Within the selection, launch latency included"},
          {"IPC", 64, true, "Warp instructions in each cycle, for each SM"},
          {"FLOP/s", 62},
          {"compute", 62, true,
           "Share of the peak outside the tensor cores, for its own mix of single, double and half precision"},
          {"tensor", 58, true, "Share of the tensor cores' peak, for its own data type"},
          {"memory", 62, true, "Share of the DRAM peak"},
          {"occupancy", 74, true, "Resident warps, as a share of what the SMs can hold"},
          {"limited by", 108, false, "What stops more blocks from sharing an SM"},
          {"blocks", 58},
          {"registers", 64, true, "For each thread"},
          {"spills", 52, true, "Local memory for each thread: spills and stack"},
          {"shared", 64, true, "Shared memory for each block"}};
}

class KernelsPanel : public Panel {
 public:
  explicit KernelsPanel(Model& model) : Panel(model, "kernels") {
    column_in(this)->addWidget(table_);
    table_->on_chosen = [this](std::size_t row) {
      model_.viewport().set_cursor(double(rows_[row].range.from + rows_[row].range.to) / 2);
    };
    table_->on_activated = [this](std::size_t row) {
      const log::LaunchRecord* kernel = model_.contents().catalog.kernel(rows_[row].kernel);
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
          rows_ = std::move(rows);
          table_->set_column_title(2, model_.viewport().clock().name());
          table_->set_notice(error.isEmpty() ? "No kernel ran in this range." : error);
          table_->set_rows(rows_.size(), [this](std::size_t row, int column) { return cell(rows_[row], column); });
        });
  }

  Cell cell(const log::KernelRow& row, int column) const {
    const Contents& contents = model_.contents();
    const log::LaunchRecord* kernel = contents.catalog.kernel(row.kernel);
    if (kernel == nullptr) return {};
    const auto toned = [](const QString& text, double value) {
      return Cell{text, value, value > 0 ? Cell::Tone::Plain : Cell::Tone::Faint};
    };
    const auto share = [&](double value) { return toned(format_share(value), value); };
    const auto number = [&](double value) { return toned(format_number(value), value); };
    const auto bytes = [&](double value) { return toned(format_value(value, "bytes"), value); };
    const Clock clock = model_.viewport().clock();
    const double time = row.cycles() * clock.units_per_cycle();
    switch (column) {
      case 0: return {QString::number(row.kernel), double(row.kernel), Cell::Tone::Faint};
      case 1:
        return {.text = contents.marked_name_of(contents.index_of(*kernel)),
                .tone = row.cut_short ? Cell::Tone::Warning : Cell::Tone::Plain,
                .swatch = series_colour(contents.colours[contents.index_of(*kernel)]),
                .tip = text_of(kernel->name)};
      case 2: return toned(clock.hz > 0 || time >= 1e7 ? format_number(time) : format_whole(time), time);
      case 3: return number(row.ipc);
      case 4: return number(row.flops_per_second);
      case 5: return share(row.compute_share);
      case 6: return share(row.tensor_share);
      case 7: return share(row.memory_share);
      case 8: return share(row.occupancy);
      case 9:
        return {.text = text_of(kernel->occupancy_limit),
                .tip = QString{"%1 blocks fit on an SM"}.arg(kernel->blocks_per_sm)};
      case 10: return number(double(kernel->blocks()));
      case 11: return number(kernel->registers);
      case 12: return bytes(kernel->local_bytes);
      default: return bytes(kernel->shared_bytes);
    }
  }

  Table* table_ = new Table{kernel_columns(), true};
  std::vector<log::KernelRow> rows_;
};

}  // namespace

QWidget* make_kernels_panel(Model& model) { return new KernelsPanel{model}; }

}  // namespace warpsight::gui
