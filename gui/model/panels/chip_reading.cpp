#include "gui/model/panels/chip_reading.h"

#include "gui/model/format.h"
#include "gui/model/track_spec.h"

namespace warpsight::gui {
namespace {

ChipLevel usual_level(const Contents& contents, MetricName usual, Domain domain) {
  const bool has_usual = quantity_of(contents, usual.text()).value_or(log::Quantity{}).domain == domain;
  ChipLevel level{domain, has_usual ? usual.text() : ""};
  for (const log::MetricInfo& metric : contents.layout.schema().metrics) {
    if (level.formula.empty() && metric.domain == domain) level.formula = metric.name;
  }
  return level;
}

}  // namespace

ChipReading usual_chip_reading(const Contents& contents) {
  constexpr MetricName bandwidth{"dram.bandwidth"}, activates{"dram.activates"};
  return {{usual_level(contents, "sm.ipc", domains::sm), usual_level(contents, "l2.read_sectors", domains::l2_slice),
           usual_level(contents, contents.has(bandwidth) ? bandwidth : activates, domains::dram_channel)}};
}

ChipReading read_chip(log::Reader& reader, ChipReading wanted, std::uint64_t cycle, bool replaying) {
  const auto at_cursor = [&](const std::string& formula) {
    return log::read_track(reader, {formula, {cycle, cycle + 1}});
  };
  for (ChipLevel& level : wanted.levels) {
    if (level.formula.empty()) continue;
    const log::Track chip = at_cursor(level.formula);
    level.chip_value = chip.value(0);
    level.unit = chip.quantity.unit;
    level.values = log::rate_by_unit(reader, level.formula, {cycle, cycle + 1});
    if (!replaying) level.top = 0;
    for (const double value : level.values) {
      if (std::isfinite(value) && value > level.top)
        level.top = round_step(value / 5) * std::ceil(value / round_step(value / 5));
    }
  }
  const double hz = reader.catalog().run.chip.core_hz / reader.catalog().timebase.slowness(cycle, cycle + 1);
  const auto traffic = [&](CounterName metric) {
    return reader.layout().find_metric(metric) == log::none || hz == 0 ? NAN : at_cursor(metric.text()).value(0) * hz;
  };
  wanted.requests = traffic("xbar.request_bytes");
  wanted.replies = traffic("xbar.reply_bytes");
  return wanted;
}

}  // namespace warpsight::gui
