#pragma once

#include "engine/device/device.h"
#include "engine/launch/arguments.h"

namespace warpsight::launch {

/// A launch file made ready for one device: its PTX is loaded, its buffers are filled and its launches are checked.
class Plan {
 public:
  /// Throws InputError.
  Plan(const LaunchFile& file, device::Device& device);

  /// Prints what kernels print, and saves the buffers if every launch has ended.
  void run();

 private:
  struct Launch {
    device::PtxLaunch launch;
    std::uint32_t stream = 0, repeat = 1;
    bool programmatic = false;
  };
  struct Output {
    std::string path;
    ArrayType type;
    Address address = 0;
  };

  void make_buffer(const BufferEntry& entry, exec::Module& module);
  void make_tensor_map(const TensorMapEntry& entry);
  void add_output(const BufferEntry& entry, Output output);
  const sys::LoadedKernel& find_kernel(const LaunchEntry& entry, exec::Module& module);
  void check_fit(const LaunchEntry& entry, const sys::LoadedKernel& kernel) const;
  void run_until(device::OperationId operation);

  device::Device& device_;
  sys::System& system_;
  NamedValues named_;
  std::map<std::string, ArrayType> types_;  ///< Of the buffers.
  std::vector<Launch> launches_;
  std::vector<std::string> inputs_;
  std::vector<Output> outputs_;
};

}  // namespace warpsight::launch
