#include "logformat/report/chrome_trace.h"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <map>
#include <system_error>

#include "logformat/analysis/ranges.h"
#include "logformat/analysis/text.h"
#include "logformat/report/json.h"
#include "logformat/tracks.h"
#include "support/output.h"
#include "support/text.h"

namespace warpsight::log {
namespace {

constexpr std::size_t counter_points = 10'000;
constexpr std::uint64_t most_trace_blocks = 1'000'000;

/// The trace's "processes". Each SM is one, from `first_sm_group` on.
constexpr std::uint32_t streams_group = 1;
constexpr std::uint32_t counters_group = 2;
constexpr std::uint32_t first_sm_group = 3;

class TraceFile {
 public:
  TraceFile(Reader& reader, Range range, std::ostream& out)
      : reader_(reader),
        catalog_(reader.catalog()),
        range_(range),
        out_(out),
        microseconds_per_cycle_(catalog_.run.chip.core_hz > 0 ? 1e6 / catalog_.run.chip.core_hz : 1e-3) {
    json_.begin_object();
    json_.field("displayTimeUnit", "ns");
    json_.key("traceEvents").begin_array();
  }

  void add_streams() {
    name_group(streams_group,
               marked("Streams", catalog_.status == Status::Finished ? "" : status_name(catalog_.status)));
    std::map<std::uint32_t, std::vector<Slice>> streams;
    for (const LaunchRecord& kernel : catalog_.kernels) {
      const bool timed = kernel.timing() != Timing::Untimed;
      streams[kernel.stream].push_back({{kernel.start_cycle, timed ? kernel.end.end_cycle : kernel.start_cycle + 1},
                                        marked(kernel.short_name(), catalog_.mark_of(kernel)),
                                        "kernel",
                                        kernel.id,
                                        timed});
    }
    for (const CopyInfo& copy : catalog_.copies) {
      const char* name = copy.direction == CopyInfo::Direction::ToDevice ? "copy to device"
                         : copy.direction == CopyInfo::Direction::ToHost ? "copy to host"
                         : copy.direction == CopyInfo::Direction::Fill   ? "memset"
                         : copy.direction > CopyInfo::Direction::Fill    ? "prefetch"
                                                                         : "copy";
      streams[copy.stream].push_back({{copy.start_cycle, copy.end_cycle}, name, "bytes", copy.bytes});
    }
    for (auto& [stream, slices] : streams) add_slices(streams_group, "stream " + std::to_string(stream), slices);
  }

  void add_ranges() {
    const std::vector<RangeSpan> spans = range_spans(catalog_);
    std::map<std::uint32_t, std::vector<Slice>> levels;
    for (const RangeInfo& call : catalog_.ranges) {
      const RangeSpan& span = spans[call.id];
      if (span.cycles.cycles() == 0) continue;
      levels[call.depth].push_back({span.cycles, marked(call.name, span.mark()), "range", call.id, !span.has_untimed});
    }
    for (auto& [depth, slices] : levels)
      add_slices(streams_group, "ranges, level " + std::to_string(depth + 1), slices);
  }

  void add_blocks(const std::vector<BlockRecord>& blocks) {
    std::map<std::uint32_t, std::vector<Slice>> sms;
    for (const BlockRecord& block : blocks) {
      const LaunchRecord* kernel = catalog_.kernel(block.kernel);
      sms[block.sm].push_back({{block.start_cycle, block.end_cycle},
                               kernel != nullptr ? kernel->short_name() : "block",
                               "block",
                               block.block});
    }
    for (auto& [sm, slices] : sms) {
      name_group(first_sm_group + sm, "SM " + std::to_string(sm));
      add_slices(first_sm_group + sm, "blocks", slices);
    }
  }

  void add_counters(const std::vector<std::string>& formulas) {
    name_group(counters_group, "Counters");
    const Edges edges = even_edges({range_.from, std::min(range_.to, catalog_.cycles)}, counter_points);
    for (const std::string& formula : formulas) {
      const Quantity quantity = Formula{formula, reader_.layout(), 0}.quantity();
      const bool stack = !quantity.categories.empty();
      const Track track =
          read_track(reader_, {formula, edges, stack ? TrackQuery::Rows::Categories : TrackQuery::Rows::Single});
      for (std::size_t bin = 0; bin < track.bins.size(); ++bin) {
        const bool shown_next = bin + 1 < track.bins.size() && track.bins[bin + 1].from == track.bins[bin].from;
        if (shown_next || track.bins[bin].cycles() == 0) continue;
        begin_event("C", marked(formula, quantity.mark), counters_group, 0);
        json_.field("ts", time_of(track.bins[bin].from));
        json_.key("args").begin_object();
        for (std::size_t row = 0; row < track.rows.size(); ++row) {
          json_.field(stack ? track.rows[row].label : "value",
                      std::isnan(track.value(bin, row)) ? 0.0 : track.value(bin, row));
        }
        end_event();
      }
    }
  }

