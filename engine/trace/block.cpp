#include "engine/trace/block.h"

#include <algorithm>
#include <utility>

#include "engine/base/bits.h"

namespace warpsight::trace {

using isa::WarpMask;

ReplayedBlock::ReplayedBlock(const Spool& steps, std::span<const Extent> warps,
                             const std::vector<std::uint32_t>& index_of, const Place& placed)
    : place(placed), index_of_(index_of) {
  warps_.reserve(warps.size());
  for (const Extent& extent : warps) {
    warps_.push_back({{steps, extent}});
    if (advance(warps_.back())) live_ |= WarpMask{1} << (warps_.size() - 1);
  }
}

bool ReplayedBlock::advance(Warp& warp) {
  if (warp.reader.at_end()) return false;
  warp.head = get_head(warp.reader, warp.head);
  return true;
}

isa::Position ReplayedBlock::position(unsigned number) {
  constexpr std::uint32_t past_any_program = 0xffffffff;
  if ((live_ >> number & 1) == 0) return {past_any_program};
  return {index_of_[warps_[number].head.entry], warps_[number].head.lanes};
}

void ReplayedBlock::issue(unsigned number, Cycle /*now*/, isa::Step& step) {
  Warp& warp = warps_[number];
  const WarpMask self = WarpMask{1} << number;
  const StepPayload payload = warp.head.payload;
  switch (payload) {
    case StepPayload::None: break;
    case StepPayload::Access: get_access(warp.reader, step.access); break;
    case StepPayload::Bulk: start_copy(warp.reader, step); break;
    case StepPayload::Barrier:
    case StepPayload::Arrival: arrive(number, payload == StepPayload::Barrier); break;
    case StepPayload::Mbarrier: use_mbarriers(number, step); break;
    case StepPayload::ClusterArrival: ++warp.cluster_arrivals; break;
    case StepPayload::ClusterWait: at_cluster_ |= self; break;
  }
  const bool exits = !advance(warp);
  if (exits) {
    for (WarpMask* warps : {&live_, &at_unnamed_, &at_named_, &at_mbarriers_, &at_cluster_}) *warps &= ~self;
  }
  if (exits || payload == StepPayload::Barrier || payload == StepPayload::Arrival) step.woken |= release_barriers();
  step.woken &= ~self;
  step.next = position(number);
  step.outcome = exits ? isa::Outcome::Exits : (waiting() & self) != 0 ? isa::Outcome::Waits : isa::Outcome::Continues;
}

void ReplayedBlock::start_copy(SpoolReader& reader, isa::Step& step) {
  using Route = isa::BulkCopy::Route;
  get_copy(reader, copy_);
  step.bulk = {.ranges = copy_.ranges, .route = copy_.route, .receivers = copy_.receivers, .bytes = copy_.bytes};
  if (copy_.route != Route::Load && copy_.route != Route::BetweenBlocks) return;
  std::vector<MbarrierUse> signals;
  for_each_bit(copy_.receivers != 0 ? copy_.receivers : 1U << place.rank, [&](unsigned rank) {
    signals.push_back({.rank = rank, .offset = copy_.mbarrier, .bytes = -std::int64_t{copy_.bytes}});
  });
  step.completion = when_done(std::move(signals));
}

std::uint32_t ReplayedBlock::when_done(std::vector<MbarrierUse> uses) {
  ++transfers_under_way_;
  const std::uint32_t completion = transfers_.take();
  transfers_[completion] = std::move(uses);
  return completion;
}

WarpMask ReplayedBlock::complete(std::uint32_t completion, Cycle /*now*/) {
  WarpMask woken = 0;
  for (const MbarrierUse& use : transfers_[completion]) woken |= update(use);
  transfers_.remove(completion);
  --transfers_under_way_;
  return woken;
}

void ReplayedBlock::use_mbarriers(unsigned number, isa::Step& step) {
  using Use = MbarrierUse::Kind;
  get_access(warps_[number].reader, step.access);
  get_mbarrier_uses(warps_[number].reader, uses_);
  if (!uses_.empty() && uses_.front().kind == Use::UpdateAfterCopies) {
    for (const MbarrierUse& use : uses_) update({.offset = use.offset, .bytes = -use.bytes});
    step.access.lanes = 0;
    step.completion = when_done(uses_);
    return;
  }
  for (const MbarrierUse& use : uses_) {
    if (use.kind == Use::Initialize) {
      Mbarrier& barrier = mbarriers_[use.offset];
      barrier = {.count = use.arrivals, .pending = use.arrivals, .waiting = barrier.waiting};
    } else if (use.kind == Use::Update) {
      step.woken |= update(use);
    } else if (const auto found = mbarriers_.find(use.offset);
               found != mbarriers_.end() && found->second.odd == (use.kind == Use::WaitForOdd)) {
      found->second.waiting |= WarpMask{1} << number;
      at_mbarriers_ |= WarpMask{1} << number;
      return;
    }
  }
}

WarpMask ReplayedBlock::update(const MbarrierUse& use) {
  if (use.rank != place.rank && use.rank != MbarrierUse::own_block) {
    sent.push_back(use);
    return 0;
  }
  const auto found = mbarriers_.find(use.offset);
  if (found == mbarriers_.end()) return 0;
  Mbarrier& barrier = found->second;
  barrier.bytes += use.bytes;
  barrier.pending -= use.arrivals;
  if (barrier.pending > 0 || barrier.bytes != 0) return 0;
  barrier.pending += barrier.count;
  barrier.odd = !barrier.odd;
  const WarpMask woken = std::exchange(barrier.waiting, 0) & at_mbarriers_;
  at_mbarriers_ &= ~woken;
  return woken;
}

void ReplayedBlock::arrive(unsigned number, bool waits) {
  const BarrierUse use = get_barrier_use(warps_[number].reader);
  const WarpMask held = waits ? WarpMask{1} << number : 0;
  if (use.name == BarrierUse::unnamed) {
    ++warps_[number].unnamed_arrivals;
    at_unnamed_ |= held;
    return;
  }
  NamedBarrier& barrier = named_[use.name];
  ++barrier.arrived;
  barrier.needed = ceil_div(use.threads, warp_size);
  barrier.waiting |= held;
  at_named_ |= held;
}

/// At a barrier that has no name, a warp waits until every live one has arrived as often as itself.
WarpMask ReplayedBlock::release_barriers() {
  WarpMask released = 0;
  for (NamedBarrier& barrier : named_) {
    if (barrier.arrived == 0 || barrier.arrived < (barrier.needed != 0 ? barrier.needed : count_bits(live_))) continue;
    released |= std::exchange(barrier, {}).waiting & at_named_;
  }
  std::uint64_t fewest = never;
  if (at_unnamed_ != 0)
    for_each_bit(live_, [&](unsigned number) { fewest = std::min(fewest, warps_[number].unnamed_arrivals); });
  for_each_bit(at_unnamed_, [&](unsigned number) {
    if (warps_[number].unnamed_arrivals <= fewest) released |= WarpMask{1} << number;
  });
  at_named_ &= ~released;
  at_unnamed_ &= ~released;
  return released;
}

std::uint64_t ReplayedBlock::cluster_arrivals() const {
  std::uint64_t fewest = never;
  for_each_bit(live_, [&](unsigned number) { fewest = std::min(fewest, warps_[number].cluster_arrivals); });
  return fewest;
}

WarpMask ReplayedBlock::pass_cluster_barriers(std::uint64_t count) {
  WarpMask woken = 0;
  for_each_bit(at_cluster_, [&](unsigned number) {
    if (warps_[number].cluster_arrivals <= count) woken |= WarpMask{1} << number;
  });
  at_cluster_ &= ~woken;
  return woken;
}

WarpMask ReplayedBlock::give_up_mbarriers() {
  for (auto& [offset, barrier] : mbarriers_) barrier.waiting = 0;
  return std::exchange(at_mbarriers_, 0);
}

WarpMask ReplayedBlock::give_up_barriers() {
  named_ = {};
  return std::exchange(at_unnamed_, 0) | std::exchange(at_named_, 0) | std::exchange(at_cluster_, 0);
}

}  // namespace warpsight::trace
