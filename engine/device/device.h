#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "engine/device/buffers.h"
#include "engine/device/library.h"
#include "engine/device/recorder.h"
#include "engine/device/schedule.h"
#include "engine/device/selection.h"
#include "engine/device/supervisor.h"

namespace warpsight::device {

struct DeviceOptions {
  timing::GpuOptions gpu;
  bool functional = false;  ///< Time no kernel.
  bool strict = false;
  std::map<int, int> attributes;  ///< What cudaDeviceGetAttribute answers in a kernel.
  Selection kernels;              ///< If not empty, it alone says which launches are timed.
  std::uint64_t max_cycles = never, max_instructions = never, max_kernels = never;
};

/// A launch of a PTX kernel that has passed `check_launch`.
struct PtxLaunch {
  const LoadedKernel* kernel = nullptr;
  LaunchGeometry geometry;
  std::vector<std::byte> parameters;
  std::optional<std::uint32_t> registers;  ///< In place of the kernel's own count.
  std::optional<unsigned> carveout_percent;
  bool cooperative = false;
  bool profiled = true;         ///< False from cudaProfilerStop until cudaProfilerStart.
  int process = 0;              ///< Whose registered host memory it reaches.
  std::optional<int> priority;  ///< In place of its stream's.
};

struct Transfer {
  timing::Copy::Direction direction = timing::Copy::Direction::ToDevice;
  Address destination = 0;
  Bytes bytes = 0;
};

/// What an operation does once its time has passed, such as moving a copy's data. If the host has to do it, the result
/// is `Held`, and the operation lasts until Device::release.
enum class Effect : std::uint8_t { Done, Held };
using Action = std::function<Effect(OperationId)>;

/// Makes a grid ready just before it starts, and gives its whole code. Null only if the run was stopped meanwhile.
using LoadCode = std::function<const KernelCode*()>;

struct RunningKernel {
  KernelId id = 0;
  const KernelCode* code = nullptr;
  bool timed = true;
  std::uint64_t blocks_done = 0, blocks = 0;  ///< Only if it is timed.
};

/// One simulated GPU as its host sees it: work is queued in streams, and time passes only in `step`.
class Device {
 public:
  /// Throws InputError if the configuration cannot be built.
  Device(config::GpuConfig config, DeviceOptions options, Supervisor& supervisor);
  ~Device();

  /// Call it before the first step, if at all. `run.chip` and `run.configuration` are filled in here.
  void open_log(const std::string& path, log::RunInfo run, const log::WriterOptions& options);

  const config::GpuConfig& config() const { return config_; }
  const DeviceOptions& options() const { return options_; }
  exec::Machine& machine() { return machine_; }
  Supervisor& supervisor() { return supervisor_; }
  timing::Gpu& gpu() { return gpu_; }
  Library& library() { return library_; }
  Buffers& buffers() { return buffers_; }
  const Schedule& schedule() const { return schedule_; }
  /// Null if the run has no log.
  log::Writer* writer() { return recorder_.writer(); }

  /// From now on a sample also ends with each kernel.
  void observe(Observer& observer) { recorder_.observer = &observer; }

  /// Frees a module, with its variables. None of its kernels may be queued or running.
  void unload(const exec::Module& module);

  StreamId create_stream(int priority = 0, std::optional<StreamId> takes_turns_with = std::nullopt);

  OperationId launch(PtxLaunch launch, const Placement& placement = {});
  /// A grid from any source, one of whose blocks fits on an SM. If it is not to be timed, it is skipped.
  OperationId launch(const KernelCode& code, std::shared_ptr<isa::Grid> grid, const Placement& placement = {},
                     LoadCode load = {});
  OperationId copy(const Transfer& transfer, Action action = {}, const Placement& placement = {});
  /// Something that takes no time: an event, a callback or a wait for other operations.
  OperationId mark(Action action, const Placement& placement = {});
  void release(OperationId held);