  void finish() { end_event(); }

 private:
  struct Slice {
    Range range;
    std::string name;
    const char* key = "";
    std::uint64_t value = 0;
    bool timed = true;  ///< If not, it is an instant, with no length to add up.
  };

  double time_of(std::uint64_t cycle) const {
    return std::round(catalog_.timebase.steady_at(static_cast<double>(cycle)) * microseconds_per_cycle_ * 1000) / 1000;
  }

  void begin_event(const char* phase, const std::string& name, std::uint32_t group, std::uint32_t row) {
    json_.begin_object();
    json_.field("ph", phase);
    json_.field("name", name);
    json_.field("pid", group);
    json_.field("tid", row);
  }

  /// With its arguments.
  void end_event() {
    json_.end();
    json_.end();
    out_ << json_.take();
  }

  void name_place(const char* kind, std::uint32_t group, std::uint32_t row, const std::string& name) {
    begin_event("M", kind, group, row);
    json_.key("args").begin_object();
    json_.field("name", name);
    end_event();
  }

  void name_group(std::uint32_t group, const std::string& name) { name_place("process_name", group, 0, name); }

  /// Slices of one row must not overlap, so it takes as many rows as are busy at once.
  void add_slices(std::uint32_t group, const std::string& label, std::vector<Slice>& slices) {
    std::stable_sort(slices.begin(), slices.end(),
                     [](const Slice& a, const Slice& b) { return a.range.from < b.range.from; });
    std::vector<std::uint64_t> free_from;
    for (const Slice& slice : slices) {
      if (!slice.range.overlaps(range_)) continue;
      const auto row =
          static_cast<std::uint32_t>(std::find_if(free_from.begin(), free_from.end(),
                                                  [&](std::uint64_t cycle) { return cycle <= slice.range.from; }) -
                                     free_from.begin());
      if (row == free_from.size()) {
        free_from.push_back(0);
        name_place("thread_name", group, next_row_ + row, label);
      }
      free_from[row] = slice.range.to;
      begin_event(slice.timed ? "X" : "i", slice.name, group, next_row_ + row);
      json_.field("ts", time_of(slice.range.from));
      if (slice.timed)
        json_.field("dur", std::round((time_of(slice.range.to) - time_of(slice.range.from)) * 1000) / 1000);
      json_.key("args").begin_object();
      json_.field(slice.key, slice.value);
      if (slice.timed) json_.field("cycles", slice.range.cycles());
      end_event();
    }
    next_row_ += static_cast<std::uint32_t>(free_from.size());
  }

  Reader& reader_;
  const Catalog& catalog_;
  Range range_;
  std::ostream& out_;
  double microseconds_per_cycle_;
  JsonWriter json_{2};
  std::uint32_t next_row_ = 10'000;  ///< Perfetto takes a row with its group's number for that group's main one.
};

}  // namespace

std::vector<std::string> write_chrome_trace(Reader& reader, const ChromeTraceQuery& query, const std::string& path) {
  std::vector<std::string> formulas = query.formulas;
  if (formulas.empty()) {
    for (const RatioInfo& ratio : reader.layout().schema().ratios) formulas.push_back(ratio.name);
    if (reader.layout().find_metric("sm.warp_states") != none) formulas.emplace_back("sm.warp_states");
  }
  std::vector<std::string> warnings;
  if (reader.catalog().run.chip.core_hz <= 0)
    warnings.emplace_back("the log has no clock rate, so a cycle is shown as a nanosecond");
  const BlocksInRange blocks = reader.blocks(query.range, most_trace_blocks);
  if (blocks.too_many)
    warnings.emplace_back("blocks are left out, as there are over a million; choose a shorter --range");
  if (const std::uint64_t until = reader.catalog().blocks_until; query.range.to > until)
    warnings.push_back("--log-budget left blocks out of the log, from cycle " + format_count(until) + " on");

  check_output(path, files_marked_by("a Chrome trace", "\"traceEvents\""));
  Draft draft{path};
  std::ofstream out{draft.path(), std::ios::binary};
  TraceFile trace{reader, query.range, out};
  trace.add_streams();
  trace.add_ranges();
  trace.add_counters(formulas);
  trace.add_blocks(blocks.blocks);
  trace.finish();
  out.close();
  if (!out) throw std::system_error(errno, std::generic_category(), path + ": cannot write it");
  draft.publish();
  return warnings;
}

}  // namespace warpsight::log
