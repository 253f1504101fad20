#include "engine/cli/run/remote_control.h"

#include "engine/system/chip_info.h"

namespace warpsight::cli {

RemoteControl::RemoteControl(device::Device& device, Console& console, const std::string& log_path,
                             const std::string& target, const std::vector<std::string>& breaks)
    : device_(device),
      system_(device.system()),
      console_(console),
      steering_(log_path, {target, sys::chip_info(system_.config())}, system_.gpu().schema(), *this) {
  for (const std::string& condition : breaks) steering_.command("break " + condition);
}

void RemoteControl::start(bool paused) {
  steering_.watch(*system_.recorder().writer());
  console_.steer_by(*this);
  if (!paused) return;
  steering_.command("pause");
  attend();
}

Cycle RemoteControl::attend() {
  const std::optional<Cycle> limit = steering_.attend(system_.now());
  if (!limit) device_.interrupt();
  return limit.value_or(never);
}

RemoteControl::Progress RemoteControl::progress() {
  const std::vector<device::RunningKernel> kernels = device_.running();
  if (kernels.empty()) return {system_.clock().warp_instructions()};
  return {system_.clock().warp_instructions(), kernels[0].id, kernels[0].blocks_done, kernels[0].blocks};
}

void RemoteControl::prepare_pause() {
  console_.make_way();
  system_.gpu().flush_sample();
  system_.recorder().add_snapshot();
}

std::vector<std::string> RemoteControl::loaded_kernels() { return system_.modules().kernel_names(); }

void RemoteControl::record_detail(bool on) {
  system_.gpu().set_detail(system_.now(), on ? end_of_time : system_.now());
}

}  // namespace warpsight::cli
