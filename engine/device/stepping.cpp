// Letting time pass, and acting on what ends meanwhile: grids, copies, limits, faults and hangs.

#include <algorithm>

#include "engine/device/watcher.h"
#include "support/check.h"

namespace warpsight::device {

bool Device::busy() const {
  const sys::Clock& clock = system_.clock();
  return !ending_ && !replaying_ && (clock.runs_grid() || clock.runs_copy() || schedule_.has_ready());
}

void Device::step(Moment limit) {
  start_ready(true);
  if (ending_ || replaying_) return;
  limit = std::min({limit, options_.max_cycles, Moment{supervisor_.attend(*this)}});
  if (watcher_ != nullptr) watcher_->stepping();
  run_untimed();
  if (!busy()) return;

  if (!schedule_.has_ready()) {
    const timing::Ended ended = system_.clock().advance(limit, options_.max_instructions);
    take_machine_reports();  // Before any grid ends, so that its last launches are known to be its children.
    for (const timing::CopyId id : ended.copies) end_copy(OperationId{id});
    for (const timing::KernelEnd& end : ended.kernels) end_grid(end);
  }
  settle();
  watch_for_hang();
  system_.recorder().commit_if_due();
}

sys::Clock::Limits Device::limits() {
  return {options_.max_instructions, options_.max_cycles, [this] {
            idle();
            return !ending_;
          }};
}

void Device::run_untimed() {
  sys::Clock& clock = system_.clock();
  for (const KernelId id : clock.untimed_due_by(clock.now())) {
    if (ending_) return;
    if (const std::optional<timing::KernelEnd> end = clock.give_turn(id, limits())) {
      while (!waiting_for_room_.empty() && clock.has_room_for_untimed()) {
        start(waiting_for_room_.front());
        waiting_for_room_.pop_front();
      }
      end_grid(*end);
    } else {
      take_machine_reports();
      check_limits();
    }
  }
}

void Device::end_grid(const timing::KernelEnd& end) {
  const OperationId id = started_.at(end.id);
  std::optional<timing::KernelEnd>& grid_end = operation_at(id).launch->grid_end;
  WARPSIGHT_CHECK(!grid_end);
  grid_end = end;
  end_if_due(id);
}

void Device::end_copy(OperationId id) {
  const Operation& operation = operation_at(id);
  WARPSIGHT_CHECK(operation.transfer.has_value());
  system_.recorder().add_copy(operation.as_copy(id), operation.start, operation.provenance.range_id());
  take_effect(id);
  host_wrote();
}

/// What kernels have done besides computing: warnings, a fault, calls to the device runtime, triggers and new buffers.
void Device::take_machine_reports() {
  exec::Machine& machine = system_.machine();
  for (const std::string& warning : machine.take_warnings()) report(log::Message::Kind::Warning, warning);
  take_check_reports();
  if (machine.fault()) record_fault();
  for (exec::DeviceCall& call : machine.take_device_calls()) accept(std::move(call));
  for (const KernelId id : machine.take_triggered()) schedule_.trigger(started_.at(id));
  system_.buffers().announce_new();
}

void Device::record_fault() {
  const exec::Fault& fault = *system_.machine().fault();
  supervisor_.tell(fault.message());
  failed_ = true;
  faulty_streams_.clear();
  for (const exec::FaultSite& site : fault.sites) faulty_streams_.insert(operation_of(site.launch).stream);
  ending_ = log::Status::Failed;
  system_.recorder().add_fault(fault);
}

void Device::watch_for_hang() {
  // An abandoned launch is about to end, which may free room for others.
  const auto is_abandoned = [&](const auto& entry) { return operation_at(entry.second).abandoned; };
  if (!ending_ && !started_.empty() && system_.clock().is_at_standstill() &&
      std::ranges::none_of(started_, is_abandoned)) {
    hang_watch_.note_standstill();
  } else {
    hang_watch_.reset();
  }
}

void Device::declare_hang() {
  system_.machine().declare_hang(system_.now());
  record_fault();
}

void Device::go_on_without(const std::set<StreamId>& streams) {
  WARPSIGHT_CHECK(failed_ && std::ranges::includes(streams, faulty_streams_));
  for (const auto& [id, operation] : operations_) {
    if (!streams.contains(operation->stream)) continue;
    operation->abandoned = true;
    operation->action = {};
    if (!operation->launch) continue;
    system_.machine().abandon(*operation->launch->executable);
    if (operation->launch->children) operation->launch->children->tails.clear();
  }
  faulty_streams_.clear();
  system_.machine().forget_fault();
  ending_.reset();
  host_wrote();
}

void Device::reset_limits() {
  if (!started_.empty()) return;
  system_.buffers().free(DeviceAddress{system_.machine().device_heap()});
  system_.machine().limits() = {};
}

void Device::host_wrote() {
  system_.machine().memory_changed();
  hang_watch_.reset();
}

void Device::check_limits() {
  if (ending_) return;
  const sys::Clock& clock = system_.clock();
  if ((kernel_limit_reached_ && !clock.runs_grid()) || (busy() && clock.now() >= options_.max_cycles) ||
      (clock.runs_grid() && clock.warp_instructions() >= options_.max_instructions)) {
    stop(log::Status::Limited);
  }
}

void Device::drain(OperationId operation) {
  const OperationId through = operation == no_operation ? OperationId{never} : no_operation;
  note_wait({&operation, 1}, through, false);
  settle();
  while (busy() && (operation == no_operation || !schedule_.done(operation))) {
    step();
    if (stuck()) declare_hang();
  }
  note_wait({&operation, 1}, through, true);
}

void Device::idle() {
  supervisor_.attend(*this);
  system_.recorder().commit_if_due();
}

}  // namespace warpsight::device
