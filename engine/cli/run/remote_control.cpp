#include "engine/cli/run/remote_control.h"

namespace warpsight::cli {

RemoteControl::RemoteControl(device::Device& device, Console& console, const std::string& log_path,
                             const std::string& target, const std::vector<std::string>& breaks)
    : device_(device),
      console_(console),
      steering_(log_path, {target, device::chip_info(device.config())}, device.gpu().schema(), *this) {
  for (const std::string& condition : breaks) steering_.command("break " + condition);
}

void RemoteControl::start(bool paused) {
  steering_.watch(*device_.writer());
  console_.steer_by(*this);
  if (!paused) return;
  steering_.command("pause");
  attend();
}

Cycle RemoteControl::attend() {
  const std::optional<Cycle> limit = steering_.attend(device_.now());
  if (!limit) device_.stop(log::Status::Interrupted);
  return limit.value_or(never);
}

RemoteControl::Progress RemoteControl::progress() {
  const std::vector<device::RunningKernel> kernels = device_.running();
  if (kernels.empty()) return {device_.warp_instructions()};
  return {device_.warp_instructions(), kernels[0].id, kernels[0].blocks_done, kernels[0].blocks};
}

void RemoteControl::prepare_pause() {
  console_.make_way();
  device_.gpu().flush_sample();
  device_.writer()->add_snapshot(device_.gpu().snapshot());
}

void RemoteControl::record_detail(bool on) { device_.gpu().set_detail(device_.now(), on ? never : device_.now()); }

}  // namespace warpsight::cli
