#include "logformat/store/writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <limits>
#include <set>
#include <utility>

#include "logformat/store/address_writer.h"
#include "logformat/store/budget.h"
#include "logformat/store/copy.h"
#include "logformat/store/detail.h"
#include "logformat/store/events.h"
#include "logformat/store/file_reader.h"
#include "logformat/store/pipeline_store.h"
#include "logformat/store/pooling.h"
#include "logformat/store/resumption.h"
#include "logformat/store/sample_writer.h"
#include "support/error.h"
#include "support/output.h"
#include "support/text.h"

namespace warpsight::log {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds commit_period{200};
constexpr std::size_t records_per_batch = 1 << 16;
constexpr std::size_t bytes_per_pack = 256 << 10;
/// About what a line of events takes once it is packed, and what a count of one launch takes over all levels.
constexpr std::uint64_t packed_line_bytes = 16, launch_count_bytes = 8;
/// Each batch of address maps or pipelines is an event, so a long run writes them less often than it commits.
constexpr std::chrono::seconds longest_batch_period{5};
constexpr int batch_periods_so_far = 100;

std::uint64_t allowance_of(const WriterOptions& options, std::uint64_t parts) {
  return std::max<std::uint64_t>(options.budget_bytes / parts, 32 << 10);
}

}  // namespace

std::string default_log_path(const std::string& target) {
  std::filesystem::path path = std::filesystem::absolute(target).lexically_normal();
  // A trace is named by its folder.
  if (!path.has_filename() || path.stem() == "kernelslist") path = path.parent_path();
  const std::string stem = path.stem().empty() ? "run" : path.stem().string();
  std::string name = stem + ".h5";
  std::error_code ignored;
  for (int number = 2; std::filesystem::exists(std::filesystem::symlink_status(name, ignored)); ++number) {
    name = stem + '-' + std::to_string(number) + ".h5";
  }
  return name;
}

void check_replaceable(const std::string& path, const std::vector<std::string>& inputs) {
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) return;
  const LiveProbe probe{path};
  if (probe.live()) throw InputError(Location{path}, "a run is still writing this log; choose another name");
  check_output(path, {"a Warpsight log", is_log}, inputs);
  // Locks may not cross a network file system, but the heartbeat does.
  if (!probe.marked_open()) return;
  try {
    const FileReader old{path};
    if (!old.catalog().live()) return;
    throw InputError(Location{path},
                     "a run on " + old.catalog().run.host.name + " is still writing this log; choose another name");
  } catch (const StoreError&) {
    return;  // A damaged log may be replaced.
  }
}

class Writer::State {
 public:
  State(std::string log_path, const Schema& schema, const WriterOptions& options)
      : path(std::move(log_path)),
        layout(schema),
        samples(layout, file),
        budget(std::max<std::uint64_t>(options.sample_interval, 1), options.budget_bytes),
        addresses(file, schema.address_planes.size(), allowance_of(options, 8)),
        pipelines(file, allowance_of(options, 16)),
        host_seconds(options.host_seconds),
        tell(options.warn) {}

  void begin(const std::string& place, const RunInfo& run) {
    write([&] {
      file.create(place, layout);
      file.add_event(event_line(run, layout.schema()));
      commit(0, Status::Running);
    });
  }

  /// Runs `action` unless the log is closed, and closes it for good if a write fails.
  template <class Action>
  void write(const Action& action) {
    if (closed) return;
    try {
      action();
    } catch (const StoreError& error) {
      closed = true;
      throw std::runtime_error(path + ": cannot write the log: " + error.what());
    }
  }

  void add_event(const std::string& line) {
    write([&] {
      write_packed();
      file.add_event(line);
    });
  }

  /// For the events whose number follows a run's length.
  void add_repeating_event(const std::string& line) {
    budget.spend_on_catalog(packing ? packed_line_bytes : line.size());
    packing = packing || !budget.launches_fit();
    if (!packing || line.size() > bytes_per_pack) return add_event(line);
    unpacked += line;
    if (unpacked.size() >= bytes_per_pack) write([&] { write_packed(); });
  }

  void write_packed() {
    if (!unpacked.empty()) file.add_event(packed_event_line(std::exchange(unpacked, {})));
  }

  void warn(const std::string& text) {
    if (!warnings.insert(text).second) return;
    ++extent.messages;
    add_event(event_line(Message{Message::Kind::Warning, samples.end_cycle(), text}));
    if (tell) tell(text);
  }

