#include <array>
#include <cmath>

#include "logformat/analysis/energy.h"
#include "logformat/analysis/findings.h"
#include "logformat/analysis/work.h"
#include "logformat/report/json.h"
#include "logformat/report/signals.h"
#include "logformat/store/format.h"

namespace warpsight::log {
namespace {

class JsonReport {
 public:
  JsonReport(Reader& reader, const StatsQuery& query)
      : reader_(reader),
        catalog_(reader.catalog()),
        layout_(reader.layout()),
        query_(query),
        totals_(run_totals(reader, query.range)) {}

  std::string text() {
    json_.begin_object();
    json_.field("format_version", format_version);
    json_.field("status", status_name(catalog_.status));
    json_.field("gpu", catalog_.run.chip.name);
    json_.count("cycles", totals_.work.is_untimed() ? NAN : static_cast<double>(totals_.range.cycles()));
    write_time(totals_.work);
    json_.field("samples", totals_.samples);
    if (query_.range != Range{}) json_.list("range", std::vector{totals_.range.from, totals_.range.to});
    write_metrics("totals", totals_.counts, totals_.work, StatsQuery::By::Run);
    write_kernels();
    write_list("streams", stream_table(reader_, query_.range));
    if (query_.by == StatsQuery::By::Line)
      write_list("lines", line_table(reader_, {.range = query_.range, .each_kernel = true}));
    if (query_.by == StatsQuery::By::Buffer) write_list("buffers", buffer_table(reader_, query_.range));
    if (const std::optional<RangeGrouping> grouping = range_grouping(query_.by)) {
      write_list(query_.by == StatsQuery::By::Layer      ? "layers"
                 : query_.by == StatsQuery::By::Operator ? "operators"
                                                         : "ranges",
                 range_table(reader_, *grouping, query_.range));
    }
    write_list("findings", find_findings(reader_, query_.range));
    write_host();
    json_.end();
    return json_.take();
  }

 private:
  template <class T>
  void write_list(std::string_view name, const std::vector<T>& items) {
    json_.key(name).begin_array();
    for (const T& item : items) {
      json_.begin_object();
      write(item);
      json_.end();
    }
    json_.end();
  }

  void write_kernels() {
    const std::vector<KernelRow> rows = kernel_table(reader_, query_.range);
    write_list("kernels", rows);
    if (!has_energy(layout_)) return;
    json_.key("energy").begin_object();
    json_.field("mark", energy_mark(layout_));
    json_.field("limit_watts", power_limit(layout_));
    write_list("over_limit", over_power_limit(layout_, catalog_.run.chip, rows));
    json_.end();
  }

  void write(const OverLimit& stretch) {
    json_.list("launches", stretch.launches);
    json_.field("start_cycle", stretch.range.from);
    json_.field("end_cycle", stretch.range.to);
    json_.field("watts", stretch.watts);
  }

  void write_energy(std::string_view joules, const Work& work) {
    if (!has_energy(layout_)) return;
    const Energy energy{layout_, catalog_.run.chip, work};
    json_.field(joules, energy.joules);
    json_.field(energy_delay_name, energy.delay_product);
  }

  void write_id(std::string_view name, std::uint32_t id) {
    id == none ? json_.field(name, nullptr) : json_.field(name, id);
  }

  void write_place(const std::string& file, std::uint32_t line) {
    file.empty() ? json_.field("file", nullptr) : json_.field("file", file);
    write_id("line", file.empty() ? none : line);
  }

  void write_time(const Work& work) {
    json_.field("kernel_cycles", work.kernel_cycles);
    json_.field("kernel_seconds",
                quotient(static_cast<double>(work.kernel_cycles) * work.slowness, catalog_.run.chip.core_hz));
    write_energy("kernel_joules", work);
    json_.field("timed_launches", work.timed);
    json_.field("untimed_launches", work.untimed);
    write_estimate(work);
    json_.field("cut_short", catalog_.status != Status::Finished || work.cut_short);
  }

