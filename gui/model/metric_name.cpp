#include "gui/model/metric_name.h"

#include <cmath>

namespace warpsight::gui {
namespace {

double count_if_kept(const log::Layout& layout, log::CountsView counts, CounterName counter,
                     bool log::MetricInfo::*kept) {
  const std::uint32_t metric = layout.find_metric(counter);
  return metric != log::none && layout.schema().metrics[metric].*kept ? layout.sum(counts, metric) : NAN;
}

}  // namespace

double buffer_count(const log::Layout& layout, log::CountsView counts, CounterName counter) {
  return count_if_kept(layout, counts, counter, &log::MetricInfo::by_buffer);
}

double line_count(const log::Layout& layout, log::CountsView counts, CounterName counter) {
  return count_if_kept(layout, counts, counter, &log::MetricInfo::by_instruction);
}

}  // namespace warpsight::gui
