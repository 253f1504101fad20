#include "gui/figure/data/roofline_data.h"

#include <algorithm>

namespace warpsight::gui {

RooflineData roofline_data(const ChartRuns& runs) {
  RooflineData data{runs.all[0].roof};
  const bool several = runs.all.size() > 1;
  for (const ChartRun& run : runs.all) {
    if (!run.role.shown) continue;
    if (run.roof != data.roof && run.roof.dram_bytes_per_second > 0 &&
        std::ranges::count(data.other_roofs, run.roof, &RooflineData::Roof::peaks) == 0) {
      data.other_roofs.push_back({run.label, run.roof});
    }
    for (const ChartKernel& kernel : run.kernels) {
      const QString name = several && run.label != kernel.name ? run.label + ": " + kernel.name : kernel.name;
      if (kernel.work.is_untimed()) data.notes.add("Untimed and left out", name);
      if (kernel.work.known() == 0) continue;
      if (!(kernel.flops > 0 && kernel.dram_bytes >= 0 && kernel.work.cycles() > 0)) {
        ++data.left_out;
        continue;
      }
      const double ceiling =
          log::quotient(kernel.flops * run.core_hz, std::max(kernel.compute_cycles, kernel.tensor_cycles));
      const auto is_under = [&](double roof) { return ceiling > 0.9 * roof && ceiling < 1.05 * roof; };
      data.points.push_back(
          {marked(name, text_of(kernel.work.mark())), several ? data.points.size() : kernel.colour,
           kernel.flops / kernel.dram_bytes, kernel.flops / kernel.work.steady_cycles() * run.core_hz, ceiling,
           kernel.tensor_cycles > kernel.compute_cycles,
           ceiling > 0 && !is_under(run.roof.flops_per_second) && !is_under(run.roof.tensor_flops_per_second)});
    }
  }
  return data;
}

QString roofline_lack(const RooflineData& data) {
  if (!(data.roof.flops_per_second > 0 && data.roof.dram_bytes_per_second > 0)) {
    return "A roofline needs the chip's peak rates, which this log does not record.";
  }
  return data.points.empty() ? "A roofline needs a timed kernel with floating-point work; this range has none." : "";
}

}  // namespace warpsight::gui