  /// Starts and ends whatever needs no time.
  void settle();
  /// Whether a step would bring any work nearer to its end.
  bool busy() const;
  /// Lets a little time pass, but not beyond `limit` or the end of any operation, and settles.
  void step(Cycle limit = never);
  /// For a host that cannot step in: runs until `operation` is done, or all work if that is 0, or until the run ends.
  void drain(OperationId operation = 0);
  /// Call it now and then while no steps are taken, to keep the log and the supervisor up to date.
  void idle();

  /// Whether it is proved that nothing on the GPU will ever change unless the host steps in.
  bool stuck() const { return stuck_; }
  /// The host will not: the waiting warps become the run's fault.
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

  /// Tells the user and the log. An Unrepeatable goes only to the log, once.
  void report(log::Message::Kind kind, const std::string& text);

  /// Ends the run early. Nothing starts or advances after that.
  void stop(log::Status status);
  /// Whether the run has reached a limit or was stopped. After a fault alone, the host goes on and is told the error.
  bool stopped() const { return stopped_; }
  /// Why the run ended early: a limit, a fault, or `stop`.
  std::optional<log::Status> ending() const { return ending_; }
  /// Closes the log, as finished if the run did not end early.
  log::Status finish();

  Cycle now() const { return gpu_.now(); }
  std::uint64_t warp_instructions() const { return gpu_.warp_instructions() + functional_instructions_; }
  std::uint64_t kernels_started() const { return kernels_started_; }
  std::uint64_t kernels_timed() const { return kernels_timed_; }
  /// Whether PtxLaunch::profiled makes a difference.
  bool heeds_profiler() const { return !options_.functional && options_.kernels.empty(); }
  std::vector<RunningKernel> running() const;

 private:
  struct Kernel;
  struct Operation;

  OperationId add(Operation operation, const Placement& placement);
  OperationId add_kernel(Kernel kernel, const Placement& placement, OperationId parent = 0);
  Kernel make_kernel(const LoadedKernel& loaded, exec::LaunchRequest request, bool profiled);
  void start(OperationId id);
  void start_kernel(OperationId id, Operation& operation);
  void take_effect(OperationId id);
  void complete(OperationId id);

  // stepping.cpp
  Cycle step_end(Cycle limit) const;
  void run_functional();
  void end_grid(const timing::KernelEnd& end);
  void end_copy(OperationId id);
  void hear_machine();
  void record_fault();
  void watch_for_hang();
  void check_limits();

  // children.cpp
  void accept(exec::DeviceCall call);
  OperationId add_child(OperationId parent, exec::DeviceCall& call, KernelId id, std::vector<OperationId> after);
  void end_if_childless(OperationId id);

  config::GpuConfig config_;
  DeviceOptions options_;
  Supervisor& supervisor_;
  exec::Machine machine_;
  Recorder recorder_;
  timing::Gpu gpu_;
  Library library_{config_, machine_};
  Buffers buffers_{machine_.memory(), gpu_, recorder_};
  Schedule schedule_;

  std::unordered_map<OperationId, std::unique_ptr<Operation>> operations_;
  std::unordered_map<KernelId, OperationId> started_kernels_;  ///< Until their children have ended too.
  std::map<KernelId, Cycle> functional_;                       ///< When each of the untimed ones goes on.
  std::deque<OperationId> waiting_for_room_;                   ///< Untimed ones beyond `launch.max_kernels`.
  std::size_t timed_grids_ = 0, copies_ = 0;
  KernelId next_kernel_ = 0;
  std::uint64_t kernels_started_ = 0, kernels_timed_ = 0, functional_instructions_ = 0;
  bool kernel_limit_reached_ = false, failed_ = false, stopped_ = false, repeatable_ = true;
  std::optional<log::Status> ending_;
  std::set<StreamId> faulty_streams_;

  struct Suspicion {
    Cycle since = 0;
    std::uint64_t blocks_done = 0;
  };
  Cycle all_begun_by_ = 0;  ///< Until then, a launch that has started may still get its first block.
  std::optional<Suspicion> suspicion_;
  bool stuck_ = false;
};

}  // namespace warpsight::device
