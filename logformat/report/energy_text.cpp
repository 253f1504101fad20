#include "logformat/report/energy_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "logformat/analysis/energy.h"
#include "logformat/analysis/text.h"
#include "support/text.h"

namespace warpsight::log {

std::string energy_sentence(const Reader& reader, const Work& work) {
  const Energy energy{reader.layout(), reader.catalog().run.chip, work};
  if (std::isnan(energy.watts)) return {};
  return fmt::format("{}: {} at {}; energy-delay {}.{}", marked("Energy in that time", work.mark()),
                     format_value(energy.joules, "J"), format_value(energy.watts, "W"),
                     format_value(energy.delay_product, "J s"),
                     energy_mark(reader.layout()).empty()
                         ? ""
                         : " There is no fit for this GPU: its energy and power come from another card's costs.");
}

std::string power_limit_sentence(const Reader& reader, const std::vector<KernelRow>& rows) {
  constexpr std::size_t most_named = 3;
  struct Kernel {
    std::string name;
    const OverLimit* worst = nullptr;
    std::size_t launches = 0;
  };
  const Catalog& catalog = reader.catalog();
  const std::vector<OverLimit> stretches = over_power_limit(reader.layout(), catalog.run.chip, rows);
  std::map<std::string_view, Kernel> by_name;
  for (const OverLimit& stretch : stretches) {
    for (const std::uint32_t id : stretch.launches) {
      Kernel& kernel = by_name[catalog.kernel(id)->name];
      if (kernel.launches++ == 0) kernel.name = catalog.kernel(id)->short_name();
      if (kernel.worst == nullptr || stretch.watts > kernel.worst->watts) kernel.worst = &stretch;
    }
  }
  if (by_name.empty()) return {};
  std::vector<Kernel> kernels;
  for (auto& entry : by_name) kernels.push_back(std::move(entry.second));
  std::ranges::stable_sort(kernels, std::greater{}, [](const Kernel& kernel) { return kernel.worst->watts; });

  std::vector<std::string> named;
  for (const Kernel& kernel : std::span{kernels}.first(std::min(most_named, kernels.size()))) {
    named.push_back(fmt::format("{} ({}{} from cycle {})", kernel.name,
                                kernel.launches > 1 ? format_count(kernel.launches) + " launches, up to " : "",
                                format_value(kernel.worst->watts, "W"), format_count(kernel.worst->range.from)));
  }
  if (kernels.size() > most_named) named.push_back(fmt::format("and {} more", kernels.size() - most_named));
  return fmt::format("{}: {}. A card that kept this up would lower its clock, and take longer.",
                     marked("Over the power limit of " + format_value(power_limit(reader.layout()), "W"),
                            energy_mark(reader.layout())),
                     join(named));
}

}  // namespace warpsight::log
