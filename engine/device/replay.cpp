// What checkpoints need of a Device: stopping where one can be taken, replaying up to it, and the state itself.

#include "engine/device/watcher.h"

namespace warpsight::device {

void Device::note_call(const HostCall& call) {
  if (watcher_ != nullptr) watcher_->called(call);
}

void Device::interrupt() {
  stopping_ = true;
  if (!stopped_ && (watcher_ == nullptr || !watcher_->puts_off_stop())) stop(log::Status::Interrupted);
}

bool Device::at_rest() const { return schedule_.is_quiet() && !failed_ && system_.gpu().at_rest(); }

void Device::redo(OperationId id) {
  schedule_.take(id);
  operation_at(id).launch ? complete(id) : take_effect(id);
}

void Device::redo_loading(OperationId id) { operation_at(id).launch->load(); }

void Device::serialize(Archive& archive) {
  // A launch that was put back has had its mode chosen already.
  std::map<std::uint64_t, LaunchMode> modes;
  for (const auto& [id, operation] : operations_) {
    if (operation->launch && operation->launch->mode) modes[operation->host_number] = *operation->launch->mode;
  }
  archive(system_, *options_.policy, kernels_started_, kernels_timed_, kernels_estimated_, modes);
  if (!archive.loading()) return;
  for (const auto& [number, mode] : modes) operation_at(OperationId{number}).launch->mode = mode;
}

}  // namespace warpsight::device
