#include "engine/check/order/block_order.h"

#include <span>
#include <utility>

namespace warpsight::check {
namespace {

isa::Group group_of(BlockOrder::Strand strand) {
  return strand == BlockOrder::Copies     ? isa::Group::AsyncCopy
         : strand == BlockOrder::Products ? isa::Group::AsyncMath
                                          : isa::Group::BulkCopy;
}

}  // namespace

void BlockOrder::start(u32 warps, u32 rank, u32 blocks) {
  rank_ = rank;
  blocks_ = blocks;
  count_ = warps;
  first_ = rank * warps;
  members_ = blocks * warps;
  if (warps_.size() < warps) warps_.resize(warps);
  for (Warp& warp : std::span{warps_}.first(warps)) {
    warp.now = 1;
    warp.met_at = warp.copies_done = warp.copies_met = warp.meetings = warp.far_fences = 0;
    warp.has_accessed = warp.has_own = false;
    warp.lanes.clear();
    for (Batches& batches : warp.batches) {
      batches.open = 1;
      batches.committed.clear();
    }
  }
  common_.clear();
  arrivals_.clear();
}

Stamp BlockOrder::stamp(unsigned warp, Strand strand) const {
  const Warp& one = warps_[warp];
  return {strand_of(warp, strand),
          strand == Thread ? one.now : one.batches[static_cast<unsigned>(group_of(strand))].open};
}

LaneMask BlockOrder::known_lanes(unsigned warp, unsigned lane, Stamp stamp) const {
  const Warp& one = warps_[warp];
  LaneMask known = lane_bit(lane);
  if (one.lanes.empty() || stamp.strand != member(warp)) return known;
  for (unsigned other = 0; other < warp_size; ++other)
    known |= stamp.time <= one.lanes[lane][other] ? lane_bit(other) : 0;
  return known;
}

void BlockOrder::meet_all(Warp& warp) {
  warp.met_at = warp.now++;
  warp.copies_met = warp.copies_done;
  ++warp.meetings;
  warp.has_accessed = false;
}

void BlockOrder::meet(unsigned warp, LaneMask lanes) {
  Warp& one = warps_[warp];
  if (!one.has_accessed) return;
  one.lanes.resize(warp_size);
  LaneTimes all{};
  for (const unsigned lane : EachBit{lanes})
    std::ranges::transform(all, one.lanes[lane], all.begin(),
                           [](u32 time, u32 other) { return std::max(time, other); });
  for (const unsigned lane : EachBit{lanes}) all[lane] = one.now;
  for (const unsigned lane : EachBit{lanes}) one.lanes[lane] = all;
  one.copies_met = one.copies_done;  // Which lanes' copies they are is not kept.
  ++one.now;
}

void BlockOrder::add_own_time(unsigned warp, Times& into) {
  Warp& one = warps_[warp];
  into.raise(member(warp), one.now++);
  into.raise(strand_of(warp, Copies), one.copies_done);
}

void BlockOrder::release(unsigned warp, Clock& into) {
  into.join(clock(warp));
  add_own_time(warp, into.known);
}

void BlockOrder::release_fenced(unsigned warp, Clock& into) const {
  into.known.join(clock(warp).fenced);
  into.join_all_but_known(clock(warp));
}

Clock& BlockOrder::own_clock(unsigned warp) {
  Warp& one = warps_[warp];
  if (!std::exchange(one.has_own, true)) one.own = common_;
  return one.own;
}

void BlockOrder::fence(unsigned warp, Reach reach, bool of_proxy) {
  Clock& own = own_clock(warp);
  own.fenced.join(own.known);
  add_own_time(warp, own.fenced);
  if (of_proxy) own.proxied.join(own.fenced);
  if (reach != Reach::Device) return;
  own.flushed.join(own.fenced);
  own.acquired.join(own.seen);
  ++warps_[warp].far_fences;
}

void BlockOrder::arrive(unsigned warp, u32 barrier) {
  if (barrier >= arrivals_.size()) arrivals_.resize(barrier + 1);
  release(warp, arrivals_[barrier]);
}

void BlockOrder::complete(u32 barrier, u32 waiting, bool is_everyone) {
  Clock& all = is_everyone ? common_ : gathered_;
  if (!is_everyone) gathered_.clear();
  if (barrier < arrivals_.size()) {
    all.join(arrivals_[barrier]);
    arrivals_[barrier].clear();
  }
  if (!is_everyone) {
    for (const unsigned warp : EachBit{waiting}) release(warp, all);
    for (const unsigned warp : EachBit{waiting}) acquire(warp, all);
    return;
  }
  // Also of those that have exited, for which a barrier waits no longer.
  for (unsigned warp = count_; warp-- > 0;) {
    if (std::exchange(warps_[warp].has_own, false)) all.join(warps_[warp].own);
    add_own_time(warp, all.known);
    warps_[warp].has_accessed = false;
  }
}

void BlockOrder::commit(unsigned warp, isa::Group group) {
  constexpr std::size_t most_batches = 256;
  Batches& batches = warps_[warp].batches[static_cast<unsigned>(group)];
  // No wait lets so many stay pending, and the next one that covers any covers these too.
  if (batches.committed.size() == most_batches)
    batches.committed.erase(batches.committed.begin(), batches.committed.begin() + most_batches / 2);
  batches.committed.push_back(batches.open++);
}

void BlockOrder::wait(unsigned warp, isa::Group group, u32 pending, bool only_reads) {
  Warp& one = warps_[warp];
  std::vector<u32>& committed = one.batches[static_cast<unsigned>(group)].committed;
  if (committed.size() <= pending) return;
  const u32 done = committed[committed.size() - pending - 1];
  if (!only_reads) committed.erase(committed.begin(), committed.end() - pending);
  if (group == isa::Group::AsyncCopy) {
    one.copies_done = done;
    one.has_accessed = true;
    return;
  }
  Times& known = own_clock(warp).known;
  known.raise(strand_of(warp, group == isa::Group::AsyncMath ? Products : BulkReads), done);
  if (group == isa::Group::BulkCopy && !only_reads) known.raise(strand_of(warp, BulkWrites), done);
}

Stamp BlockOrder::close_copies(unsigned warp) {
  return {strand_of(warp, Copies), warps_[warp].batches[static_cast<unsigned>(isa::Group::AsyncCopy)].open++};
}

}  // namespace warpsight::check
