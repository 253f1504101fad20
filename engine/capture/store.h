#pragma once

#include <memory>
#include <unordered_map>

#include "engine/capture/contents.h"
#include "engine/device/operation.h"
#include "support/draft.h"

namespace warpsight::capture {

/// A capture that is being written. It takes things out of the running system, and knows nothing of when to.
class Store {
 public:
  /// Throws InputError if the folder cannot be made, or has anything but a capture in it.
  Store(sys::System& system, std::string folder, const std::string& target);
  /// Leaves the folder as it was, unless `publish` has been called.
  ~Store();
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;

  const std::string& folder() const { return folder_; }

  Buffer save(const exec::Allocation& allocation);
  pack::Blob save_caches();
  /// Returns its number. Call it again after the launch, whose children may have needed more of the module.
  std::uint32_t save_module_of(const sys::LoadedKernel& kernel);
  Step step_for(const device::Device::Operation& operation);

  /// Returns the size of the file.
  Bytes publish();

  Contents contents;

 private:
  pack::Blob add(std::string_view bytes);
  std::uint32_t save(const sys::OpenRange* range);
  std::vector<Part> parts_among(const std::vector<sys::BufferPart>& pieces);

  sys::System& system_;
  std::string folder_;
  bool made_folder_ = false;
  std::unique_ptr<Draft> draft_;
  std::unique_ptr<pack::Writer> file_;
  std::map<Address, std::uint32_t> modules_by_kernel_, modules_;  ///< By code address, which is never used again.
  std::map<std::uint32_t, Address> sources_saved_at_;
  std::unordered_map<std::uint32_t, std::uint32_t> ranges_;
  std::unordered_map<BufferId, Part> parts_;
};

}  // namespace warpsight::capture
