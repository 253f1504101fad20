#pragma once

#include <exception>
#include <list>
#include <set>

#include "engine/capture/store.h"
#include "engine/device/watcher.h"

namespace warpsight::capture {

/// Saves the launches that one --capture chooses. It saves each allocation just before a kernel first uses it, so it
/// needs to find no pointers. A launch joins the current scene if nothing else has changed that scene's memory.
class Capturer {
 public:
  using Operation = device::Device::Operation;

  /// `option` is LIST=DIR, and `target` the run's TARGET. Throws InputError.
  Capturer(device::Device& device, const std::string& option, const std::string& target);

  void queued(device::OperationId id, const device::PtxLaunch* launch);
  void starting(device::OperationId id, const Operation& operation);
  void ending(device::OperationId id, const Operation& operation);
  void touched(const exec::Allocation& allocation);
  /// The host may change what it can reach by itself, or with `anywhere`, any memory.
  void host_may_write(bool anywhere);

  /// Writes the capture, and returns a line for the user. Throws InputError if it has no launch.
  std::string finish(bool keeps_unfinished);

 private:
  struct StepPlace {
    std::size_t scene = 0;
    std::uint32_t step = 0;

    auto operator<=>(const StepPlace&) const = default;
  };
  /// What is known of any of the host's operations, until it ends.
  struct Queued {
    std::set<StepPlace> after, overlaps;
    std::optional<Launch> launch;
    const sys::LoadedKernel* kernel = nullptr;
    std::optional<StepPlace> place;  ///< If it is captured, once it has started.
  };
  /// A scene that may still get buffers.
  struct OpenScene {
    std::map<BufferId, std::size_t> buffers;
    unsigned running_launches = 0;
    /// Launches from outside it that its first has overtaken. Its buffers are saved again as each ends.
    std::set<device::OperationId> overtaken;
  };

  std::size_t last_scene() const { return scenes_.size() - 1; }
  Step& step_at(StepPlace place) { return scenes_[place.scene].steps[place.step]; }
  void start_launch(device::OperationId id, Queued& work, const Operation& operation);
  void refuse_child(const Operation& operation);
  void begin_scene();
  void add_step(Queued& work, const Operation& operation);
  void add_buffer(std::size_t scene, const exec::Allocation& allocation);
  void pass_order_on(device::OperationId id, const Queued& work);
  void note_effect(device::OperationId id, const Queued& work, const Operation& operation);
  void drop_last_copies();

  device::Device& device_;
  sys::System& system_;
  device::KernelSelection selection_;
  Store store_;
  std::vector<Scene>& scenes_ = store_.contents.scenes;
  std::map<std::size_t, OpenScene> open_;
  std::unordered_map<device::OperationId, Queued> queued_;
  std::set<device::OperationId> running_launches_;
  std::set<StepPlace> ended_;  ///< Those that no other step which has ended follows.

  bool memory_has_changed_ = true, caches_have_changed_ = true;  ///< By work that is not in the last scene.
  std::uint64_t generation_ = 0;
  bool told_of_child_ = false;
  std::exception_ptr failure_;  ///< On an SM's thread.
};

/// Lets several Capturers watch one device.
class Capturers final : public device::Watcher, exec::TouchWatcher {
 public:
  Capturers(device::Device& device, const std::vector<std::string>& options, const std::string& target);

  /// See Capturer::finish.
  std::string finish(log::Status status);

  void queued(device::OperationId id, const Operation& operation, const device::PtxLaunch* launch) override;
  void starting(device::OperationId id, const Operation& operation) override;
  void ending(device::OperationId id, const Operation& operation) override;
  void waking_host(std::string& output) override;
  void opening(const exec::Rows& /*memory*/) override { closing(); }
  void closing() override;

 private:
  void touched(const exec::Allocation& allocation) override;

  std::list<Capturer> all_;
};

}  // namespace warpsight::capture
