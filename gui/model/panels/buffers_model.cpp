#include "gui/model/panels/buffers_model.h"

#include "gui/model/format.h"

namespace warpsight::gui {
namespace {

constexpr double sector_bytes = 32;

std::vector<Column> buffer_columns() {
  return {{"buffer", 0, false, "Click a buffer to see when and where it was used"},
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

}  // namespace

BuffersModel::BuffersModel() : TableModel(buffer_columns()) {}

void BuffersModel::set_rows(std::shared_ptr<const Contents> contents, std::vector<log::BufferRow> rows) {
  replace([&] {
    contents_ = std::move(contents);
    rows_ = std::move(rows);
    l1_sectors_ = 0;
    for (std::size_t row = 0; row < rows_.size(); ++row)
      l1_sectors_ += count(row, "l1.load_sectors") + count(row, "l1.store_sectors");
  });
}

double BuffersModel::count(std::size_t row, CounterName counter) const {
  return buffer_count(contents_->layout, rows_[row].counts, counter);
}

Cell BuffersModel::cell(std::size_t row, int column) const {
  const log::BufferInfo* buffer = contents_->catalog.buffer(rows_[row].buffer);
  if (buffer == nullptr) return {};
  const auto bytes = [](double value) { return amount_cell(format_value(value, "bytes"), value); };
  const auto share = [](double part, double whole) {
    const double value = log::quotient(part, whole);
    return amount_cell(format_share(value), value);
  };
  const double loads = count(row, "l1.load_sectors"), stores = count(row, "l1.store_sectors");
  Cell traffic = share(loads + stores, l1_sectors_);
  traffic.bar = {{loads / l1_sectors_, {Hue::Kind::Series, 0}}, {stores / l1_sectors_, {Hue::Kind::Series, 1}}};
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

}  // namespace warpsight::gui
