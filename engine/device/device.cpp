// Queueing work, and starting and ending it.

#include "engine/device/device.h"

#include "engine/device/watcher.h"
#include "support/check.h"

namespace warpsight::device {

Device::Device(sys::System& system, DeviceOptions options, Supervisor& supervisor)
    : system_(system), options_(std::move(options)), supervisor_(supervisor) {}

Device::Device(config::GpuConfig config, DeviceOptions options, Supervisor& supervisor)
    : own_system_(std::make_unique<sys::System>(std::move(config))),
      system_(*own_system_),
      options_(std::move(options)),
      supervisor_(supervisor) {}

Device::~Device() = default;

StreamId Device::create_stream(int priority, std::optional<StreamId> takes_turns_with) {
  const StreamId stream = schedule_.create_stream(priority, takes_turns_with);
  system_.recorder().add_stream(stream);
  return stream;
}

OperationId Device::launch(PtxLaunch launch, const Ordering& ordering) {
  const sys::LoadedKernel& loaded = *launch.kernel;
  system_.buffers().note_arguments(loaded, launch.parameters, launch.process);
  const LaunchGeometry geometry = as_launched(loaded.traits, launch.geometry);
  const isa::LaunchShape shape{.grid = geometry.grid,
                               .block = geometry.block,
                               .cluster = cluster_of(loaded.traits, geometry),
                               .registers = launch.registers.value_or(loaded.traits.registers),
                               .shared_bytes = loaded.traits.static_shared_bytes + launch.geometry.dynamic_shared_bytes,
                               .preferred_carveout_percent = launch.carveout_percent,
                               .barriers = loaded.traits.barriers,
                               .window = launch.window,
                               .persistence = launch.persistence};
  QueuedLaunch queued = make_launch(loaded, {.id = next_kernel_id(),
                                             .kernel = loaded.kernel,
                                             .shape = shape,
                                             .parameters = std::move(launch.parameters),
                                             .explicit_cluster = has_cluster(loaded.traits, launch.geometry),
                                             .cooperative = launch.cooperative,
                                             .process = launch.process});
  queued.profiled = launch.profiled;
  queued.priority = launch.priority;
  queued.follows_in_graph = launch.follows_in_graph;
  return add({.launch = std::move(queued)}, ordering, &launch);
}

OperationId Device::launch(const sys::KernelCode& code, std::shared_ptr<isa::Grid> grid, const Ordering& ordering,
                           LoadCode load) {
  QueuedLaunch queued{.id = next_kernel_id(), .code = &code, .grid = std::move(grid), .load = std::move(load)};
  return add({.launch = std::move(queued)}, ordering);
}

Device::QueuedLaunch Device::make_launch(const sys::LoadedKernel& loaded, exec::LaunchRequest request) {
  const KernelId id = request.id;
  for (const std::string& caveat : system_.modules().take_caveats(loaded)) report(log::Message::Kind::Warning, caveat);
  const std::shared_ptr<exec::Launch> grid = system_.machine().make_launch(std::move(request));
  system_.buffers().announce_new();
  return {.id = id, .code = &loaded.code, .grid = grid, .executable = grid.get()};
}

OperationId Device::copy(const Transfer& transfer, Action action, const Ordering& ordering) {
  return add({.transfer = transfer, .action = std::move(action)}, ordering);
}

OperationId Device::mark(Action action, const Ordering& ordering) {
  return add({.action = std::move(action)}, ordering);
}

void Device::set_provenance(OperationId id, sys::Provenance provenance) {
  operation_at(id).provenance = std::move(provenance);
}

OperationId Device::add(Operation operation, const Ordering& ordering, const PtxLaunch* launch) {
  std::vector<OperationId> in_stream;
  if (system_.checker().options().streams && ordering.in_stream_order) in_stream = schedule_.frontier(ordering.stream);
  const OperationId id = schedule_.add(ordering);
  if (operation.parent == no_operation) check_queued(id, ordering, in_stream);
  operation.stream = ordering.stream;
  if (operation.parent == no_operation) operation.host_number = ++host_operations_;
  const Operation& added = *(operations_[id] = std::make_unique<Operation>(std::move(operation)));
  if (watcher_ != nullptr && added.host_number != 0) watcher_->queued(id, added, launch);
  return id;
}

void Device::start_ready(bool time_passes) {
  if (replaying_ && !ending_) watcher_->catch_up();
  if (replaying_) return;
  while (!ending_ && schedule_.has_ready()) {
    // Until time passes, the host may queue more that a launch would overlap, and then it must not be rehearsed.
    const OperationId lone = policy().rehearses() && !time_passes ? schedule_.lone_ready() : no_operation;
    if (lone != no_operation && operation_at(lone).launch) break;
    if (watcher_ != nullptr && schedule_.is_quiet()) watcher_->resting();
    if (!ending_) start(*schedule_.take_ready());
  }
  check_limits();
}

void Device::start(OperationId id) {
  Operation& operation = operation_at(id);
  operation.start = system_.now();
  operation.steady_start = system_.gpu().steady_now();
  if (schedule_.has_prerequisites(id) && (operation.abandoned || !operation.launch || system_.has_cold_caches())) {
    schedule_.put_back(id);
  } else if (operation.abandoned) {
    complete(id);
  } else if (operation.launch) {
    start_launch(id, operation);
  } else if (operation.transfer && operation.transfer->bytes > 0) {
    if (watcher_ != nullptr) watcher_->starting(id, operation);
    for (const sys::BufferPart& part : operation.provenance.parts) system_.buffers().place(part);
    system_.clock().start_copy(operation.as_copy(id));
    hang_watch_.reset();
  } else {
    take_effect(id);
  }
}

void Device::start_launch(OperationId id, Operation& operation) {
  if (kernels_started_ >= options_.max_kernels) {
    kernel_limit_reached_ = true;
    return;
  }
  QueuedLaunch& launch = *operation.launch;
  WARPSIGHT_CHECK(!started_.contains(launch.id));
  // One that runs alone starts whatever its mode, and the watcher must see memory as it is before a rehearsal.
  const bool may_rehearse =
      !launch.mode && launch.executable != nullptr && policy().rehearses() && schedule_.runs_alone(id);
  if (watcher_ != nullptr && may_rehearse) watcher_->starting(id, operation);
  if (!launch.mode) choose_mode(id, operation, may_rehearse);  // One that had to wait for room comes here twice.
  if (ending_) return;
  const bool timed = launch.mode == LaunchMode::Timed;
  if (schedule_.has_prerequisites(id)) {
    if (!timed || launch.executable == nullptr) return schedule_.put_back(id);
    if (stream_is_full(operation)) return waiting_in_stream_.push_back(id);
    system_.machine().set_prerequisites(*launch.executable, true);
  }
  if (timed && launch.load) launch.code = launch.load();
  if (launch.code == nullptr) return;
  sys::Clock& clock = system_.clock();
  if (!timed && !clock.has_room_for_untimed()) {
    waiting_for_room_.push_back(id);
    return;
  }
  if (watcher_ != nullptr && !may_rehearse) watcher_->starting(id, operation);
  for (const sys::BufferPart& part : operation.provenance.parts) system_.buffers().place(part);
  system_.recorder().start_kernel(as_started(operation), *launch.grid);
  started_[launch.id] = id;
  check_launch(id);
  ++kernels_started_;
  hang_watch_.reset();
  if (launch.mode == LaunchMode::Estimated) {
    clock.start_estimated(launch.id, *launch.executable, launch.likeness.cycles, launch.likeness.slowness);
    ++kernels_estimated_;
    return;
  }
  if (!timed) {
    clock.start_untimed(launch.id, launch.executable, launch.mode == LaunchMode::Warm);
    return;
  }
  clock.start_timed({.id = launch.id,
                     .stream = operation.stream,
                     .priority = launch.priority.value_or(schedule_.priority(operation.stream)),
                     .route = route_of(id),
                     .grid = launch.grid,
                     .name = launch.code->name,
                     .ideal = options_.ideals.plan_for(launch.id, *launch.code, operation.provenance.range.get(),
                                                       launch.grid->program())});
  ++kernels_timed_;
}

timing::LaunchRoute Device::route_of(OperationId id) const {
  const Operation& operation = operation_at(id);
  return {.from_device = operation.parent != no_operation,
          .follows_in_graph = operation.launch->follows_in_graph && !system_.has_cold_caches(),
          .starts_early = schedule_.has_prerequisites(id)};
}

void Device::choose_mode(OperationId id, Operation& operation, bool may_rehearse) {
  QueuedLaunch& launch = *operation.launch;
  const bool is_child = operation.parent != no_operation;
  StartingLaunch starting{.id = launch.id,
                          .stream = operation.stream,
                          .now = system_.now(),
                          .code = *launch.code,
                          .shape = launch.grid->shape(),
                          .has_results = launch.executable != nullptr,
                          .profiled = launch.profiled,
                          .range = operation.provenance.range.get(),
                          .parent_mode = is_child ? operation_at(operation.parent).launch->mode : std::nullopt,
                          .code_address = launch.executable != nullptr ? launch.grid->program().code_address : 0,
                          .follows_in_graph = route_of(id).follows_in_graph};
  sys::Clock& clock = system_.clock();
  if (may_rehearse) {
    starting.rehearse = [&] {
      return clock.rehearse(*launch.executable, limits(), !system_.recorder().is_repeatable());
    };
  }
  launch.mode = checked_mode(*options_.policy, starting);
  launch.likeness = policy().likeness();
  WARPSIGHT_CHECK(launch.mode != LaunchMode::Estimated || clock.has_rehearsed());
  if (launch.mode != LaunchMode::Estimated && clock.has_rehearsed()) clock.take_back(*launch.executable);
}

sys::StartedLaunch Device::as_started(const Operation& operation) const {
  const QueuedLaunch& launch = *operation.launch;
  sys::StartedLaunch started{.id = launch.id,
                             .stream = operation.stream,
                             .code = launch.code,
                             .timed = launch.mode == LaunchMode::Timed,
                             .start = operation.start,
                             .range = operation.provenance.range_id(),
                             .likeness = launch.likeness};
  if (operation.parent != no_operation) started.parent = operation_at(operation.parent).launch->id;
  return started;
}

void Device::take_effect(OperationId id) {
  if (watcher_ != nullptr) watcher_->acting(id, operation_at(id));
  check_transfer(id);
  const Action action = std::move(operation_at(id).action);
  if (!action || action(id) == Effect::Done) complete(id);
}

void Device::release(OperationId held) {
  WARPSIGHT_CHECK(!operation_at(held).launch);
  host_wrote();
  complete(held);
}

void Device::complete(OperationId id) {
  if (watcher_ != nullptr) watcher_->ending(id, operation_at(id));
  const OperationId parent = operation_at(id).parent;
  operations_.erase(id);
  const std::vector<OperationId> overlappers = schedule_.finish(id);
  WARPSIGHT_CHECK(operations_.size() == schedule_.unfinished());
  for (const OperationId overlapper : overlappers) end_prerequisites(overlapper);
  for (const OperationId waiter : std::exchange(waiting_in_stream_, {})) start(waiter);
  if (parent == no_operation) return;
  std::size_t& siblings = operation_at(parent).launch->children->unfinished;
  WARPSIGHT_CHECK(siblings > 0);
  --siblings;
  end_if_due(parent);
}

bool Device::stream_is_full(const Operation& operation) const {
  const auto in_stream = [&](const auto& started) { return operation_at(started.second).stream == operation.stream; };
  return !operation.launch->follows_in_graph &&
         std::ranges::count_if(started_, in_stream) >= system_.config().launch.stream_overlap;
}

void Device::end_prerequisites(OperationId id) {
  const QueuedLaunch& launch = *operation_at(id).launch;
  if (!started_.contains(launch.id)) return;  // A limit kept it from starting.
  system_.machine().set_prerequisites(*launch.executable, false);
  hang_watch_.reset();
  end_if_due(id);
}

std::string Device::take_output() {
  std::string output = system_.machine().take_output();
  if (watcher_ != nullptr) watcher_->waking_host(output);
  return output;
}

void Device::print_output() {
  const std::string output = take_output();
  if (output.empty()) return;
  supervisor_.make_way();
  std::fwrite(output.data(), 1, output.size(), stdout);
  std::fflush(stdout);
}

void Device::report(log::Message::Kind kind, const std::string& text) {
  using Kind = log::Message::Kind;
  if (kind != Kind::Unrepeatable) supervisor_.tell(kind == Kind::Warning ? "warning: " + text : text);
  system_.recorder().add_message(kind, text);
}

void Device::stop(log::Status status) {
  if (!ending_) ending_ = status;
  stopped_ = true;
}

log::Status Device::finish() {
  const log::Status status = failed_ ? log::Status::Failed : ending_.value_or(log::Status::Finished);
  if (status == log::Status::Finished) {
    for (const std::string& warning : policy().final_warnings()) report(log::Message::Kind::Warning, warning);
    for (const std::string& warning : options_.ideals.final_warnings()) report(log::Message::Kind::Warning, warning);
  }
  take_check_reports();
  for (const log::Message& found : system_.checker().reports().all()) system_.recorder().add_report(found, false);
  system_.recorder().close(status);
  return status;
}

std::vector<RunningKernel> Device::running() const {
  std::vector<RunningKernel> kernels;
  const auto code = [&](KernelId id) { return operation_of(id).launch->code; };
  for (const timing::KernelProgress& kernel : system_.gpu().progress()) {
    kernels.push_back({kernel.so_far.id, code(kernel.so_far.id), true, kernel.blocks_done, kernel.blocks});
  }
  for (const KernelId id : system_.clock().untimed_due_by(end_of_time)) kernels.push_back({id, code(id), false});
  return kernels;
}

}  // namespace warpsight::device
