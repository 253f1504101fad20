#pragma once

#include <mutex>

#include "engine/check/code/kernel_facts.h"
#include "engine/check/options.h"
#include "engine/check/order/work_order.h"
#include "engine/exec/machine.h"

namespace warpsight::check {

struct ClusterCheck;
struct DeviceCheck;
struct Transfer;

/// Which accesses of a launch the checks must hear of. All of it is by instruction.
struct Attention {
  /// For ObservedBlock::leave_unwatched: as a rule, and while Use::is_quiet_after holds.
  std::vector<Span> usual, quiet;
  std::vector<Span> global_limits;  ///< The buffers that its address in global memory is made from.
  std::vector<u8> in_history;       ///< Whether another access may conflict with its own to global memory.
  bool hears_global = false;
};

struct CheckedKernel {
  explicit CheckedKernel(const lower::Program& program) : facts(program) {}

  KernelFacts facts;
  std::shared_ptr<const Attention> by_default;  ///< It is the same for each launch.
};

/// What the checks of one launch's blocks share. It may outlive the launch.
class LaunchCheck : public std::enable_shared_from_this<LaunchCheck> {
 public:
  LaunchCheck(DeviceCheck& device, const exec::Launch& launch, std::shared_ptr<CheckedKernel> kernel);

  KernelId id() const { return id_; }
  const isa::LaunchShape& shape() const { return shape_; }
  const KernelFacts& facts() const { return kernel_->facts; }

  /// It is about to start. Its `family` is the operation of the host's that it is, or descends from.
  void place(u64 family, const Work* work, StreamId stream);
  StreamId stream() const { return stream_; }
  /// `has_waited` for the launches that it may overlap.
  bool follows(const LaunchCheck& other, bool has_waited) const;
  bool precedes(const Work& work) const { return !work_ || work.follows(work_->stamp); }
  bool ends_after(Stamp earlier) const { return !work_ || earlier.time <= work_->before[earlier.strand]; }
  /// Those that it does not follow.
  std::span<const std::shared_ptr<const Transfer>> rival_transfers();

  // Any block's thread may call these.

  /// Settled when its first block starts.
  const Attention& attention(const exec::Launch& launch);
  std::shared_ptr<ClusterCheck> cluster(u64 index);
  exec::Culprit culprit(std::string what, u64 block, u32 thread, u32 instruction) const;

  bool is_alone() const { return is_alone_; }

 private:
  std::shared_ptr<const Attention> find_attention(const exec::Launch& launch) const;

  DeviceCheck& device_;
  std::shared_ptr<CheckedKernel> kernel_;
  KernelId id_;
  isa::LaunchShape shape_;
  u64 family_ = 0;
  StreamId stream_{};
  std::optional<Work> work_;
  bool is_alone_ = true;
  std::vector<std::shared_ptr<const Transfer>> rivals_;
  u64 transfers_seen_ = 0;
  std::once_flag settled_;
  std::shared_ptr<const Attention> attention_;
  std::mutex mutex_;
  std::map<u64, std::weak_ptr<ClusterCheck>> clusters_;
};

}  // namespace warpsight::check
