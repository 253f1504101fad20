#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <unordered_map>

#include "engine/device/host_call.h"
#include "engine/device/idealizer.h"
#include "engine/device/launch_policy.h"
#include "engine/device/schedule.h"
#include "engine/device/supervisor.h"
#include "engine/system/hang_watch.h"
#include "engine/system/system.h"

namespace warpsight::device {

class Watcher;

struct DeviceOptions {
  std::unique_ptr<LaunchPolicy> policy = std::make_unique<DefaultLaunchPolicy>();
  Moment max_cycles = end_of_time;
  std::uint64_t max_instructions = never, max_kernels = never;
  Idealizer ideals;
};

/// A launch of a PTX kernel for which `refusal_of` gave none.
struct PtxLaunch {
  const sys::LoadedKernel* kernel = nullptr;
  LaunchGeometry geometry;
  std::vector<std::byte> parameters;
  std::optional<std::uint32_t> registers;  ///< In place of the kernel's own count.
  std::optional<unsigned> carveout_percent;
  bool cooperative = false;
  bool profiled = true;           ///< False from cudaProfilerStop until cudaProfilerStart.
  int process = 0;                ///< The host process whose registered memory it can reach.
  std::optional<int> priority;    ///< In place of its stream's.
  bool follows_in_graph = false;  ///< It waits for another node of its graph.
  AccessWindow window;
  std::optional<Persistence> persistence;
};

/// The part of a copy or fill that takes time. Its Action moves the data.
struct Transfer {
  timing::Copy::Direction direction = timing::Copy::Direction::ToDevice;
  DeviceAddress destination{};
  ByteCount bytes{};
  exec::Rows to, from;  ///< For watchers. A fill is from nowhere.
  DeviceAddress source{};
  timing::Copy::HostMemory host = timing::Copy::HostMemory::Pinned;
};

/// What an operation does once its time has passed, such as moving a copy's data. If the host has to do it, the result
/// is `Held`, and the operation lasts until Device::release.
enum class Effect : std::uint8_t { Done, Held };
using Action = std::function<Effect(OperationId)>;

/// Makes a grid ready just before it starts, and gives its whole code. Null only if the run was stopped meanwhile.
using LoadCode = std::function<const sys::KernelCode*()>;

struct RunningKernel {
  KernelId id{};
  const sys::KernelCode* code = nullptr;
  bool timed = true;
  std::uint64_t blocks_done = 0, blocks = 0;  ///< Only if it is timed.
};

/// A GPU as its host sees it. It keeps the order of *operations* (launches, copies and marks) in their streams, and of
/// those that kernels queue themselves, and hands each to the System when its turn comes. Time passes only in `step`.
class Device {
 public:
  struct QueuedLaunch;
  struct Operation;

  /// `system` must outlive it, and serve no other Device.
  Device(sys::System& system, DeviceOptions options, Supervisor& supervisor);
  /// Makes a System for itself, with the default options. Throws InputError if the configuration cannot be built.
  Device(config::GpuConfig config, DeviceOptions options, Supervisor& supervisor);
  ~Device();

  sys::System& system() { return system_; }
  const sys::System& system() const { return system_; }
  Supervisor& supervisor() { return supervisor_; }
  const Schedule& schedule() const { return schedule_; }
  const LaunchPolicy& policy() const { return *options_.policy; }

  /// Gives the run a log, which `finish` closes. See System::open_log.
  void open_log(const std::string& path, log::RunInfo run, const log::WriterOptions& options) {
    system_.open_log(path, std::move(run), options);
  }

  StreamId create_stream(int priority = 0, std::optional<StreamId> takes_turns_with = std::nullopt);

  OperationId launch(PtxLaunch launch, const Ordering& ordering = {});
  /// A grid that has no results, such as a trace's. One of its blocks must fit on an SM.
  OperationId launch(const sys::KernelCode& code, std::shared_ptr<isa::Grid> grid, const Ordering& ordering = {},
                     LoadCode load = {});
  OperationId copy(const Transfer& transfer, Action action = {}, const Ordering& ordering = {});
  /// Something that takes no time: an event, a callback or a wait for other operations.
  OperationId mark(Action action, const Ordering& ordering = {});
  void release(OperationId held);
  /// For a launch or a copy that has just been queued.
  void set_provenance(OperationId id, sys::Provenance provenance);

  /// Starts each operation whose turn has come, and ends those that need no time.
  void settle() { start_ready(false); }
  /// Whether a step would bring any work nearer to its end.
  bool busy() const;
  /// Lets a little time pass, but not beyond `limit` or the end of any operation, and settles.
  void step(Moment limit = end_of_time);
  /// Runs until `operation` is done, or all work if none is given, or until the run ends. It is for a host that does
  /// nothing meanwhile, so a kernel that waits for the host is a hang.
  void drain(OperationId operation = no_operation);
  /// Call it now and then while no steps are taken, to keep the log and the supervisor up to date.
  void idle();

  /// Whether it is proved that nothing on the GPU will ever change unless the host writes to memory or queues work.
  bool stuck() const { return hang_watch_.is_hung(); }
  /// For a host that will do neither: the waiting warps become the run's fault.
  void declare_hang();
  /// The streams of the kernels that had a part in the fault; empty if there is none.
  const std::set<StreamId>& faulty_streams() const { return faulty_streams_; }
  /// After a fault: drops the work in `streams`, which include the faulty ones, and lets all other work go on. The run
  /// still ends as failed.
  void go_on_without(const std::set<StreamId>& streams);
  /// Frees the heap of `malloc` and forgets cudaDeviceSetLimit's limits, unless a kernel may still need them.
  void reset_limits();
  /// The host may have written to memory that kernels can read.
  void host_wrote();

