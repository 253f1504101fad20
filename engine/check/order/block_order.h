#pragma once

#include "engine/check/order/clock.h"

namespace warpsight::check {

struct Stamp {
  u32 strand = 0, time = 0;
};

/// What each warp of a block knows to have happened.
///
/// Between warps, a warp acts as one: what any lane releases or acquires, all do. Tuned kernels count on that when one
/// lane frees a buffer for its warp. Within a warp, lanes know of each other's accesses only once they have met.
class BlockOrder {
 public:
  /// Each warp of the cluster has these strands.
  enum Strand : u8 { Thread, Copies, BulkReads, BulkWrites, Products, strands };

  void start(u32 warps, u32 rank, u32 blocks);

  /// Its number in the cluster.
  u32 member(unsigned warp) const { return first_ + warp; }
  /// The strand of the block's `slot`th mbarrier.
  u32 mbarrier_strand(u32 slot) const { return strands * members_ + slot * blocks_ + rank_; }
  /// For an access that the warp makes now.
  Stamp stamp(unsigned warp, Strand strand) const;
  const Clock& clock(unsigned warp) const { return warps_[warp].has_own ? warps_[warp].own : common_; }
  /// What all have known since the last barrier for all.
  const Clock& common() const { return common_; }
  /// Whether all of the warp's lanes know it.
  bool knows(unsigned warp, Stamp stamp) const {
    const Warp& one = warps_[warp];
    return stamp.time <= clock(warp).known[stamp.strand] ||
           (stamp.strand == member(warp) && stamp.time <= one.met_at) ||
           (stamp.strand == strand_of(warp, Copies) && stamp.time <= one.copies_met);
  }
  /// Whether it is the warp's own, and has ended at least for the lanes that made it.
  bool lanes_know(unsigned warp, Stamp stamp) const {
    return stamp.strand == member(warp) ||
           (stamp.strand == strand_of(warp, Copies) && stamp.time <= warps_[warp].copies_done);
  }
  /// For such a stamp: the lanes whose accesses `lane` knows of.
  LaneMask known_lanes(unsigned warp, unsigned lane, Stamp stamp) const;
  /// It changes each time that all lanes meet after an access.
  u32 meetings(unsigned warp) const { return warps_[warp].meetings; }

  void note_access(unsigned warp) { warps_[warp].has_accessed = true; }
  void meet(unsigned warp) {
    if (warps_[warp].has_accessed) meet_all(warps_[warp]);
  }
  void meet(unsigned warp, LaneMask lanes);

  /// Adds all that the warp knows and has done to `into`.
  void release(unsigned warp, Clock& into);
  /// The same, as far as a fence has followed it.
  void release_fenced(unsigned warp, Clock& into) const;
  void acquire(unsigned warp, const Clock& from) { own_clock(warp).join(from); }
  Clock& own_clock(unsigned warp);
  void fence(unsigned warp, Reach reach, bool of_proxy);
  /// How many fences of the device's scope the warp has passed.
  u32 far_fences(unsigned warp) const { return warps_[warp].far_fences; }

  void arrive(unsigned warp, u32 barrier);
  /// `is_everyone` if all warps have waited there or exited.
  void complete(u32 barrier, u32 waiting, bool is_everyone);

  void commit(unsigned warp, isa::Group group);
  void wait(unsigned warp, isa::Group group, u32 pending, bool only_reads);
  /// The warp's `cp.async`s so far, for an mbarrier that is to wait for them.
  Stamp close_copies(unsigned warp);

 private:
  /// Of one isa::Group. They have the times of their strand.
  struct Batches {
    u32 open = 1;
    std::vector<u32> committed;  ///< Those that no wait has covered yet.
  };
  using LaneTimes = std::array<u32, warp_size>;

  struct Warp {
    u32 now = 1, met_at = 0;
    u32 copies_done = 0, copies_met = 0;
    u32 meetings = 0, far_fences = 0;
    bool has_accessed = false;     ///< Since all its lanes met.
    bool has_own = false;          ///< If not, it knows only what is common.
    std::vector<LaneTimes> lanes;  ///< What each knows of each other; empty until only some have met.
    std::array<Batches, 3> batches;
    Clock own;
  };

  /// A warpgroup's products end together, so they are on the strand of its first warp.
  u32 strand_of(unsigned warp, Strand strand) const {
    return strand * members_ + member(strand == Products ? warp / 4 * 4 : warp);
  }
  static void meet_all(Warp& warp);
  /// Adds the warp's own time, which then moves on.
  void add_own_time(unsigned warp, Times& into);

  u32 rank_ = 0, blocks_ = 1, first_ = 0, members_ = 0, count_ = 0;
  std::vector<Warp> warps_;
  Clock common_, gathered_;
  std::vector<Clock> arrivals_;  ///< By barrier, of those that did not wait.
};

}  // namespace warpsight::check
