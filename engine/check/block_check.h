#pragma once

#include <unordered_map>

#include "engine/check/values/undefined_values.h"
#include "engine/check/wording.h"

namespace warpsight::check {

/// What the blocks of a cluster share. While SMs run, they only add to it, under the lock, what is read after the edge.
struct ClusterCheck {
  std::mutex mutex;
  u32 number = 0;                                 ///< See Actor::cluster.
  std::vector<BlockCheck*> blocks;                ///< By rank; null unless it runs.
  std::array<Clock, 4> phases;                    ///< Of its barrier, in a ring.
  std::map<std::pair<u32, u32>, Clock> arrivals;  ///< On their way to an mbarrier, by its rank and offset.
  std::unordered_map<Address, Clock> flags;       ///< In global memory.
};

/// Hears what one block does, keeps its order and histories, and reports.
class BlockCheck final : public exec::BlockObserver {
 public:
  explicit BlockCheck(DeviceCheck& device) : device_(device), values_(device) {}

  bool start(exec::ObservedBlock& block) override;
  void end(bool whole) override;
  void access(const WarpAccess& access) override;
  void sync(const SyncEvent& event) override;
  void shuffle(const exec::Shuffle& shuffle) override;
  void operation(unsigned warp, u32 instruction, unsigned operation, LaneMask path) override {
    values_.operation(warp, instruction, operation, path);
  }

  void look_again(const LateLook& look);

 private:
  /// The latest plain access by a warp of another block to this one's shared memory.
  struct Visit {
    Actor actor;
    unsigned lane = 0;
    Address address = 0;
    u32 cluster_arrivals = 0;
  };

  // block_check.cpp
  void access_shared(const WarpAccess& access, const Use& use);
  void access_global(const WarpAccess& access, const Use& use);
  Present present_of(const WarpAccess& access, const Use& use);
  void check_shared_limit(const WarpAccess& access, const Use& use);
  void check_global_limit(const WarpAccess& access, const Use& use);
  void check_transfers(const Present& present);
  void note_visit(BlockCheck& owner, const Present& present);
  void note_remote_arrival(const exec::SyncEvent& event);
  void report_late_visit(const Visit& visit);
  void check_end();
  bool is_reset(const Present& present, const Conflict& conflict) const;
  void report_conflicts(const Present& present);
  exec::Report* add_report(std::string_view check, std::string_view rule, u32 instruction, u32 other = 0);
  exec::Culprit culprit(std::string what, const Doer& doer) const {
    return launch_->culprit(std::move(what), doer.block, doer.thread, doer.instruction);
  }
  Doer doer(exec::EventSite site, LaneMask lanes) const {
    return {index_, site.warp * warp_size + first_lane(lanes), site.instruction};
  }
  Party party(const Actor& actor, unsigned lane) const { return {*launch_, index_ / blocks_, actor, lane}; }
  Spot shared_spot(Address offset) const { return spot_at(device_, &facts_->program(), Space::Shared, offset); }
  /// Null if it does not run. It is another block's only while no SM runs.
  BlockCheck* block_of(u32 rank) { return rank == rank_ ? this : cluster_->blocks[rank]; }

  // block_sync.cpp
  void pass_flags(const WarpAccess& access, const Use& use);
  void pass_far_flag(const WarpAccess& access, const Use& use, Address address);
  void look_at_flag(unsigned warp, Address address, bool acquires);
  void complete_barrier(const SyncEvent& event);
  void choose_attention(bool is_quiet);
  void pass_cluster_barrier(const SyncEvent& event);
  void use_mbarrier(const SyncEvent& event);
  void require_initialised(const SyncEvent& event, const Mbarrier& mbarrier);
  void end_phase(Mbarrier& mbarrier);

  DeviceCheck& device_;
  exec::ObservedBlock* block_ = nullptr;
  LaunchCheck* launch_ = nullptr;
  const KernelFacts* facts_ = nullptr;
  const Attention* attention_ = nullptr;
  u64 index_ = 0;
  u32 generation_ = 0;  ///< Counts the blocks that have ended here.
  u32 rank_ = 0, blocks_ = 1, warps_ = 0, cluster_number_ = 0;
  bool keeps_shared_history_ = false;
  /// The cluster's blocks may be in order by flags in global memory, which a default check does not follow between SMs.
  bool trusts_other_blocks_ = false;
  BlockOrder order_;
  SharedHistory shared_;
  std::vector<Conflict> conflicts_;
  Mbarriers mbarriers_;
  std::unordered_map<Address, Clock> flags_;
  std::array<Span, 8> observed_;  ///< The latest flags and counters that it has looked at, in a ring.
  std::size_t last_observed_ = 0;
  std::shared_ptr<ClusterCheck> cluster_;  ///< Null for a block that is alone and has no cluster barrier.
  std::array<u32, 32> cluster_arrivals_{}, cluster_leaves_{};  ///< By warp.
  std::map<u32, Visit> visits_;                                ///< By the warp's number in the cluster.
  UndefinedValues values_;
};

}  // namespace warpsight::check