  void add_blocks(std::span<const BlockRecord> blocks) {
    if (blocks.empty()) return;
    if (!blocks_until && budget.take_for_blocks(blocks.size_bytes())) {
      extent.blocks += blocks.size();
      return file.add_blocks(blocks);
    }
    if (!blocks_until) {
      warn(fmt::format("{}blocks that end after cycle {} are counted, but not listed", budget_is_spent,
                       format_count(samples.end_cycle())));
    }
    const std::uint64_t earliest = std::ranges::min(blocks, {}, &BlockRecord::start_cycle).start_cycle;
    if (blocks_until && *blocks_until <= earliest) return;
    blocks_until = earliest;
    file.add_event(left_out_line("blocks", earliest));
  }

  bool has_room_for(const Detail& records) {
    if (records.empty() || detail_ended) return false;
    detail_ended = !budget.take_for_detail(encode_detail(records).size());
    if (detail_ended) {
      warn(fmt::format("{}the detail ends at cycle {}; raise the budget, or record fewer cycles", budget_is_spent,
                       format_count(samples.end_cycle())));
    }
    return !detail_ended;
  }

  void add_views(const Sample& sample) {
    const auto spend = [&](std::uint64_t bytes, const auto& writer, const char* event, const char* name) {
      budget.spend_on_views(bytes);
      if (bytes == 0 || !writer.is_full()) return;
      file.add_event(left_out_line(event, sample.end_cycle));
      warn(fmt::format("{}the {} end at cycle {}", budget_is_spent, name, format_count(sample.end_cycle)));
    };
    spend(addresses.add(sample.addresses, samples.end_cycle(), sample.end_cycle), addresses, "addresses",
          "address maps");
    spend(pipelines.add(sample.pipeline), pipelines, "pipelines", "pipelines");
    if (pipelines.has_batch()) pipelines.flush();
  }

  void write_views() {
    addresses.flush();
    pipelines.flush();
    views_written = Clock::now();
  }

  void add_sample(const Sample& sample) {
    ++extent.samples;
    const std::uint32_t first_new = std::exchange(uncounted_launch, next_launch_after(sample));
    const auto is_new = [&](const SparseCount& count) { return count.kernel >= first_new; };
    auto counts = std::ranges::count_if(sample.instructions, is_new) + std::ranges::count_if(sample.buffers, is_new);
    for (const KernelCounts& own : sample.kernels) {
      if (own.kernel >= first_new && own.kernel != none)
        counts += std::ssize(own.columns) - std::ranges::count(own.columns, 0U);
    }
    budget.note_launch_counts(static_cast<std::uint64_t>(counts) * launch_count_bytes);
    const double slowness = timebase.slowness(samples.end_cycle(), sample.end_cycle);
    const std::uint64_t bytes =
        pools.empty() ? samples.add(sample, slowness) : samples.add(pools.pooled(sample), slowness);
    budget.spend_on_samples(samples.bytes(), bytes);
  }

  std::uint32_t next_launch_after(const Sample& sample) const {
    std::uint32_t next = uncounted_launch;
    for (const KernelCounts& own : sample.kernels) next = own.kernel == none ? next : std::max(next, own.kernel + 1);
    return next;
  }

  void write_detail() {
    if (detail.records() == 0) return;
    std::string bytes;
    BatchInfo batch = detail.take(bytes);
    batch.offset = file.add_bytes(bytes);
    file.add_event(detail_event_line(batch));
    ++extent.details;
  }

  void commit(std::uint64_t at_cycle, Status status) {
    write_detail();
    write_packed();
    cycle = std::max(at_cycle, samples.end_cycle());
    const std::chrono::duration<double> elapsed = Clock::now() - started;
    file.commit(samples.tail(), cycle, status, host_seconds.value_or(elapsed.count()));
    committed = Clock::now();
  }

  /// What a copy of the log does not bring back.
  template <class Coder>
  void pass_progress(Coder& coder, std::vector<std::string>& warned, double& seconds) {
    coder(extent, budget, pools, blocks_until, uncounted_launch, packing, detail_ended, warned, cycle, seconds);
    coder(addresses, pipelines);
  }

  const std::string path, real = real_path(path);
  const Layout layout;
  FileWriter file;
  SampleWriter samples;
  DetailBatch detail;
  SizeBudget budget;
  AddressWriter addresses;
  PipelineWriter pipelines;
  const std::optional<double> host_seconds;
  const std::function<void(const std::string&)> tell;
  LaunchPools pools;
  Timebase timebase;
  std::optional<std::uint64_t> blocks_until;
  std::uint32_t uncounted_launch = 0;
  bool packing = false, detail_ended = false;
  std::string unpacked;
  std::set<std::string> source_paths, warnings;
  WriterObserver* observer = nullptr;
  LogExtent extent;
  std::uint64_t cycle = 0;
  Clock::time_point started = Clock::now();
  Clock::time_point committed, views_written = started;
  bool closed = false;
};

