#include "logformat/analysis/rules/workload.h"

#include <algorithm>

namespace warpsight::log {

Range Workload::busy_range(std::size_t launch) const {
  const Range range = launches[launch]->range;
  return {std::clamp(kernel(launch).end.first_block_cycle, range.from, range.to), range.to};
}

double Workload::time_in(CountsView of, std::initializer_list<std::string_view> states) const {
  double time = 0;
  for (const std::string_view state : states) time += reader.layout().sum(of, "sm.warp_states", state);
  return quotient(time, sum("sm.warp_states"));
}

double Workload::issue_share() const {
  return quotient(sum("sm.warp_instructions"), busy_cycles * chip().sms * chip().schedulers_per_sm);
}

double Workload::dram_share() const {
  return quotient((sum("dram.read_bytes") + sum("dram.write_bytes")) * chip().core_hz,
                  busy_cycles * chip().dram_peak_bytes_per_second);
}

Finding Workload::finding(std::string rule, std::string metric, double cost, const Line* line) const {
  Finding made{.rule = std::move(rule),
               .kernel = kernel().id,
               .cycles = cost,
               .range = busy_range(),
               .metric = std::move(metric)};
  if (line != nullptr) {
    made.file = line->file;
    made.line = line->line;
  }
  return made;
}

std::string Workload::place_of(const Finding& finding) const {
  return finding.file.empty() ? " in " + kernel().short_name() : " at " + line_label(finding.file, finding.line);
}

}  // namespace warpsight::log
