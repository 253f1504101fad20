#include "logformat/writer.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <set>

#include "logformat/store/budget.h"
#include "logformat/store/detail.h"
#include "logformat/store/draft.h"
#include "logformat/store/events.h"
#include "logformat/store/file_reader.h"
#include "logformat/store/sample_writer.h"
#include "support/error.h"

namespace warpsight::log {
namespace {

using Clock = std::chrono::steady_clock;
constexpr std::chrono::milliseconds commit_period{200};
constexpr std::size_t records_per_batch = 1 << 16;

}  // namespace

std::string default_log_path(const std::string& target) {
  std::filesystem::path path = std::filesystem::absolute(target).lexically_normal();
  // A trace is named by its folder.
  if (!path.has_filename() || path.stem() == "kernelslist") path = path.parent_path();
  const std::string stem = path.stem().empty() ? "run" : path.stem().string();
  std::string name = stem + ".h5";
  std::error_code ignored;
  for (int number = 2; std::filesystem::exists(name, ignored); ++number) {
    name = stem + '-' + std::to_string(number) + ".h5";
  }
  return name;
}

void check_replaceable(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) return;
  const LiveProbe probe{path};
  if (probe.live()) throw InputError(Location{path}, "a run is still writing this log; choose another name");
  if (std::filesystem::file_size(path, ignored) != 0 && !is_log(path)) {
    throw InputError(Location{path}, "this file is not a Warpsight log, so it is not replaced; choose another name");
  }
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
        host_seconds(options.host_seconds) {}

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
    write([&] { file.add_event(line); });
  }

  void write_detail() {
    if (detail.records() == 0) return;
    std::string bytes;
    BatchInfo batch = detail.take(bytes);
    batch.offset = file.add_bytes(bytes);
    file.add_event(detail_event_line(batch));
  }

  void commit(std::uint64_t at_cycle, Status status) {
    write_detail();
    cycle = std::max(at_cycle, samples.end_cycle());
    const std::chrono::duration<double> elapsed = Clock::now() - started;
    file.commit(samples.tail(), cycle, status, host_seconds.value_or(elapsed.count()));
    committed = Clock::now();
  }

  const std::string path;
  const Layout layout;
  FileWriter file;
  SampleWriter samples;
  DetailBatch detail;
  SizeBudget budget;
  const std::optional<double> host_seconds;
  std::set<std::string> source_paths;
  WriterObserver* observer = nullptr;
  std::uint32_t programs = 0;
  std::uint64_t cycle = 0;
  Clock::time_point started = Clock::now();
  Clock::time_point committed;
  bool closed = false;
};

Writer::Writer(const std::string& path, const RunInfo& run, const Schema& schema, const WriterOptions& options)
    : state_(std::make_unique<State>(path, schema, options)) {
  RunInfo named = run;
  if (named.host.name.empty()) named.host.name = host_name();
  state_->write([&] {
    const Draft draft{path};
    state_->file.create(draft.path(), state_->layout);
    state_->file.add_event(event_line(named, schema));
    state_->commit(0, Status::Running);
    check_replaceable(path);
    draft.publish();
  });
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
  state_->add_event(event_line(kernel));
  if (state_->observer != nullptr) state_->observer->on_kernel(kernel);
}

void Writer::add_stream(std::uint32_t id) { state_->add_event(stream_event_line(id)); }
void Writer::end_kernel(const KernelEnd& end) { state_->add_event(event_line(end)); }
void Writer::add_copy(const CopyInfo& copy) { state_->add_event(event_line(copy)); }
void Writer::add_buffer(const BufferInfo& buffer) { state_->add_event(event_line(buffer)); }
void Writer::add_message(const Message& message) { state_->add_event(event_line(message)); }

void Writer::add_source(const std::string& path, std::string_view text) {
  if (!state_->source_paths.insert(path).second) return;
  state_->write([&] {
    std::string bytes{text};
    const std::uint64_t offset = state_->file.add_bytes(bytes);
    state_->file.add_event(event_line(SourceInfo{path, offset, text.size()}));
  });
}

void Writer::add_snapshot(const Snapshot& snapshot) {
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

std::uint32_t Writer::add_program(const ProgramInfo& program) {
  state_->add_event(event_line(program));
  return state_->programs++;
}

std::uint64_t Writer::interval() const { return state_->budget.interval(); }

void Writer::record(const Sample& sample, std::span<const BlockRecord> blocks) {
  state_->write([&] {
    state_->file.add_blocks(blocks);
    const std::uint64_t cycles = sample.end_cycle - state_->samples.end_cycle();
    if (state_->samples.add(sample)) state_->budget.spend(state_->file.data_bytes());
    if (state_->observer != nullptr) state_->observer->on_sample(state_->samples.chip_counts(), cycles);
  });
  add_detail(sample.detail);
  commit_if_due(sample.end_cycle);
}

void Writer::commit(std::uint64_t cycle, Status status) {
  state_->write([&] { state_->commit(cycle, status); });
}

void Writer::commit_if_due(std::uint64_t cycle) {
  if (Clock::now() - state_->committed >= commit_period) commit(cycle);
}

void Writer::finish(std::uint64_t cycle, Status status) {
  state_->write([&] {
    state_->samples.seal();
    state_->commit(cycle, status);
    state_->file.close();
    state_->closed = true;
  });
}

}  // namespace warpsight::log
