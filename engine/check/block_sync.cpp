// A block's synchronization.

#include <fmt/core.h>

#include "engine/base/bits.h"
#include "engine/check/block_check.h"

namespace warpsight::check {

void BlockCheck::sync(const SyncEvent& event) {
  using Kind = SyncEvent::Kind;
  const unsigned warp = event.site.warp;
  const Use& use = facts_->uses[event.site.instruction];
  if (event.site.has_met) order_.meet(warp);
  switch (event.kind) {
    case Kind::PartialMeeting:
      order_.meet(warp, event.present);
      if (const LaneMask unnamed = event.lanes & ~event.named; unnamed != 0) {
        exec::Report* report = add_report("async", "mask", event.site.instruction);
        if (report == nullptr) return;
        report->title = "a lane takes part in a collective whose mask does not name it";
        report->remedy = "name each lane that runs it in the mask, or let only the named lanes run it";
        report->culprits = {
            culprit(fmt::format("{} with the mask {:#010x}",
                                facts_->last_operation(event.site.instruction).mnemonic.opcode_text(), event.named),
                    doer(event.site, unnamed))};
      }
      return;
    case Kind::BarrierArrive: return order_.arrive(warp, event.barrier);
    case Kind::BarrierComplete: return complete_barrier(event);
    case Kind::ClusterArrive:
    case Kind::ClusterLeave:
    case Kind::ClusterExit: return pass_cluster_barrier(event);
    case Kind::Fence: return order_.fence(warp, use.reach, use.fences_proxy);
    case Kind::Prerequisites: order_.own_clock(warp).follows_prerequisites = true; return;
    case Kind::Commit: return order_.commit(warp, event.group);
    case Kind::Wait: return order_.wait(warp, event.group, event.count, use.awaits_only_reads);
    case Kind::Malloc:
      if (device_.options.uninitialised) device_.undefined.set({event.address, event.address + event.bytes}, true);
      if (device_.options.keeps_global_history()) device_.history.forget({event.address, event.address + event.bytes});
      return;
    default: return use_mbarrier(event);
  }
}

/// An atomic store leaves at its address what a fence before it has covered, and an atomic load takes what is there.
/// Within a cluster the load needs no fence of its own, since shared memory has no cache that could be stale.
void BlockCheck::pass_flags(const WarpAccess& access, const Use& use) {
  const unsigned warp = access.site.warp;
  const bool is_near = is_shared(access.space), by_address = is_near || device_.options.keeps_global_history();
  const bool releases = access.verb != Verb::Load && !order_.clock(warp).fenced.empty();
  const bool is_far = !is_near && by_address && use.reach == Reach::Device && device_.has_release;
  BlockCheck* const owner = is_near ? block_of(access.owner_rank) : this;
  if (owner == nullptr || access.space == Space::Local) return;
  auto& flags = !is_near && by_address && cluster_ ? cluster_->flags : owner->flags_;
  if (!releases && !(use.observes && (is_far || !flags.empty()))) return;
  Address last = everywhere.end - 1;
  for (const unsigned lane : EachBit{access.lanes}) {
    const Address address = by_address ? access.address(lane) / 4 * 4 : everywhere.end;
    if (std::exchange(last, address) == address) continue;
    if (const auto found = flags.find(address); use.observes && found != flags.end())
      order_.acquire(warp, found->second);
    if (releases) order_.release_fenced(warp, flags[address]);
    if (is_far) pass_far_flag(access, use, address);
  }
}

void BlockCheck::pass_far_flag(const WarpAccess& access, const Use& use, Address address) {
  const unsigned warp = access.site.warp;
  if (use.observes) look_at_flag(warp, address, use.acquires);
  if (use.observes && access.verb == Verb::Atomic && block_->is_in_window())
    device_.late_looks.push_back({this, generation_, warp, address, use.acquires, order_.far_fences(warp)});
  const Clock& clock = order_.clock(warp);
  if (access.verb == Verb::Load || clock.flushed.empty()) return;
  Knowledge& flag = device_.history.flag(address);
  flag.join(clock.acquired);
  flag.join({cluster_number_, clock.flushed});
}

void BlockCheck::look_at_flag(unsigned warp, Address address, bool acquires) {
  const Knowledge* released = device_.history.find_flag(address);
  if (released == nullptr) return;
  Clock& clock = order_.own_clock(warp);
  clock.seen.join(*released);
  if (acquires) clock.acquired.join(*released);
}

void BlockCheck::look_again(const LateLook& look) {
  if (look.generation == generation_)
    look_at_flag(look.warp, look.address, look.acquires || order_.far_fences(look.warp) != look.far_fences);
}

void BlockCheck::complete_barrier(const SyncEvent& event) {
  const bool is_everyone = event.warps != 0 && (event.count == 0 || count_bits(event.warps) == warps_);
  order_.complete(event.barrier, event.warps, is_everyone);
  if (!is_everyone || blocks_ > 1) return;
  if (keeps_shared_history_ && !shared_.empty()) shared_.retire(order_.common().known);
  const u32 at = block_->waits_at(first_lane(event.warps));
  bool is_quiet = facts_->uses[at].is_quiet_after;
  for (const unsigned warp : EachBit{is_quiet ? event.warps : 0}) is_quiet &= block_->waits_at(warp) == at;
  choose_attention(is_quiet);
}

void BlockCheck::choose_attention(bool is_quiet) {
  is_quiet &= blocks_ == 1 && (!keeps_shared_history_ || shared_.empty()) && values_.is_shared_defined();
  block_->leave_unwatched((is_quiet ? attention_->quiet : attention_->usual).data());
}

void BlockCheck::pass_cluster_barrier(const SyncEvent& event) {
  using Kind = SyncEvent::Kind;
  if (!cluster_) return;
  const unsigned warp = event.site.warp;
  const std::lock_guard lock{cluster_->mutex};
  Clock& phase = cluster_->phases[(event.count + (event.kind == Kind::ClusterExit ? 1 : 0)) % cluster_->phases.size()];
  if (event.kind != Kind::ClusterLeave) {
    cluster_arrivals_[warp] = event.count;
    // Tuned kernels count on more from a relaxed arrival than PTX promises, and cards give it.
    const bool is_relaxed = event.kind == Kind::ClusterArrive && facts_->uses[event.site.instruction].is_relaxed &&
                            device_.options.thorough;
    return is_relaxed ? order_.release_fenced(warp, phase) : order_.release(warp, phase);
  }
  order_.acquire(warp, phase);
  cluster_leaves_[warp] = event.count;
  bool have_all_left = keeps_shared_history_;
  for (const unsigned other : EachBit{block_->running_warps()}) have_all_left &= cluster_leaves_[other] >= event.count;
  if (have_all_left) shared_.retire(phase.known);
}

void BlockCheck::use_mbarrier(const SyncEvent& event) {
  using Kind = SyncEvent::Kind;
  const unsigned warp = event.site.warp;
  // It changes the other block's state in the midst of a window, which is safe only on one thread.
  if (event.owner_rank != rank_ && event.kind == Kind::MbarrierArrive && device_.options.spans_blocks() &&
      !trusts_other_blocks_)
    note_remote_arrival(event);
  if (event.owner_rank != rank_ && block_->is_in_window()) {
    const std::lock_guard lock{cluster_->mutex};
    if (event.kind == Kind::MbarrierArrive) order_.release(warp, cluster_->arrivals[{event.owner_rank, event.barrier}]);
    return;
  }
  BlockCheck* const owner = block_of(event.owner_rank);
  if (owner == nullptr) return;
  Mbarrier& mbarrier = owner->mbarriers_.at(event.barrier, owner->order_);
  if (owner == this && among(event.kind, {Kind::MbarrierArrive, Kind::MbarrierAttach, Kind::MbarrierPass}))
    require_initialised(event, mbarrier);
  switch (event.kind) {
    case Kind::MbarrierInit:
      mbarrier.initialised = order_.stamp(warp, BlockOrder::Thread);
      mbarrier.initialiser = doer(event.site, event.lanes);
      mbarrier.bytes_under_way = 0;
      return;
    case Kind::MbarrierArrive: return order_.release(warp, mbarrier.arrived);
    case Kind::MbarrierAttach:
      mbarrier.bytes_under_way += static_cast<std::int64_t>(event.bytes);
      mbarrier.last_copier = doer(event.site, event.lanes);
      if (event.count != 0) {
        const Stamp copies = order_.close_copies(warp);
        mbarrier.arrived.known.raise(copies.strand, copies.time);
      } else {
        order_.release(warp, mbarrier.arrived);  // What its thread did before, the copy does after.
      }
      return;
    case Kind::MbarrierSignal: mbarrier.bytes_under_way -= static_cast<std::int64_t>(event.bytes); return;
    case Kind::MbarrierReceive: return mbarrier.arrived.join(cluster_->arrivals[{rank_, event.barrier}]);
    case Kind::MbarrierComplete: return end_phase(mbarrier);
    default:
      if (order_.clock(warp).known[mbarrier.strand] < mbarrier.phases) order_.acquire(warp, mbarrier.released);
  }
}

void BlockCheck::require_initialised(const SyncEvent& event, const Mbarrier& mbarrier) {
  const unsigned warp = event.site.warp;
  const bool exists = mbarrier.initialised.time != 0;
  if (trusts_other_blocks_ || event.barrier >= launch_->shape().shared_bytes ||
      (exists && (order_.knows(warp, mbarrier.initialised) || order_.lanes_know(warp, mbarrier.initialised))))
    return;
  exec::Report* report = add_report("races", "mbarrier", event.site.instruction);
  if (report == nullptr) return;
  const Spot spot = shared_spot(event.barrier);
  report->title = fmt::format("the mbarrier {} is used when it may not have been initialised", spot.text);
  report->buffer = spot.buffer;
  report->remedy = "put __syncthreads() between mbarrier.init and its first use by another warp";
  report->culprits = {culprit("use of the mbarrier " + spot.text, doer(event.site, event.lanes))};
  if (exists) report->culprits.push_back(culprit("mbarrier.init", mbarrier.initialiser));
}

void BlockCheck::end_phase(Mbarrier& mbarrier) {
  mbarrier.end_phase();
  exec::Report* report =
      mbarrier.bytes_under_way > 0 ? add_report("async", "phase", mbarrier.last_copier.instruction) : nullptr;
  if (report == nullptr) return;
  const Spot spot = shared_spot(mbarrier.offset);
  report->title = fmt::format("a phase of the mbarrier {} ends while {} bytes of its copies are under way", spot.text,
                              mbarrier.bytes_under_way);
  report->buffer = spot.buffer;
  report->remedy = "give expect_tx the bytes of all the phase's copies";
  report->culprits = {culprit("copy that signals " + spot.text, mbarrier.last_copier)};
}

}  // namespace warpsight::check