  /// For the checks: the host has begun to wait for these operations and all up to `through`, or `has_ended` its wait.
  void note_wait(std::span<const OperationId> operations, OperationId through, bool has_ended);

  /// What kernels have printed, for a host that is about to go on.
  std::string take_output();
  /// The same for a run that has no program to print it.
  void print_output();

  /// Tells the user and the log. An Unrepeatable goes only to the log.
  void report(log::Message::Kind kind, const std::string& text);

  /// Ends the run early. Nothing starts or advances after that.
  void stop(log::Status status);
  /// Stops it as the user has asked: at once, or when its Watcher is ready. Call it again while it is only `stopping`.
  void interrupt();
  bool stopping() const { return stopping_ && !stopped_; }
  /// Whether the run has reached a limit or was stopped. After a fault alone, the host goes on and is told the error.
  bool stopped() const { return stopped_; }
  /// Why the run ended early: a limit, a fault, or `stop`.
  std::optional<log::Status> ending() const { return ending_; }
  /// Closes the log, as finished if the run did not end early.
  log::Status finish();

  std::uint64_t kernels_started() const { return kernels_started_; }
  std::uint64_t kernels_timed() const { return kernels_timed_; }
  std::uint64_t kernels_estimated() const { return kernels_estimated_; }
  std::vector<RunningKernel> running() const;

  // For checkpoints and captures; see watcher.h.

  /// There is at most one. It must outlive the last step.
  void watch(Watcher& watcher) { watcher_ = &watcher; }
  Watcher* watcher() { return watcher_; }
  /// For all that the host asks or is told, before it has any effect. Queueing work needs no call.
  void note_call(const HostCall& call);
  /// Whether nothing is under way, so that `serialize` may be called.
  bool at_rest() const;
  bool is_at_kernel_limit() const { return kernels_started_ == options_.max_kernels; }
  void serialize(Archive& archive);

  /// While it is *replaying*, no work starts by itself and no kernel runs: the Watcher has each operation redone, in
  /// the order of an earlier run. An operation's id is then its Operation::host_number.
  void set_replaying(bool replaying) { replaying_ = replaying; }
  bool replaying() const { return replaying_; }
  /// Ends a launch, or has a copy or a mark take effect. It must be ready.
  void redo(OperationId id);
  /// Calls a launch's LoadCode.
  void redo_loading(OperationId id);
  /// How many ids have gone to launches that kernels made, and a way to pass over as many.
  std::uint32_t child_launches() const { return child_launches_; }
  void skip_child_launches(std::uint32_t count) {
    kernels_queued_ += count;
    child_launches_ += count;
  }

 private:
  Operation& operation_at(OperationId id) const { return *operations_.at(id); }
  Operation& operation_of(KernelId started) const { return operation_at(started_.at(started)); }
  KernelId next_kernel_id() { return KernelId{kernels_queued_++}; }

  OperationId add(Operation operation, const Ordering& ordering, const PtxLaunch* launch = nullptr);
  QueuedLaunch make_launch(const sys::LoadedKernel& loaded, exec::LaunchRequest request);
  void start_ready(bool time_passes);
  void start(OperationId id);
  void start_launch(OperationId id, Operation& operation);
  void choose_mode(OperationId id, Operation& operation, bool may_rehearse);
  timing::LaunchRoute route_of(OperationId id) const;
  sys::StartedLaunch as_started(const Operation& operation) const;
  void take_effect(OperationId id);
  void complete(OperationId id);
  void end_prerequisites(OperationId id);
  bool stream_is_full(const Operation& operation) const;

  // stepping.cpp
  sys::Clock::Limits limits();
  void run_untimed();
  void end_grid(const timing::KernelEnd& end);
  void end_copy(OperationId id);
  void take_machine_reports();
  void record_fault();
  void watch_for_hang();
  void check_limits();

  // checking.cpp
  void check_queued(OperationId id, const Ordering& ordering, std::span<const OperationId> frontier);
  void check_launch(OperationId id);
  void check_transfer(OperationId id);
  void take_check_reports();

  // children.cpp
  void accept(exec::DeviceCall call);
  OperationId add_child(OperationId parent, exec::DeviceCall& call, KernelId id, std::vector<OperationId> after);
  void end_if_due(OperationId id);

  std::unique_ptr<sys::System> own_system_;  ///< Null if it was given one.
  sys::System& system_;
  DeviceOptions options_;
  Supervisor& supervisor_;
  Schedule schedule_;
  sys::HangWatch hang_watch_{system_};

  std::unordered_map<OperationId, std::unique_ptr<Operation>> operations_;
  std::unordered_map<KernelId, OperationId> started_;  ///< Launches, until they and their children have ended.
  std::deque<OperationId> waiting_for_room_;           ///< Untimed launches beyond `launch.max_kernels`.
  std::vector<OperationId> waiting_in_stream_;         ///< Dependent launches beyond `launch.stream_overlap`.
  Watcher* watcher_ = nullptr;
  std::uint64_t host_operations_ = 0;
  std::uint32_t kernels_queued_ = 0, child_launches_ = 0;
  std::uint64_t kernels_started_ = 0, kernels_timed_ = 0, kernels_estimated_ = 0;
  bool kernel_limit_reached_ = false, failed_ = false, stopped_ = false, stopping_ = false, replaying_ = false;
  std::optional<log::Status> ending_;
  std::set<StreamId> faulty_streams_;
};

}  // namespace warpsight::device
