#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "logformat/schema/layout.h"

// The viewer offers whatever metrics a log declares, but a few views single some out, such as a column of L1 hits.
// A log may lack any of those, so a misspelt name would pass for an absent metric. To tell the two apart, the code can
// name only what is listed here, and a test checks these lists against what Warpsight really writes.

namespace warpsight::gui {

inline constexpr auto named_counters = std::to_array<std::string_view>(
    {"dram.activates",         "dram.bank_accesses",   "dram.read_bytes",       "dram.write_bytes",
     "l1.ideal_sectors",       "l1.load_hits",         "l1.load_requests",      "l1.load_sectors",
     "l1.store_requests",      "l1.store_sectors",     "l2.read_hits",          "l2.read_sectors",
     "mem.load_latency",       "shared.accesses",      "shared.bank_conflicts", "sm.active_lanes",
     "sm.thread_instructions", "sm.warp_instructions", "sm.warp_states",        "xbar.reply_bytes",
     "xbar.request_bytes"});
inline constexpr auto named_ratios = std::to_array<std::string_view>(
    {"dram.bandwidth", "l1.hit_rate", "l2.hit_rate", "power.watts", "sm.ipc", "sm.occupancy"});
/// Counters that only a log imported from AerialVision has.
inline constexpr auto named_imported_counters =
    std::to_array<std::string_view>({"CFLog", "WarpDivergenceBreakdown", "dramutil"});

/// The name of a counter or a ratio, as written in the viewer's code. One that is not listed above does not compile.
class MetricName {
 public:
  consteval MetricName(const char* literal) : text_(literal) {
    if (!is_counter() && !is_in(named_ratios)) throw std::invalid_argument("metric_name.h does not list this metric");
  }

  constexpr operator std::string_view() const { return text_; }
  std::string text() const { return std::string{text_}; }
  friend constexpr bool operator==(const MetricName& name, std::string_view text) { return name.text_ == text; }

 protected:
  constexpr bool is_counter() const { return is_in(named_counters) || is_in(named_imported_counters); }

 private:
  constexpr bool is_in(std::span<const std::string_view> names) const {
    return std::find(names.begin(), names.end(), text_) != names.end();
  }

  std::string_view text_;
};

/// The same for a counter only, since a ratio cannot be added up.
class CounterName : public MetricName {
 public:
  consteval CounterName(const char* literal) : MetricName(literal) {
    if (!is_counter()) throw std::invalid_argument("this is a ratio, not a counter");
  }
};

/// A counter's total in one buffer's or one line's counts. It is NaN, which views show as absent, if the log lacks the
/// counter or does not keep it for each buffer or instruction.
double buffer_count(const log::Layout& layout, log::CountsView counts, CounterName counter);
double line_count(const log::Layout& layout, log::CountsView counts, CounterName counter);

}  // namespace warpsight::gui