  void write_estimate(const Work& work) {
    if (!catalog_.run.estimating) return;
    json_.field("estimated_launches", work.estimated);
    json_.key("estimate").begin_object();
    json_.field("kernel_cycles_low", work.low_cycles());
    json_.field("kernel_cycles_high", work.high_cycles());
    json_.end();
  }

  /// The counters are from `counts`, and the ratios from `work`.
  void write_metrics(std::string_view name, CountsView counts, const Work& work, StatsQuery::By by) {
    json_.key(name).begin_object();
    for (const std::uint32_t signal : signals_by(layout_, by)) {
      json_.key(layout_.signal_name(signal));
      if (signal >= layout_.metrics()) {
        json_.value(work.ratio(layout_, signal));
        continue;
      }
      std::uint32_t column = layout_.place(signal).first_column;
      const std::vector<std::string>& categories = layout_.schema().metrics[signal].categories;
      const auto write_count = [&, scale = layout_.place(signal).scale](std::uint64_t count) {
        if (scale == 1) return json_.value(count);
        json_.value(count == 0 && work.is_untimed() ? NAN : static_cast<double>(count) * scale);
      };
      if (categories.empty()) {
        write_count(counts[column]);
        continue;
      }
      json_.begin_object();
      for (const std::string& category : categories) {
        json_.key(category);
        write_count(counts[column++]);
      }
      json_.end();
    }
    json_.end();
  }

  void write(const KernelRow& row) {
    const LaunchRecord& kernel = *catalog_.kernel(row.kernel);
    json_.field("id", kernel.id);
    json_.field("name", kernel.name);
    json_.field("mangled_name", kernel.mangled_name);
    json_.field("stream", kernel.stream);
    write_id("parent", kernel.parent);
    json_.field("start_cycle", kernel.start_cycle);
    json_.field("end_cycle", kernel.end.end_cycle);
    const bool timed = row.timing != Timing::Untimed;
    json_.count("cycles", timed ? static_cast<double>(kernel.cycles()) : NAN);
    json_.field("seconds", seconds_of(catalog_, kernel));
    const Work work = work_of(layout_, std::array{&row});
    write_energy("joules", work);
    json_.count("active_cycles", kernel.timed && kernel.ended ? static_cast<double>(kernel.end.active_cycles) : NAN);
    json_.field("shared_carveout_bytes", kernel.end.shared_carveout_bytes);
    json_.field("timing", timing_name(row.timing));
    json_.field("cut_short", row.cut_short);
    json_.field("ended", !row.cut_short);
    json_.field("timed", kernel.timed);
    if (kernel.counted_with != none) json_.field("counted_with", kernel.counted_with);
    if (kernel.group != none) json_.field("group", kernel.group);
    if (kernel.is_stand_in()) json_.field("stand_in", true);
    for (const RangeKind kind : {RangeKind::Marked, RangeKind::Layer, RangeKind::Operator}) {
      if (const RangeInfo* range = catalog_.range_around(kernel, kind)) json_.field(range_kind_name(kind), range->name);
    }
    if (const RangeInfo* caller = catalog_.caller_of(kernel)) write_place(caller->file, caller->line);
    json_.list("grid", kernel.grid);
    json_.list("block", kernel.block);
    json_.field("registers", kernel.registers);
    json_.field("local_bytes", kernel.local_bytes);
    json_.field("shared_bytes", kernel.shared_bytes);
    json_.field("blocks_per_sm", kernel.blocks_per_sm);
    json_.field("occupancy_limit", kernel.occupancy_limit);
    write_metrics("metrics", row.counts, work, StatsQuery::By::Kernel);
  }

  void write(const StreamRow& row) {
    json_.field("id", row.stream);
    write_time(row.work);
    write_metrics("metrics", row.counts, row.work, StatsQuery::By::Stream);
  }

