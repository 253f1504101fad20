// Queueing work, and starting and ending it.

#include "engine/device/device.h"

#include <fmt/core.h>

#include "engine/config/load.h"
#include "engine/config/occupancy.h"
#include "engine/device/operation.h"
#include "engine/lower/program.h"

namespace warpsight::device {
namespace {

exec::MachineOptions machine_options(const config::GpuConfig& config, const DeviceOptions& options, Library& library) {
  const auto occupancy = [&config, &library](const exec::CompiledKernel& kernel, unsigned threads, Bytes shared_bytes) {
    const KernelTraits& traits = library.kernel(kernel).traits;
    return config::occupancy(config, {threads, traits.registers, shared_bytes, {}, traits.barriers}).blocks_per_sm;
  };
  return {.sm_count = config.sm.count,
          .core_hz = config.core_hz(),
          .architecture = config.device.architecture,
          .optimize = config.lower.optimize,
          .strict = options.strict,
          .memory_bytes = config.dram.size,
          .occupancy = occupancy,
          .attributes = options.attributes,
          .warps_per_sm = config.sm.max_warps};
}

}  // namespace

Device::Device(config::GpuConfig config, DeviceOptions options, Supervisor& supervisor)
    : config_(std::move(config)),
      options_(std::move(options)),
      supervisor_(supervisor),
      machine_(machine_options(config_, options_, library_)),
      gpu_(config_, options_.gpu, machine_) {
  gpu_.set_sink(recorder_);
}

Device::~Device() = default;

void Device::open_log(const std::string& path, log::RunInfo run, const log::WriterOptions& options) {
  run.chip = chip_info(config_);
  run.configuration = config::to_toml(config_);
  recorder_.open(path, run, gpu_.schema(), options);
  gpu_.set_sink(recorder_);  // Its interval has changed.
  buffers_.log_all();
}

void Device::unload(const exec::Module& module) {
  for (const LoadedKernel* kernel : library_.kernels_of(module)) {
    recorder_.forget(kernel->code);
    gpu_.forget(kernel->kernel->program().machine);
  }
  for (const Address variable : module.variable_addresses()) buffers_.free(variable);
  library_.unload(module);
}

StreamId Device::create_stream(int priority, std::optional<StreamId> takes_turns_with) {
  const StreamId stream = schedule_.create_stream(priority, takes_turns_with);
  if (writer() != nullptr) writer()->add_stream(stream);
  return stream;
}

OperationId Device::launch(PtxLaunch launch, const Placement& placement) {
  const LoadedKernel& loaded = *launch.kernel;
  buffers_.note_arguments(loaded, launch.parameters, launch.process);
  launch.geometry = as_launched(loaded.traits, launch.geometry);
  const isa::LaunchShape shape{.grid = launch.geometry.grid,
                               .block = launch.geometry.block,
                               .cluster = cluster_of(loaded.traits, launch.geometry),
                               .registers = launch.registers.value_or(loaded.traits.registers),
                               .shared_bytes = loaded.traits.static_shared_bytes + launch.geometry.dynamic_shared_bytes,
                               .preferred_carveout_percent = launch.carveout_percent,
                               .barriers = loaded.traits.barriers};
  exec::LaunchRequest request{next_kernel_++,
                              loaded.kernel,
                              shape,
                              std::move(launch.parameters),
                              has_cluster(loaded.traits, launch.geometry),
                              launch.cooperative,
                              launch.process};
  Kernel kernel = make_kernel(loaded, std::move(request), launch.profiled);
  kernel.priority = launch.priority;
  return add_kernel(std::move(kernel), placement);
}

OperationId Device::launch(const KernelCode& code, std::shared_ptr<isa::Grid> grid, const Placement& placement,
                           LoadCode load) {
  const KernelId id = next_kernel_++;
  const bool timed = (options_.kernels.empty() || options_.kernels.includes(id, code)) && !options_.functional;
  return add_kernel({.id = id, .code = &code, .grid = std::move(grid), .load = std::move(load), .timed = timed},
                    placement);
}

Device::Kernel Device::make_kernel(const LoadedKernel& loaded, exec::LaunchRequest request, bool profiled) {
  const KernelId id = request.id;
  for (const std::string& caveat : library_.take_caveats(loaded)) report(log::Message::Kind::Warning, caveat);
  const bool wanted = options_.kernels.empty() ? profiled : options_.kernels.includes(id, loaded.code);
  const std::shared_ptr<exec::Launch> grid = machine_.make_launch(std::move(request));
  buffers_.announce_new();
  return {.id = id, .code = &loaded.code, .grid = grid, .launch = grid.get(), .timed = wanted && !options_.functional};
}

OperationId Device::add_kernel(Kernel kernel, const Placement& placement, OperationId parent) {
  return add({.kernel = std::move(kernel), .parent = parent}, placement);
}

OperationId Device::copy(const Transfer& transfer, Action action, const Placement& placement) {
  return add({.transfer = transfer, .action = std::move(action)}, placement);
}

OperationId Device::mark(Action action, const Placement& placement) {
  return add({.action = std::move(action)}, placement);
}

OperationId Device::add(Operation operation, const Placement& placement) {
  const OperationId id = schedule_.add(placement);
  operation.stream = placement.stream;
  operations_[id] = std::make_unique<Operation>(std::move(operation));
  return id;
}

void Device::settle() {
  while (!ending_) {
    const std::optional<OperationId> ready = schedule_.take_ready();
    if (!ready) break;
    start(*ready);
  }
  check_limits();
}

void Device::start(OperationId id) {
  Operation& operation = *operations_.at(id);
  operation.start = now();
  if (operation.abandoned) {
    complete(id);
  } else if (operation.kernel) {
    start_kernel(id, operation);
  } else if (operation.transfer && operation.transfer->bytes > 0) {
    const Transfer& transfer = *operation.transfer;
    gpu_.copy({id, operation.stream, transfer.direction, transfer.destination, transfer.bytes});
    ++copies_;
    stuck_ = false;
  } else {
    take_effect(id);
  }
}

void Device::start_kernel(OperationId id, Operation& operation) {
  if (kernels_started_ >= options_.max_kernels) {
    kernel_limit_reached_ = true;
    return;
  }
  Kernel& kernel = *operation.kernel;
  if (kernel.timed && kernel.load) kernel.code = kernel.load();
  if (kernel.code == nullptr) return;
  if (!kernel.timed && functional_.size() >= config_.launch.max_kernels) {
    waiting_for_room_.push_back(id);
    return;
  }
  const isa::LaunchShape& shape = kernel.grid->shape();
  const bool is_child = operation.parent != 0;
  const KernelId parent = is_child ? operations_.at(operation.parent)->kernel->id : log::none;
  recorder_.start_kernel(kernel.id, operation.stream, parent, *kernel.code, *kernel.grid, config_, kernel.timed, now());
  started_kernels_[kernel.id] = id;
  ++kernels_started_;
  stuck_ = false;
  suspicion_.reset();
  if (!kernel.timed) {
    functional_[kernel.id] = now();
    return;
  }
  const int priority = kernel.priority.value_or(schedule_.priority(operation.stream));
  gpu_.launch({kernel.id, operation.stream, priority, is_child, kernel.grid, kernel.code->name});
  ++timed_grids_;
  ++kernels_timed_;
  const config::LaunchConfig& latency = config_.launch;
  all_begun_by_ = std::max(all_begun_by_, now() + latency.kernel_latency + (is_child ? latency.device_latency : 0) +
                                              latency.dispatch_latency + latency.block_latency * shape.grid.volume());
}

void Device::take_effect(OperationId id) {
  const Action action = std::move(operations_.at(id)->action);
  if (!action || action(id) == Effect::Done) complete(id);
}

void Device::release(OperationId held) {
  host_wrote();
  complete(held);
}

void Device::complete(OperationId id) {
  const OperationId parent = operations_.at(id)->parent;
  operations_.erase(id);
  schedule_.finish(id);
  if (parent == 0) return;
  --operations_.at(parent)->kernel->family->unfinished;
  end_if_childless(parent);
}

void Device::report(log::Message::Kind kind, const std::string& text) {
  using Kind = log::Message::Kind;
  if (kind == Kind::Unrepeatable) {
    if (!std::exchange(repeatable_, false)) return;
  } else {
    supervisor_.tell(kind == Kind::Warning ? "warning: " + text : text);
  }
  if (writer() != nullptr) writer()->add_message({kind, now(), text});
}

void Device::stop(log::Status status) {
  if (!ending_) ending_ = status;
  stopped_ = true;
}

log::Status Device::finish() {
  const log::Status status = failed_ ? log::Status::Failed : ending_.value_or(log::Status::Finished);
  if (status == log::Status::Finished) {
    for (const std::string& item : options_.kernels.unmatched()) {
      report(log::Message::Kind::Warning, fmt::format("--kernels: no launch matched \"{}\"", item));
    }
  }
  if (writer() == nullptr) return status;
  gpu_.flush_sample();
  // Kernels that were cut short keep what is known of them.
  for (const timing::KernelProgress& kernel : gpu_.progress()) {
    const timing::KernelEnd& end = kernel.so_far;
    writer()->end_kernel({end.id, end.first_block_cycle, now(), end.active_cycles, end.shared_carveout_bytes,
                          log::KernelEnd::Ending::CutShort});
  }
  writer()->finish(now(), status);
  return status;
}

std::vector<RunningKernel> Device::running() const {
  std::vector<RunningKernel> kernels;
  const auto code = [&](KernelId id) { return operations_.at(started_kernels_.at(id))->kernel->code; };
  for (const timing::KernelProgress& kernel : gpu_.progress()) {
    kernels.push_back({kernel.so_far.id, code(kernel.so_far.id), true, kernel.blocks_done, kernel.blocks});
  }
  for (const auto& kernel : functional_) kernels.push_back({kernel.first, code(kernel.first), false});
  return kernels;
}

}  // namespace warpsight::device
