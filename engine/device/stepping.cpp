// Letting time pass: the timing model, untimed kernels, limits, faults and hangs.

#include <algorithm>

#include "engine/device/operation.h"

namespace warpsight::device {
namespace {

/// Short enough that a full chip takes a fraction of a second, so that the user is never kept waiting for an answer.
constexpr Cycle cycles_per_step = 1024;
constexpr std::uint64_t functional_instructions_per_turn = 1 << 18;

}  // namespace

bool Device::busy() const {
  return !ending_ && (timed_grids_ > 0 || copies_ > 0 || !functional_.empty() || schedule_.has_ready());
}

void Device::step(Cycle limit) {
  settle();
  if (ending_) return;
  limit = std::min(limit, supervisor_.attend(*this));
  run_functional();
  if (!busy()) return;

  if (!schedule_.has_ready()) {
    const timing::Ended ended = gpu_.run(step_end(limit));
    hear_machine();  // Before any grid ends, so that its last launches are known to be its children.
    for (const OperationId id : ended.copies) end_copy(id);
    for (const timing::KernelEnd& end : ended.kernels) {
      --timed_grids_;
      end_grid(end);
    }
  }
  settle();
  watch_for_hang();
  if (writer() != nullptr) writer()->commit_if_due(now());
}

Cycle Device::step_end(Cycle limit) const {
  limit = std::min(limit, options_.max_cycles);
  for (const auto& kernel : functional_) limit = std::min(limit, kernel.second);
  if (timed_grids_ == 0) return limit;
  // Steps shrink near the limit on instructions, so that the run ends in the cycle that reaches it.
  const std::uint64_t instructions_left =
      options_.max_instructions - std::min(options_.max_instructions, warp_instructions());
  const Cycle safe_cycles = instructions_left / (std::uint64_t{config_.sm.count} * config_.sm.schedulers);
  const Cycle next_multiple = (now() / cycles_per_step + 1) * cycles_per_step;
  return std::min({limit, next_multiple, now() + std::clamp<Cycle>(safe_cycles, 1, cycles_per_step)});
}

/// Untimed kernels take turns at set cycles, so that they interleave alike wherever steps end.
void Device::run_functional() {
  std::vector<KernelId> due;
  for (const auto& kernel : functional_) {
    if (kernel.second <= now()) due.push_back(kernel.first);
  }
  for (const KernelId id : due) {
    if (ending_) return;
    const Operation& operation = *operations_.at(started_kernels_.at(id));
    Kernel& kernel = *operations_.at(started_kernels_.at(id))->kernel;
    if (kernel.executed || kernel.launch == nullptr) {
      functional_.erase(id);
      while (!waiting_for_room_.empty() && functional_.size() < config_.launch.max_kernels) {
        start(waiting_for_room_.front());
        waiting_for_room_.pop_front();
      }
      end_grid({.id = id, .first_block_cycle = operation.start});
      continue;
    }
    const std::uint64_t before = kernel.launch->functional_instructions();
    const std::uint64_t allowed =
        std::min(functional_instructions_per_turn, options_.max_instructions - warp_instructions());
    Cycle until = now();
    kernel.executed = machine_.run(*kernel.launch, allowed, until) == exec::Machine::Progress::Finished;
    functional_instructions_ += kernel.launch->functional_instructions() - before;
    functional_[id] = std::max(until, now() + 1);
    hear_machine();
    check_limits();
  }
}

void Device::end_grid(const timing::KernelEnd& end) {
  const OperationId id = started_kernels_.at(end.id);
  operations_.at(id)->kernel->end = end;
  end_if_childless(id);
}

void Device::end_copy(OperationId id) {
  --copies_;
  const Operation& operation = *operations_.at(id);
  if (writer() != nullptr) {
    const auto direction = static_cast<log::CopyInfo::Direction>(operation.transfer->direction);
    writer()->add_copy({operation.stream, direction, operation.transfer->bytes, operation.start, now()});
  }
  take_effect(id);
  host_wrote();
}

void Device::hear_machine() {
  for (const std::string& warning : machine_.take_warnings()) report(log::Message::Kind::Warning, warning);
  if (machine_.fault()) record_fault();
  for (exec::DeviceCall& call : machine_.take_device_calls()) accept(std::move(call));
  buffers_.announce_new();
}

void Device::record_fault() {
  const exec::Fault& fault = *machine_.fault();
  supervisor_.tell(fault.message());
  failed_ = true;
  faulty_streams_.clear();
  for (const exec::FaultSite& site : fault.sites)
    faulty_streams_.insert(operations_.at(started_kernels_.at(site.launch))->stream);
  ending_ = log::Status::Failed;
  if (writer() == nullptr) return;
  writer()->add_snapshot(gpu_.snapshot());
  for (const exec::FaultSite& site : fault.sites) {
    writer()->add_message({log::Message::Kind::Fault, std::min(fault.cycle, now()), site.message(), site.launch,
                           site.line.file, site.line.line});
  }
}

/// The executor's proof covers the resident warps. It is a hang if a whole step then passes in which no launch can
/// still begin, no copy is under way and no block ends, since only those would bring a new block or new data.
void Device::watch_for_hang() {
  stuck_ = false;
  const auto is_ending = [&](const auto& entry) {
    const Operation& operation = *operations_.at(entry.second);
    return operation.abandoned || (operation.kernel->executed && !operation.kernel->end);
  };
  if (ending_ || copies_ > 0 || now() < all_begun_by_ || started_kernels_.empty() || !machine_.stuck() ||
      std::ranges::any_of(started_kernels_, is_ending)) {
    suspicion_.reset();
    return;
  }
  std::uint64_t blocks_done = 0;
  for (const timing::KernelProgress& kernel : gpu_.progress()) blocks_done += kernel.blocks_done;
  if (!suspicion_ || suspicion_->blocks_done != blocks_done) suspicion_ = {now(), blocks_done};
  const Cycle margin = cycles_per_step + config_.launch.dispatch_latency + config_.launch.end_latency;
  stuck_ = now() >= suspicion_->since + margin;
}

void Device::declare_hang() {
  machine_.declare_hang(now());
  record_fault();
}

void Device::go_on_without(const std::set<StreamId>& streams) {
  for (const auto& [id, operation] : operations_) {
    if (!streams.contains(operation->stream)) continue;
    operation->abandoned = true;
    operation->action = {};
    if (!operation->kernel) continue;
    machine_.abandon(*operation->kernel->launch);
    if (operation->kernel->family) operation->kernel->family->tails.clear();
  }
  faulty_streams_.clear();
  machine_.forget_fault();
  ending_.reset();
  host_wrote();
}

void Device::reset_limits() {
  if (!started_kernels_.empty()) return;
  buffers_.free(machine_.device_heap());
  machine_.limits() = {};
}

void Device::host_wrote() {
  machine_.memory_changed();
  suspicion_.reset();
  stuck_ = false;
}

void Device::check_limits() {
  if (ending_) return;
  const bool no_kernel_runs = timed_grids_ == 0 && functional_.empty();
  if ((kernel_limit_reached_ && no_kernel_runs) || (busy() && now() >= options_.max_cycles) ||
      (!no_kernel_runs && warp_instructions() >= options_.max_instructions)) {
    stop(log::Status::Limited);
  }
}

void Device::drain(OperationId operation) {
  settle();
  while (busy() && (operation == 0 || !schedule_.done(operation))) {
    step();
    if (stuck_) declare_hang();
  }
}

void Device::idle() {
  supervisor_.attend(*this);
  if (writer() != nullptr) writer()->commit_if_due(now());
}

}  // namespace warpsight::device
