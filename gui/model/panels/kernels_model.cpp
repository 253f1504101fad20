#include "gui/model/panels/kernels_model.h"

#include "gui/model/launch_groups.h"
#include "logformat/analysis/energy.h"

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
          {"limited by", 108, false,
           "What stops more blocks from sharing an SM: a resource, or a grid too small to use that up"},
          {"blocks", 58},
          {"registers", 64, true, "For each thread"},
          {"spills", 52, true, "Local memory for each thread: spills and stack"},
          {"shared", 64, true, "Shared memory for each block"},
          {"energy", 62, true, "With its share of the static power"},
          {"power", 62, true, "The mean. Above the card's limit, a card would lower its clock"}};
}

Cell energy_cell(const Contents& contents, const log::KernelRow& launch, bool as_power) {
  const log::Energy energy{contents.layout, contents.catalog.run.chip,
                           log::work_of(contents.layout, std::array{&launch})};
  if (!as_power) return amount_cell(format_value(energy.joules, "J"), energy.joules);
  Cell cell = amount_cell(format_value(energy.watts, "W"), energy.watts);
  if (const double limit = log::power_limit(contents.layout); limit > 0 && energy.watts > limit) {
    cell.tone = Cell::Tone::Warning;
    cell.tip = "Over the power limit of " + format_value(limit, "W");
  }
  return cell;
}

}  // namespace

KernelsModel::KernelsModel() : TableModel(kernel_columns()) {}

void KernelsModel::set_rows(std::shared_ptr<const Contents> contents, std::vector<log::KernelRow> rows, Clock clock,
                            std::map<std::uint32_t, double> outliers) {
  replace([&] {
    contents_ = std::move(contents);
    rows_ = std::move(rows);
    clock_ = clock;
    outliers_ = std::move(outliers);
  });
  set_column_title(2, clock.name());
  const QString mark = contents_ == nullptr ? "" : text_of(log::energy_mark(contents_->layout));
  set_column_title(14, mark.isEmpty() ? "energy" : "J, " + mark);
  set_column_title(15, mark.isEmpty() ? "power" : "W, " + mark);
}

Cell KernelsModel::cell(std::size_t row, int column) const {
  const Contents& contents = *contents_;
  const log::KernelRow& launch = rows_[row];
  const log::LaunchRecord* kernel = contents.catalog.kernel(launch.kernel);
  if (kernel == nullptr) return {};
  const auto share = [](double value) { return amount_cell(format_share(value), value); };
  const auto number = [](double value) { return amount_cell(format_number(value), value); };
  const auto bytes = [](double value) { return amount_cell(format_value(value, "bytes"), value); };
  const double time = launch.cycles() * clock_.units_per_cycle(launch.slowness);
  const auto outlier = outliers_.find(launch.kernel);
  const QString remark = outlier == outliers_.end() ? "" : format_number(outlier->second) + "× as long as usual";
  switch (column) {
    case 0: return {QString::number(launch.kernel), double(launch.kernel), Cell::Tone::Faint};
    case 1:
      return {.text = marked(contents.marked_name_of(contents.index_of(*kernel)), remark),
              .tone = launch.cut_short || !remark.isEmpty() ? Cell::Tone::Warning : Cell::Tone::Plain,
              .swatch = {Hue::Kind::Series, contents.colours[contents.index_of(*kernel)]},
              .tip = text_of(kernel->name)};
    case 2: return amount_cell(clock_.hz > 0 || time >= 1e7 ? format_number(time) : format_whole(time), time);
    case 3: return number(launch.ipc);
    case 4: return number(launch.flops_per_second);
    case 5: return share(launch.compute_share);
    case 6: return share(launch.tensor_share);
    case 7: return share(launch.memory_share);
    case 8: return share(launch.occupancy);
    case 9:
      return {.text = limited_by(*kernel, contents.catalog.run.chip),
              .tip = QString{"Its use of %1 leaves room for %2 on each SM, and %3 on the chip. The grid has %4."}.arg(
                  text_of(kernel->occupancy_limit), format_whole(kernel->blocks_per_sm),
                  format_whole(double(kernel->blocks_per_sm) * contents.catalog.run.chip.sms),
                  format_whole(double(kernel->blocks())))};
    case 10: return number(double(kernel->blocks()));
    case 11: return number(kernel->registers);
    case 12: return bytes(kernel->local_bytes);
    case 13: return bytes(kernel->shared_bytes);
    default: return energy_cell(contents, launch, column == 15);
  }
}

}  // namespace warpsight::gui
