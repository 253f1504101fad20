#pragma once

#include "engine/capture/contents.h"

namespace warpsight::capture {

/// Repeats a capture's launches on a device of any shape. Memory lies where it lay, so every pointer still holds.
class Player {
 public:
  /// Throws InputError, as `run` does for a launch or a buffer that does not fit this GPU.
  Player(const std::string& folder, device::Device& device);

  void run();

 private:
  void set_up(const Scene& scene);
  exec::Module& load(std::uint32_t number);
  void place(const Buffer& buffer);
  void make_room(exec::Span span);
  std::vector<sys::BufferPart> pieces_of(const std::vector<Part>& parts);

  void play(const Scene& scene);
  device::OperationId queue(const Launch& launch, const device::Ordering& ordering);
  void check_fit(const Launch& launch, const sys::LoadedKernel& kernel) const;
  void wait_for(device::OperationId operation);

  StreamId stream(std::uint32_t captured);
  int process(int captured);
  std::shared_ptr<const sys::OpenRange> range(std::uint32_t index);

  std::string folder_;
  pack::Reader file_;
  const Contents contents_;
  device::Device& device_;
  sys::System& system_;
  std::map<std::uint32_t, exec::Module*> modules_;
  std::map<std::uint32_t, StreamId> streams_{{0, StreamId{0}}};
  std::map<int, int> processes_{{0, 0}};
  std::set<std::pair<int, Address>> registered_;  ///< The scene's host memory, by process.
  std::map<std::uint32_t, std::shared_ptr<const sys::OpenRange>> ranges_{{log::none, nullptr}};
};

}  // namespace warpsight::capture
