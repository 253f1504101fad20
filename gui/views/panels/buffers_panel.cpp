#include <QBoxLayout>

#include "gui/views/panels/panel.h"
#include "gui/views/panels/panels.h"
#include "gui/views/style.h"
#include "gui/views/table.h"
#include "logformat/tables.h"

namespace warpsight::gui {
namespace {

constexpr double sector_bytes = 32;

std::vector<Column> buffer_columns() {
  return {{"buffer", 0, false, "Click a buffer to see when it was used"},
          {"size", 72},
          {"share of L1 traffic, loads and stores", 220, false},
          {"L1 loads", 76},
          {"L1 stores", 76},
          {"L1 hit", 60},
          {"L2 reads", 76},
          {"L2 hit", 60},
          {"DRAM reads", 84},
          {"DRAM writes", 84}};
}

class BuffersPanel : public Panel {
 public:
  explicit BuffersPanel(Model& model) : Panel(model, "buffers") {
    column_in(this)->addWidget(table_);
    table_->on_chosen = [this](std::size_t row) {
      model_.show_transient({activity_track(model_.contents(), {log::Scope::Kind::Buffer, rows_[row].buffer, {}})});
    };
  }

 private:
  double count(const log::BufferRow& row, const char* metric) const {
    const log::MetricInfo* info = model_.contents().counter(metric);
    return info != nullptr && info->by_buffer ? model_.contents().layout.sum(row.counts, metric) : NAN;
  }

  void refresh() override {
    model_.document().ask(
        request_, [range = model_.viewport().range()](log::Reader& reader) { return log::buffer_table(reader, range); },
        [this](std::vector<log::BufferRow> rows, const QString& error) {
          rows_ = std::move(rows);
          total_ = 0;
          for (const log::BufferRow& row : rows_)
            total_ += count(row, "l1.load_sectors") + count(row, "l1.store_sectors");
          table_->set_notice(error.isEmpty() ? "This log names no buffers. Traces and imported logs have none."
                                             : error);
          table_->set_rows(rows_.size(), [this](std::size_t row, int column) { return cell(rows_[row], column); });
        });
  }

  Cell cell(const log::BufferRow& row, int column) const {
    const log::BufferInfo* buffer = model_.contents().catalog.buffer(row.buffer);
    if (buffer == nullptr) return {};
    const auto bytes = [](double value) {
      return Cell{format_value(value, "bytes"), value, value > 0 ? Cell::Tone::Plain : Cell::Tone::Faint};
    };
    const auto share = [](double part, double whole) {
      const double value = log::quotient(part, whole);
      return Cell{format_share(value), value, value > 0 ? Cell::Tone::Plain : Cell::Tone::Faint};
    };
    const double loads = count(row, "l1.load_sectors"), stores = count(row, "l1.store_sectors");
    Cell traffic = share(loads + stores, total_);
    traffic.bar = {{loads / total_, series_colour(0)}, {stores / total_, series_colour(1)}};
    switch (column) {
      case 0: return {.text = text_of(buffer->name), .tip = "At 0x" + QString::number(buffer->address, 16)};
      case 1: return bytes(double(buffer->bytes));
      case 2: return traffic;
      case 3: return bytes(loads * sector_bytes);
      case 4: return bytes(stores * sector_bytes);
      case 5: return share(count(row, "l1.load_hits"), loads);
      case 6: return bytes(count(row, "l2.read_sectors") * sector_bytes);
      case 7: return share(count(row, "l2.read_hits"), count(row, "l2.read_sectors"));
      case 8: return bytes(count(row, "dram.read_bytes"));
      default: return bytes(count(row, "dram.write_bytes"));
    }
  }

  Table* table_ = new Table{buffer_columns(), true};
  std::vector<log::BufferRow> rows_;
  double total_ = 0;
};

}  // namespace

QWidget* make_buffers_panel(Model& model) { return new BuffersPanel{model}; }

}  // namespace warpsight::gui