Writer::Writer(const std::string& path, const RunInfo& run, const Schema& schema, const WriterOptions& options)
    : state_(std::make_unique<State>(path, schema, options)) {
  RunInfo named = run;
  if (named.host.name.empty() && !options.host_seconds) named.host.name = host_name();
  Draft draft{path};
  state_->begin(draft.path(), named);
  check_replaceable(path);
  if (!draft.target_has_other_names()) {
    draft.publish();
    return;
  }
  // Each name must follow the run, so the log is begun again in the old one's place, now that this is known to work.
  finish(0, Status::Interrupted);
  state_ = std::make_unique<State>(path, schema, options);
  state_->begin(path, named);
}

Writer::Writer(const std::string& path, std::string_view mark, const HostInfo& host, const WriterOptions& options) try {
  check_replaceable(path);
  LocalSource old{path};
  const Catalog catalog = catalog_at(old, Decoder{mark}.next<LogExtent>());
  RunInfo run = catalog.run;
  run.host = host;
  run.host.name = host_name();
  state_ = std::make_unique<State>(
      path, catalog.schema,
      WriterOptions{.budget_bytes = std::numeric_limits<std::uint64_t>::max(), .warn = options.warn});
  Draft draft{path, true};
  state_->begin(draft.path(), run);
  copy_contents(old, catalog, *this);

  Decoder decoder{mark};
  std::vector<std::string> warned;
  double seconds = 0;
  state_->write([&] { state_->write_packed(); });
  state_->pass_progress(decoder, warned, seconds);
  state_->warnings = {warned.begin(), warned.end()};
  state_->started = Clock::now() - std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>{seconds});
  commit(state_->cycle);
  draft.publish_apart();
} catch (const StoreError& error) {
  throw damaged_log(path, error);
}

void check_resumable(const std::string& path, std::string_view mark) try {
  check_replaceable(path);
  LocalSource log{path};
  catalog_at(log, Decoder{mark}.next<LogExtent>());
} catch (const StoreError& error) {
  throw damaged_log(path, error);
}

std::string Writer::checkpoint(std::uint64_t cycle) {
  State& state = *state_;
  commit(cycle);
  state.write([&] { state.file.sync(); });
  if (state.closed) throw std::runtime_error(state.path + ": the log is closed");
  state.extent.last_end_cycle = state.samples.end_cycle();
  state.extent.blocks_until = state.blocks_until.value_or(Catalog{}.blocks_until);
  state.extent.sources = state.source_paths.size();
  state.extent.address_batches = state.addresses.batches();
  state.extent.pipelines = state.pipelines.batches();
  std::vector<std::string> warned{state.warnings.begin(), state.warnings.end()};
  double seconds = std::chrono::duration<double>{Clock::now() - state.started}.count();
  Encoder encoder;
  state.pass_progress(encoder, warned, seconds);
  return std::move(encoder.bytes);
}

Writer::~Writer() {
  try {
    finish(state_->cycle, Status::Interrupted);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "warpsight: %s\n", error.what());
  }
}

const Layout& Writer::layout() const { return state_->layout; }
void Writer::set_observer(WriterObserver& observer) { state_->observer = &observer; }

void Writer::start_kernel(const KernelInfo& kernel) {
  KernelInfo stored = kernel;
  ++state_->extent.kernels;
  if (kernel.timed && !state_->budget.launches_fit()) {
    if (state_->pools.empty()) {
      warn(
          fmt::format("{}from launch {} on, a kernel's launches are counted together: each has its own cycles, but "
                      "only a share of their counts",
                      budget_is_spent, kernel.id));
    }
    stored.counted_with = state_->pools.add(kernel);
  }
  state_->packing = state_->packing || stored.counted_with != none;
  state_->add_repeating_event(event_line(stored));
  if (state_->observer != nullptr) state_->observer->on_kernel(kernel);
}

void Writer::end_kernel(const KernelEnd& end) {
  if (!state_->pools.empty()) state_->pools.end(end.id);
  state_->add_repeating_event(event_line(end));
}

void Writer::leave_out_like(const Catalog& original) {
  for (const auto& [what, until] : {std::pair{"blocks", original.blocks_until},
                                    {"addresses", original.addresses_until},
                                    {"pipelines", original.pipelines_until}}) {
    if (until != Range{}.to) state_->add_event(left_out_line(what, until));
  }
}