  void write(const LineRow& row) {
    json_.field("kernel", row.kernel);
    json_.field("file", row.file);
    json_.field("line", row.line);
    if (has_energy(layout_)) json_.field("joules", layout_.sum(row.counts, energy_metric));
    if (catalog_.cut_short(*catalog_.kernel(row.kernel))) json_.field("cut_short", true);
    write_metrics("metrics", row.counts, {row.counts}, StatsQuery::By::Line);
  }

  void write(const BufferRow& row) {
    const BufferInfo& buffer = *catalog_.buffer(row.buffer);
    json_.field("name", buffer.name);
    json_.field("bytes", buffer.bytes);
    write_metrics("metrics", row.counts, {row.counts}, StatsQuery::By::Buffer);
  }

  void write(const RangeRow& row) {
    json_.field("name", row.name);
    row.parent.empty() ? json_.field("parent", nullptr) : json_.field("parent", row.parent);
    json_.field("kind", range_kind_name(row.kind));
    json_.field("detail", row.detail);
    write_place(row.file, row.line);
    json_.field("calls", row.calls);
    json_.count("cycles", row.work.cycles());
    json_.field("seconds", row.work.seconds(catalog_.run.chip));
    write_energy("joules", row.work);
    json_.field("copy_cycles", row.copy_cycles);
    json_.field("timed_launches", row.work.timed);
    json_.field("untimed_launches", row.work.untimed);
    write_estimate(row.work);
    json_.field("cut_short", row.work.cut_short);
    json_.field("stand_in", row.has_stand_ins);
    write_metrics("metrics", row.work.counts, row.work, query_.by);
  }

  void write(const Finding& finding) {
    json_.field("rule", finding.rule);
    write_id("kernel", finding.kernel);
    write_place(finding.file, finding.line);
    json_.field("text", finding.title + ". " + finding.text + ' ' + finding.advice);
    json_.field("cycles", static_cast<std::uint64_t>(finding.cycles));
    json_.field("share", finding.share);
    json_.field("cut_short", finding.cut_short);
    json_.field("cure", finding.cure.description());
  }

  void write(const Message& message) {
    json_.field("kind", message_kind_name(message.kind));
    json_.field("cycle", message.cycle);
    write_id("kernel", message.kernel);
    write_place(message.file, message.line);
    json_.field("text", message.text);
    if (!message.is_report()) return;
    json_.field("check", message.check);
    json_.field("title", message.title);
    json_.field("buffer", message.buffer);
    json_.field("remedy", message.remedy);
    json_.field("count", message.count);
    write_list("accesses", message.accesses);
  }

  void write(const ReportedAccess& access) {
    json_.field("what", access.what);
    write_place(access.file, access.line);
    write_id("kernel", access.kernel);
    json_.list("block", access.block);
    json_.list("thread", access.thread);
  }

  void write(const PluginInfo& plugin) {
    json_.field("name", plugin.name);
    json_.field("hash", plugin.hash);
  }

  /// Messages are here because they may name paths and addresses of the host.
  void write_host() {
    const HostInfo& host = catalog_.run.host;
    bool repeatable = true;
    for (const Message& message : catalog_.messages) repeatable &= message.kind != Message::Kind::Unrepeatable;
    json_.key("host").begin_object();
    json_.field("seconds", catalog_.host_seconds);
    json_.field("repeatable", repeatable);
    json_.field("threads", host.threads);
    json_.field("target", catalog_.run.target);
    json_.list("command", host.command);
    json_.field("directory", host.directory);
    json_.field("name", host.name);
    json_.field("build", host.build);
    write_list("plugins", catalog_.run.plugins);
    json_.field("log", reader_.path());
    json_.field("needs_repair", catalog_.crashed);
    write_list("messages", catalog_.messages);
    json_.end();
  }

  Reader& reader_;
  const Catalog& catalog_;
  const Layout& layout_;
  StatsQuery query_;
  RunTotals totals_;
  JsonWriter json_{3};
};

}  // namespace

std::string stats_json(Reader& reader, const StatsQuery& query) { return JsonReport{reader, query}.text(); }

}  // namespace warpsight::log
