// A block's accesses.

#include "engine/check/block_check.h"

#include <fmt/core.h>

#include "engine/exec/memory/stray.h"
#include "support/demangle.h"

namespace warpsight::check {
namespace {

/// The first lane whose bytes are not all within `limit`.
std::optional<unsigned> lane_outside(const WarpAccess& access, Span limit) {
  for (const unsigned lane : EachBit{access.lanes}) {
    if (!holds(limit, {access.address(lane), access.address(lane) + access.bytes})) return lane;
  }
  return {};
}

bool changes_nothing(const WarpAccess& store) {
  for (const unsigned lane : EachBit{store.lanes}) {
    if (!store.values->is_repeat(lane)) return false;
  }
  return true;
}

void fill_from(exec::Report& report, exec::Stray stray) {
  report.title = std::move(stray.title);
  report.buffer = std::move(stray.buffer);
  report.remedy = std::move(stray.remedy);
}

}  // namespace

bool BlockCheck::start(exec::ObservedBlock& block) {
  const Options& options = device_.options;
  const exec::Launch& launch = block.observed_launch();
  launch_ = static_cast<LaunchCheck*>(block.launch_state());
  facts_ = &launch_->facts();
  attention_ = &launch_->attention(launch);
  const isa::LaunchShape& shape = launch_->shape();
  if (shape.shared_bytes == 0 && !attention_->hears_global && !(facts_->has_collectives && options.async) &&
      !options.uninitialised)
    return false;
  block_ = &block;
  index_ = block.launch_index();
  blocks_ = static_cast<u32>(shape.cluster.volume());
  rank_ = static_cast<u32>(index_ % blocks_);
  warps_ = shape.warps_per_block();
  order_.start(warps_, rank_, blocks_);
  keeps_shared_history_ = options.keeps_shared_history() && shape.shared_bytes != 0;
  if (keeps_shared_history_) {
    shared_.start({shape.shared_bytes, facts_->narrowest_shared_write, options.async && facts_->reads_through_proxy,
                   options.thorough});
  }
  mbarriers_.clear();
  observed_ = {};
  last_observed_ = 0;
  if (!flags_.empty()) flags_.clear();
  trusts_other_blocks_ =
      blocks_ > 1 && !options.thorough && facts_->has_release && std::ranges::any_of(facts_->accesses, [&](u32 at) {
        return facts_->uses[at].observes && facts_->uses[at].may_use_global();
      });
  if (blocks_ > 1 || facts_->has_cluster_barrier) {
    cluster_ = launch_->cluster(index_ / blocks_);
    cluster_->blocks[rank_] = this;
    cluster_number_ = cluster_->number;
    cluster_arrivals_ = cluster_leaves_ = {};
    visits_.clear();
  } else if (options.keeps_global_history()) {
    cluster_number_ = device_.history.add_cluster(*launch_, index_);
  }
  values_.start(block, *launch_, order_);
  choose_attention(facts_->is_quiet_at_start);
  return true;
}

void BlockCheck::end(bool whole) {
  if (whole && keeps_shared_history_) check_end();
  if (cluster_) std::exchange(cluster_, nullptr)->blocks[rank_] = nullptr;
  ++generation_;
}

void BlockCheck::access(const WarpAccess& access) {
  const Use& use = facts_->uses[access.site.instruction];
  const unsigned warp = access.site.warp;
  if (access.site.has_met || use.by_whole_warp) order_.meet(warp);
  if (use.releases) order_.fence(warp, use.reach, false);
  if (is_shared(access.space)) {
    access_shared(access, use);
  } else if (exec::is_physical(access.begin)) {
    access_global(access, use);
  } else if (access.space == Space::Local && device_.options.uninitialised) {
    values_.access(access, use, nullptr);
  }
  if (use.reach != Reach::None && use.engine == Engine::Thread) pass_flags(access, use);
  if (use.observes && observed_[last_observed_].begin != access.begin)
    last_observed_ = (last_observed_ + 1) % observed_.size();
  if (use.observes) observed_[last_observed_] = {access.begin, access.end};
  if (use.by_whole_warp) order_.meet(warp);
}

Present BlockCheck::present_of(const WarpAccess& access, const Use& use) {
  const unsigned warp = access.site.warp;
  const bool loads = access.verb == Verb::Load;
  BlockCheck* const signalled = access.mbarrier ? block_of(loads ? access.mbarrier->rank : access.owner_rank) : nullptr;
  const Stamp stamp = signalled != nullptr
                          ? signalled->mbarriers_.at(access.mbarrier->offset, signalled->order_).stamp()
                          : order_.stamp(warp, use.engine == Engine::Copies     ? BlockOrder::Copies
                                               : use.engine == Engine::Products ? BlockOrder::Products
                                               : use.engine != Engine::Bulk     ? BlockOrder::Thread
                                               : loads                          ? BlockOrder::BulkReads
                                                                                : BlockOrder::BulkWrites);
  order_.note_access(warp);
  return {access,
          {.cluster = cluster_number_,
           .time = stamp.time,
           .instruction = access.site.instruction,
           .strand = static_cast<u16>(stamp.strand),
           .member = static_cast<u16>(order_.member(warp)),
           .verb = access.verb,
           .reach = loads && use.verb != Verb::Load ? Reach::None : use.reach,
           .lane_bytes = lane_bytes_of(access)},
          order_,
          use.engine};
}

void BlockCheck::access_shared(const WarpAccess& access, const Use& use) {
  BlockCheck* const owner = block_of(access.owner_rank);
  // Past the program's part lies the scratch of cooperative groups, which has rules of its own.
  if (owner == nullptr || access.begin >= launch_->shape().shared_bytes ||
      access.end > round_up(launch_->shape().shared_bytes, line_bytes))
    return;
  if (device_.options.bounds && !holds(use.shared_limit, {access.begin, access.end})) check_shared_limit(access, use);
  if (device_.options.uninitialised) values_.access(access, use, &owner->values_);
  if (!keeps_shared_history_ || (use.may_write_back && changes_nothing(access))) return;
  Present present = present_of(access, use);
  if (trusts_other_blocks_) {
    present.first_member = order_.member(0);
    present.end_member = order_.member(warps_);
  }
  owner->shared_.add(present, owner != this, conflicts_);
  if (!conflicts_.empty()) report_conflicts(present);
  if (owner != this && use.engine == Engine::Thread && !trusts_other_blocks_) note_visit(*owner, present);
  if (use.engine != Engine::Products && (use.engine != Engine::Bulk || access.verb != Verb::Load)) return;
  const std::optional<Conflict> store = owner->shared_.find_unfenced(present);
  exec::Report* report =
      store ? add_report("async", "proxy", access.site.instruction, store->earlier.actor.instruction) : nullptr;
  if (report == nullptr) return;
  const Spot spot = shared_spot(store->address);
  report->title = fmt::format("no proxy fence lies between a store to {} and the {} that reads it", spot.buffer,
                              use.engine == Engine::Bulk ? "bulk copy" : "wgmma");
  report->buffer = spot.buffer;
  report->remedy = "put fence.proxy.async after the stores, before the barrier";
  report->culprits = {party(present.actor, store->lane).culprit(spot),
                      party(store->earlier.actor, store->earlier_lane()).culprit(spot)};
}

void BlockCheck::access_global(const WarpAccess& access, const Use& use) {
  const u32 at = access.site.instruction;
  if (device_.options.bounds && !holds(attention_->global_limits[at], {access.begin, access.end}))
    check_global_limit(access, use);
  if (access.space != Space::Global) return;
  if (device_.options.uninitialised) values_.access(access, use, nullptr);
  // A use after free is reported as that.
  if (attention_->in_history[at] == 0 ||
      (!launch_->is_alone() && device_.options.bounds && device_.machine->memory().find_freed(access.begin) != nullptr))
    return;
  const Present present = present_of(access, use);
  device_.history.add(present, *launch_, conflicts_);
  if (!conflicts_.empty()) report_conflicts(present);
  if (!launch_->is_alone()) check_transfers(present);
}

void BlockCheck::check_shared_limit(const WarpAccess& access, const Use& use) {
  const std::optional<unsigned> lane = lane_outside(access, use.shared_limit);
  exec::Report* report = lane ? add_report("bounds", "stray", access.site.instruction) : nullptr;
  if (report == nullptr) return;
  const Address address = access.address(*lane);
  const Span limit{use.shared_limit.begin, std::min(use.shared_limit.end, launch_->shape().shared_bytes)};
  const std::string name = shared_spot(address < limit.begin ? limit.begin : limit.end - 1).buffer;
  exec::Stray stray = exec::stray_from(name, limit, address, access.bytes);
  stray.title = "an overrun of the shared array " + name;
  const std::string where = fmt::format("{}, {}", shared_spot(address).text, stray.where);
  report->culprits = {
      culprit(access_text(use.engine, access.verb, access.bytes, where), doer(access.site, lane_bit(*lane)))};
  fill_from(*report, std::move(stray));
}

void BlockCheck::check_global_limit(const WarpAccess& access, const Use& use) {
  const exec::DeviceMemory& memory = device_.machine->memory();
  const Span limit = attention_->global_limits[access.site.instruction];
  const std::optional<unsigned> lane = lane_outside(access, limit);
  // The executor reports what lands in no buffer.
  if (!lane || !memory.holds(access.address(*lane), access.bytes)) return;
  const Address address = access.address(*lane);
  const exec::Allocation* meant = memory.find(address < limit.begin ? limit.begin : limit.end - 1);
  exec::Report* report = meant != nullptr ? add_report("bounds", "stray", access.site.instruction) : nullptr;
  if (report == nullptr) return;
  exec::Stray stray = exec::stray_from(demangle(meant->name), {meant->address, meant->end()}, address, access.bytes);
  const std::string where = fmt::format("{}, {}", spot_at(device_, nullptr, Space::Global, address).text, stray.where);
  report->culprits = {
      culprit(access_text(use.engine, access.verb, access.bytes, where), doer(access.site, lane_bit(*lane)))};
  fill_from(*report, std::move(stray));
}

void BlockCheck::check_transfers(const Present& present) {
  const WarpAccess& access = present.access;
  for (const auto& transfer : launch_->rival_transfers()) {
    if (order_.clock(present.warp()).follows_prerequisites && launch_->ends_after(transfer->stamp)) continue;
    for (const bool writes : {true, false}) {
      const std::vector<Span>& spans = writes ? transfer->written : transfer->read;
      if (spans.empty() || (!writes && access.verb == Verb::Load) ||
          !overlap({spans.front().begin, spans.back().end}, {access.begin, access.end}))
        continue;
      for (const unsigned lane : EachBit{access.lanes}) {
        const Address address = access.address(lane);
        const auto span = std::ranges::upper_bound(spans, address, {}, &Span::end);
        if (span == spans.end() || span->begin >= address + access.bytes) continue;
        if (exec::Report* report = add_report("streams", "transfer", access.site.instruction)) {
          const Spot spot = spot_at(device_, nullptr, Space::Global, std::max(address, span->begin));
          describe_unordered_work(*report, spot);
          report->culprits = {party(present.actor, lane).culprit(spot), transfer_culprit(*transfer, writes, spot)};
          report->culprits[0].what += fmt::format(" in stream {}", launch_->stream());
        }
        break;
      }
    }
  }
}

void BlockCheck::note_visit(BlockCheck& owner, const Present& present) {
  const unsigned warp = present.warp(), lane = first_lane(present.access.lanes);
  const Address address = present.access.address(lane);
  owner.visits_[present.actor.member] = {present.actor, lane, address, cluster_arrivals_[warp]};
  bool has_started = cluster_leaves_[warp] != 0;
  for (u32 other = 0; !has_started && other < warps_; ++other)
    has_started = order_.knows(warp, {owner.order_.member(other), 1});
  exec::Report* report = has_started || order_.clock(warp).acquired.time(cluster_number_, owner.order_.member(0)) != 0
                             ? nullptr
                             : add_report("races", "start", present.actor.instruction);
  if (report == nullptr) return;
  const Spot spot = shared_spot(address);
  report->title = fmt::format("{} is used in another block, which may not have started", spot.buffer);
  report->buffer = spot.buffer;
  report->remedy = "call cluster.sync() before the first access to another block's shared memory";
  report->culprits = {party(present.actor, lane).culprit(spot)};
}

void BlockCheck::note_remote_arrival(const exec::SyncEvent& event) {
  const unsigned warp = event.site.warp;
  const Stamp stamp = order_.stamp(warp, BlockOrder::Thread);
  order_.note_access(warp);
  const Visit visit{{.time = stamp.time,
                     .instruction = event.site.instruction,
                     .strand = static_cast<u16>(stamp.strand),
                     .member = static_cast<u16>(order_.member(warp)),
                     .verb = Verb::Atomic,
                     .lane_bytes = sizeof(u64)},
                    first_lane(event.lanes),
                    event.barrier,
                    cluster_arrivals_[warp]};
  BlockCheck* const owner = block_of(event.owner_rank);
  if (owner == nullptr) return report_late_visit(visit);
  owner->visits_[visit.actor.member] = visit;
}

void BlockCheck::report_late_visit(const Visit& visit) {
  exec::Report* report = add_report("races", "end", visit.actor.instruction);
  if (report == nullptr) return;
  const Spot spot = shared_spot(visit.address);
  report->title = fmt::format("{} is used in another block, which may have ended", spot.buffer);
  report->buffer = spot.buffer;
  report->remedy = "call cluster.sync() before the blocks end";
  report->culprits = {party(visit.actor, visit.lane).culprit(spot)};
}

void BlockCheck::check_end() {
  for (auto visit = visits_.begin(); cluster_ && visit != visits_.end(); ++visit) {
    const Visit& last = visit->second;
    bool is_over = false;
    for (u32 warp = 0; warp < warps_; ++warp)
      is_over |= cluster_leaves_[warp] > last.cluster_arrivals || order_.knows(warp, last.actor.stamp());
    if (!is_over) report_late_visit(last);
  }
  const std::optional<Conflict> read =
      device_.options.thorough ? shared_.find_unfinished_read(order_, warps_) : std::nullopt;
  exec::Report* report = read ? add_report("async", "end", read->earlier.actor.instruction) : nullptr;
  if (report == nullptr) return;
  const Spot spot = shared_spot(read->address);
  report->title = fmt::format("the block ends while a bulk copy may be reading {}", spot.buffer);
  report->buffer = spot.buffer;
  report->remedy = "before the thread ends, wait by cp.async.bulk.commit_group and cp.async.bulk.wait_group.read 0";
  report->culprits = {party(read->earlier.actor, read->earlier_lane()).culprit(spot)};
}

/// The block that finds itself last at a counter may reset it by a plain store, which follows the atomics that it saw.
bool BlockCheck::is_reset(const Present& present, const Conflict& conflict) const {
  return present.actor.verb == Verb::Store && present.actor.reach == Reach::None &&
         conflict.earlier.actor.reach != Reach::None && std::ranges::any_of(observed_, [&](Span flags) {
           return holds(flags, {conflict.address, conflict.address + 1});
         });
}

void BlockCheck::report_conflicts(const Present& present) {
  const Space space = present.access.space;
  u32 reported = absent;
  for (const Conflict& conflict : conflicts_) {
    const Actor& old = conflict.earlier.actor;
    if (reported == old.instruction || is_reset(present, conflict)) continue;
    reported = old.instruction;
    const GlobalHistory::Cluster theirs =
        is_shared(space) ? GlobalHistory::Cluster{launch_, index_ / blocks_} : device_.history.cluster(old.cluster);
    const Party one = party(present.actor, conflict.lane),
                other{*theirs.launch, theirs.index, old, conflict.earlier_lane()};
    const exec::Report::Key key = conflict_key(device_.options, one, other, space);
    if (!device_.options.has(key.check)) continue;
    // The device runtime hands its buffers from one thread to the next by itself.
    const exec::Allocation* buffer = is_shared(space) ? nullptr : device_.machine->memory().find(conflict.address);
    if (buffer != nullptr && buffer->kind == exec::MemoryKind::Internal &&
        buffer->address != device_.machine->device_heap())
      continue;
    if (exec::Report* report = block_->add_report(key)) {
      const bool was_seen =
          !is_shared(space) && old.time <= order_.clock(present.warp()).seen.time(old.cluster, old.strand);
      describe_conflict(*report, one, other, space, spot_at(device_, &facts_->program(), space, conflict.address),
                        was_seen);
    }
  }
  conflicts_.clear();
}

exec::Report* BlockCheck::add_report(std::string_view check, std::string_view rule, u32 instruction, u32 other) {
  return device_.options.has(check) ? block_->add_report({check, rule, launch_->id(), instruction, other}) : nullptr;
}

void BlockCheck::shuffle(const exec::Shuffle& shuffle) {
  if (shuffle.site.has_met) order_.meet(shuffle.site.warp);
  values_.shuffle(shuffle);
}

}  // namespace warpsight::check
