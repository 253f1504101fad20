#pragma once

#include <functional>

#include "engine/checkpoint/host_view.h"
#include "engine/checkpoint/interval.h"
#include "engine/device/watcher.h"

namespace warpsight::checkpoint {

/// Keeps a run's journal, and writes its checkpoints. Each replaces the one before only once it is whole.
class Checkpointer final : public device::Watcher {
 public:
  /// The device has a log, and stands where `last` was taken. `is_signalled` tells whether a signal has asked to stop.
  Checkpointer(device::Device& device, const Folder& folder, Checkpoint last, Interval interval,
               std::function<bool()> is_signalled);

  const Checkpoint& last() const { return last_; }
  /// The host gets it when it next goes on.
  void add_output(std::string text) { unshown_output_ = std::move(text); }

  void called(const device::HostCall& call) override;
  void queued(device::OperationId id, const Operation& operation, const device::PtxLaunch* launch) override;
  void starting(device::OperationId id, const Operation& operation) override;
  void acting(device::OperationId id, const Operation& operation) override;
  void ending(device::OperationId id, const Operation& operation) override;
  void stepping() override { view_.prepare(); }
  void waking_host(std::string& output) override;
  void opening(const exec::Rows& memory) override;
  void closing() override { --open_windows_; }
  void talking_with_host() override;
  void resting() override;
  bool puts_off_stop() override;

 private:
  using Clock = std::chrono::steady_clock;

  void add_call(const device::HostCall& call);
  void add(const Entry& entry, std::string_view data = {});
  void add_progress();
  void add_data(const std::vector<exec::Span>& spans);

  bool is_due() const;
  bool is_possible() const;
  void try_to_write();
  void write(Checkpoint& next);
  void publish(Checkpoint& next, pack::Writer& file) const;
  void warn_once(const std::string& text);

  device::Device& device_;
  sys::System& system_;
  const Folder& folder_;
  Checkpoint last_;
  const Interval interval_;
  const std::function<bool()> is_signalled_;
  JournalWriter journal_;
  HostView view_;
  std::string unshown_output_;

  Cycle journalled_cycle_;
  std::uint32_t journalled_children_;
  std::uint64_t last_wait_ = 0;
  std::uint64_t open_windows_ = 0;
  bool process_has_ended_ = false, has_given_up_ = false, has_warned_ = false;

  Cycle tried_at_cycle_;
  Clock::time_point tried_at_ = Clock::now();
  std::optional<Clock::time_point> stop_by_;
};

/// The first call of each run, with what a launch file has put in memory.
device::HostCall first_call(sys::System& system);

}  // namespace warpsight::checkpoint
