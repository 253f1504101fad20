#include <fmt/core.h>

#include <deque>
#include <map>
#include <utility>

#include "engine/capture/contents.h"
#include "engine/cli/run/target.h"
#include "engine/trace/command_list.h"
#include "engine/trace/replay.h"

namespace warpsight::cli {
namespace {

class TraceTarget final : public Target {
 public:
  static bool recognizes(const std::string& path) { return trace::is_trace(path) && !capture::is_capture(path); }

  explicit TraceTarget(const TargetRequest& request)
      : path_(request.path()), device_(request.device), system_(device_.system()) {
    request.refuse_arguments("a trace");
    if (request.functional) throw InputError({path_}, "a trace has no results for --functional to compute");
    if (request.captured)
      throw InputError({path_},
                       "a trace has no memory for --capture to save; --kernels runs some of its launches alone");
    // The whole list is read now, since a missing file should not turn up hours into the run.
    bool first = true;
    trace::CommandList commands{path_};
    while (const std::optional<trace::Command> command = commands.next()) {
      const auto* launch = std::get_if<trace::LaunchCommand>(&*command);
      if (launch != nullptr && std::exchange(first, false)) {
        architecture_ = trace::Replay{launch->path, system_.config()}.header().architecture;
      }
    }
  }

  int run() override {
    note("This is a trace: it records only lanes whose predicate is true, and its lines are program counters.");
    if (architecture_ != system_.config().device.architecture) {
      note(fmt::format("It was traced on SM {}, and is timed as {}; `warpsight gpus` lists the other presets.",
                       architecture_, system_.config().name));
    }
    trace::CommandList commands{path_};
    while (!device_.ending()) {
      const std::optional<trace::Command> command = commands.next();
      if (!command) break;
      std::visit([this](const auto& one) { submit(one); }, *command);
    }
    device_.drain();
    if (!given_up_.empty()) {
      device_.report(
          log::Message::Kind::Warning,
          fmt::format("in {} of the trace's kernels, first in {}, warps waited for something that it does not "
                      "record; they went on when all else in their block or cluster had stopped",
                      given_up_.size(), given_up_.front()));
    }
    return 0;
  }

 private:
  /// How far the host gets ahead of the GPU, as in CUDA.
  static constexpr std::size_t queue_length = 1024;
  static constexpr std::size_t most_buffers = 256;

  void note(const std::string& text) { system_.recorder().add_message(log::Message::Kind::Note, text); }

  /// The list has no stream for a copy, so it is taken for a cudaMemcpy, which the host waits for.
  void submit(const trace::CopyCommand& copy) {
    const device::Transfer transfer{.destination = DeviceAddress{copy.destination}, .bytes = ByteCount{copy.bytes}};
    name_buffer(transfer);
    device_.drain(device_.copy(transfer));
  }

  /// Allocations are not traced, so what was copied to is all that is known of buffers.
  void name_buffer(const device::Transfer& copy) {
    const std::pair<Address, Bytes> range{copy.destination, copy.bytes};
    if (copy.bytes == 0 || (buffers_.size() == most_buffers && !buffers_.contains(range))) return;
    const auto [entry, is_new] = buffers_.try_emplace(range, static_cast<BufferId>(buffers_.size()));
    system_.gpu().map_buffer(entry->second, copy.destination, copy.bytes);
    if (!is_new) return;
    system_.recorder().add_buffer(entry->second, fmt::format("copy to {:#x}", range.first), copy.destination,
                                  copy.bytes);
  }

  void submit(const trace::LaunchCommand& launch) {
    if (queued_.size() == queue_length) {
      device_.drain(queued_.front());
      queued_.pop_front();
    }
    const auto replay = std::make_shared<trace::Replay>(launch.path, system_.config());
    const trace::Header& header = replay->header();
    const auto [stream, is_new] = streams_.try_emplace(header.stream);
    if (is_new) stream->second = device_.create_stream();
    sys::KernelCode& named = names_[header.name];
    if (named.name.empty()) named = {header.name, demangle(header.name)};
    queued_.push_back(device_.launch(named, replay, {stream->second},
                                     [this, &named, grid = replay.get()] { return load(*grid, named); }));
  }

  const sys::KernelCode* load(trace::Replay& replay, const sys::KernelCode& named) {
    const trace::OrderedCode* layout = replay.load(library_.of(replay.header(), sys::bare_name(named.name)), [this] {
      device_.idle();
      return !device_.stopped();
    });
    if (layout == nullptr) return nullptr;
    if (replay.missing_blocks() > 0) {
      device_.report(log::Message::Kind::Warning,
                     fmt::format("{} lacks {} of its grid's {} blocks, which are run as empty: either the tracer "
                                 "recorded nothing for them, or the file is truncated",
                                 replay.path(), replay.missing_blocks(), replay.shape().grid.volume()));
    }
    if (replay.lacks_values()) {
      device_.report(log::Message::Kind::Warning,
                     replay.path() +
                         " has no values of registers, so no warp waits at an mbarrier, and its time is too "
                         "short; trace it again with those values");
    }
    replay.on_given_up = [this, path = replay.path()] { given_up_.push_back(path); };
    const auto [entry, is_new] = described_.try_emplace(layout, named);
    if (is_new) {
      entry->second.program = layout->info;
      entry->second.texts[layout->info.files.front()] = layout->listing;
    }
    return &entry->second;
  }

  std::string path_;
  device::Device& device_;
  sys::System& system_;
  unsigned architecture_ = 0;
  trace::CodeLibrary library_;
  std::map<std::string, sys::KernelCode> names_;
  std::map<const trace::OrderedCode*, sys::KernelCode> described_;
  std::map<std::uint64_t, StreamId> streams_{{0, StreamId{0}}};
  std::map<std::pair<Address, Bytes>, BufferId> buffers_;
  std::deque<device::OperationId> queued_;
  std::vector<std::string> given_up_;
};

const TargetRegistration<TraceTarget> trace_registration;

}  // namespace
}  // namespace warpsight::cli
