#pragma once

#include <functional>

#include "engine/checkpoint/checkpointer.h"

namespace warpsight::checkpoint {

/// Brings a program to a checkpoint by its journal, and then loads the GPU's state. Until then no kernel runs and
/// nothing is written. Throws InputError at the first call that differs.
class Replayer final : public device::Watcher {
 public:
  /// `arrive` is called once the state is loaded. It opens the log, and returns what watches from then on.
  Replayer(device::Device& device, const Folder& folder, const Checkpoint& checkpoint,
           std::function<Checkpointer&()> arrive);

  /// Throws InputError if the program has ended before the checkpoint.
  void require_arrival() const;

  void called(const device::HostCall& call) override;
  void queued(device::OperationId id, const Operation& operation, const device::PtxLaunch* launch) override;
  void ending(device::OperationId id, const Operation& operation) override;
  void waking_host(std::string& output) override;
  void opening(const exec::Rows& /*memory*/) override { catch_up(); }
  void catch_up() override;

 private:
  void compare(const device::HostCall& call);
  void apply(const Entry& entry);
  void load_state();
  [[noreturn]] void refuse(std::string_view difference) const;

  device::Device& device_;
  sys::System& system_;
  const Folder& folder_;
  const Checkpoint& checkpoint_;
  std::function<Checkpointer&()> arrive_;
  Checkpointer* successor_ = nullptr;
  JournalReader journal_;
  std::map<std::uint64_t, std::uint64_t> inputs_;  ///< By operation, until its Entry::Kind::Done.
  std::string output_;
  std::uint64_t launches_ = 0;
};

}  // namespace warpsight::checkpoint
