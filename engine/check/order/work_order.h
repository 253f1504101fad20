#pragma once

#include <map>
#include <span>

#include "engine/check/order/block_order.h"

namespace warpsight::check {

/// The place of a launch, a copy or a mark among the others. Its strands are chains of work, such as a stream's.
struct Work {
  Stamp stamp;
  Times before;             ///< What has ended by its end, itself too.
  Times at_start;           ///< The same without those that it may overlap.
  bool has_rivals = false;  ///< Some work that has been queued comes neither before nor after it.

  bool follows(Stamp earlier) const { return earlier.time <= at_start[earlier.strand]; }
};

/// Which of the host's operations streams, events, graphs and the host's own waits put in order. How they happened to
/// be timed plays no part. Operations are numbered as they are queued.
class WorkOrder {
 public:
  /// Some operations, and all up to `through`.
  struct Chosen {
    std::span<const u64> operations;
    u64 through = 0;
  };

  void add(u64 id, std::span<const u64> after, std::span<const u64> overlaps);
  /// The host has begun to wait, and queues nothing until they have ended.
  void host_awaits(const Chosen& chosen) { awaited_.join(times_of(chosen)); }
  /// The host knows that they have ended, so all that it queues from now on follows them.
  void host_learns(const Chosen& chosen);

  /// Null once the host knows of its end.
  const Work* find(u64 id) const;
  /// Whether all other work, even what is not yet queued, comes before or after it.
  bool is_alone(const Work& work) const;
  /// Whether the host knows of its end, and all work of which it does not know follows it.
  bool all_follow(Stamp stamp) const;
  bool host_knows_all() const { return open_.empty(); }

 private:
  bool host_knows(Stamp stamp) const { return stamp.time <= host_[stamp.strand]; }
  Times times_of(const Chosen& chosen) const;

  std::map<u64, Work> open_;
  std::vector<u32> chain_ends_;
  Times host_, awaited_;
};

}  // namespace warpsight::check