void Writer::set_steering(const SteeringInfo& steering) { state_->add_event(event_line(steering)); }
void Writer::warn(const std::string& text) { state_->warn(text); }

void Writer::add_stream(std::uint32_t id) {
  state_->extent.streams_end = std::max(state_->extent.streams_end, id + 1);
  state_->add_repeating_event(stream_event_line(id));
}

void Writer::add_copy(const CopyInfo& copy) {
  ++state_->extent.copies;
  state_->add_repeating_event(event_line(copy));
}

void Writer::add_clock_change(const ClockChange& change) {
  ++state_->extent.clock_changes;
  state_->timebase.add(change);
  state_->add_repeating_event(event_line(change));
}

void Writer::add_range(const RangeInfo& range) {
  ++state_->extent.ranges;
  state_->add_repeating_event(event_line(range));
}

void Writer::add_buffer(const BufferInfo& buffer) {
  state_->extent.buffers_end = std::max(state_->extent.buffers_end, buffer.id + 1);
  state_->add_repeating_event(event_line(buffer));
}

void Writer::add_message(const Message& message) {
  ++state_->extent.messages;
  state_->add_event(event_line(message));
}

void Writer::replace_report(const Message& report) { state_->add_event(event_line(report)); }

void Writer::add_source(const std::string& path, std::string_view text) {
  if (!state_->source_paths.insert(path).second) return;
  state_->write([&] {
    std::string bytes{text};
    const std::uint64_t offset = state_->file.add_bytes(bytes);
    state_->file.add_event(event_line(SourceInfo{path, offset, text.size()}));
  });
}

void Writer::add_snapshot(const Snapshot& snapshot) {
  ++state_->extent.snapshots;
  state_->write([&] {
    std::string bytes = encode_snapshot(snapshot);
    const std::uint64_t size = bytes.size();
    const std::uint64_t offset = state_->file.add_bytes(bytes);
    state_->file.add_event(snapshot_event_line({snapshot.cycle, snapshot.cycle, offset, size}));
  });
}

void Writer::add_detail(const Detail& detail) {
  state_->write([&] {
    state_->detail.add(detail);
    if (state_->detail.records() >= records_per_batch) state_->write_detail();
  });
}

void Writer::end_detail_batch() {
  state_->write([&] { state_->write_detail(); });
}

void Writer::add_pipeline_batch(std::string_view bytes) {
  const std::vector<PipelineSpan> spans = decode_pipeline(bytes);
  state_->write([&] {
    state_->pipelines.add(spans);
    state_->pipelines.flush();
  });
}

void Writer::add_address_batch(std::string_view bytes) {
  state_->write([&] { state_->addresses.add_batch(bytes); });
}

std::uint32_t Writer::add_program(const ProgramInfo& program) {
  state_->add_event(event_line(program));
  return static_cast<std::uint32_t>(state_->extent.programs++);
}

std::uint64_t Writer::interval() const { return state_->budget.interval(); }

void Writer::record(const Sample& sample, std::span<const BlockRecord> blocks) {
  state_->write([&] {
    state_->add_blocks(blocks);
    if (state_->has_room_for(sample.detail)) add_detail(sample.detail);
    state_->add_views(sample);
    const std::uint64_t cycles = sample.end_cycle - state_->samples.end_cycle();
    state_->add_sample(sample);
    if (state_->observer != nullptr)
      state_->observer->on_sample(state_->samples.chip_counts(), cycles,
                                  state_->timebase.slowness(sample.end_cycle - cycles, sample.end_cycle));
  });
  commit_if_due(sample.end_cycle);
}

void Writer::commit(std::uint64_t cycle, Status status) {
  state_->write([&] {
    state_->write_views();
    state_->commit(cycle, status);
  });
}

void Writer::commit_if_due(std::uint64_t cycle) {
  const Clock::time_point now = Clock::now();
  if (now - state_->committed < commit_period) return;
  const auto batch_period =
      std::min<Clock::duration>((now - state_->started) / batch_periods_so_far, longest_batch_period);
  state_->write([&] {
    if (now - state_->views_written >= batch_period) state_->write_views();
    state_->commit(cycle, Status::Running);
  });
}

void Writer::finish(std::uint64_t cycle, Status status) {
  state_->write([&] {
    state_->samples.seal();
    state_->addresses.finish();
    state_->pipelines.flush();
    state_->commit(cycle, status);
    state_->file.close();
    sync_folder_of(state_->real);
    state_->closed = true;
  });
}

}  // namespace warpsight::log
