#include "engine/exec/state/reporter.h"

#include <algorithm>

#include "engine/exec/state/block.h"
#include "engine/exec/state/device_state.h"

namespace warpsight::exec {
namespace {

EventSite take_site(Warp& warp, u32 instruction) {
  return {instruction, warp.index, std::exchange(warp.has_met, false)};
}

}  // namespace

void Reporter::note_lane(const Touch& touch, unsigned lane, Address address, bool may_join) {
  if (gathered_.empty()) {
    warp_ = context_.warp;
    had_met_ = std::exchange(warp_->has_met, false);
    context_.has_gathered = true;
  }
  u32& at = first_open_[lane];
  if (may_join && at != 0) {
    Gathered& last = gathered_[at - 1];
    if (last.lanes == lane_bit(lane) &&
        last.touch == Touch{touch.space, touch.verb, last.touch.bytes, touch.owner_rank} &&
        last.addresses[lane] + last.touch.bytes == address) {
      last.touch.bytes += touch.bytes;
      return;
    }
  }
  // Pieces stay apart from other lanes', since they may yet grow.
  if (may_join) at = static_cast<u32>(gathered_.size());
  while (at < gathered_.size() && gathered_[at].touch != touch) ++at;
  Gathered& gathered = at < gathered_.size() ? gathered_[at] : gathered_.emplace_back(Gathered{touch});
  gathered.lanes |= lane_bit(lane);
  gathered.addresses[lane] = address;
  ++at;
}

void Reporter::note_value(unsigned lane, std::span<const std::byte> data, const std::byte* present) {
  if (has_lane(changing_, lane)) return;
  if (present == nullptr || std::memcmp(present, data.data(), data.size()) != 0) changing_ |= lane_bit(lane);
  values_[lane] = {};
  std::memcpy(values_[lane].data(), data.data(), std::min(data.size(), values_[lane].size()));
}

void Reporter::forget(const Op& op, LaneMask lanes) {
  enter(op);
  for (Gathered& gathered : gathered_) gathered.lanes &= ~lanes;
}

void Reporter::discard() {
  gathered_.clear();
  first_open_.fill(0);
  changing_ = 0;
  context_.has_gathered = false;
}

void Reporter::pass_on(Signalled mbarrier) {
  for (const bool loads : {true, false}) {
    for (const Gathered& gathered : gathered_) {
      if (gathered.lanes != 0 && (gathered.touch.verb == Verb::Load) == loads)
        pass_on(gathered, gathered.lanes, mbarrier);
    }
  }
  warp_->has_met |= had_met_;  // If all was forgotten.
  discard();
}

void Reporter::pass_on(const Gathered& gathered, LaneMask lanes, Signalled mbarrier) {
  Address lowest = ~Address{0}, highest = 0;
  for (const unsigned lane : EachBit{lanes}) {
    lowest = std::min(lowest, gathered.addresses[lane]);
    highest = std::max(highest, gathered.addresses[lane]);
  }
  if (highest - lowest > INT32_MAX) {
    for (const unsigned lane : EachBit{lanes}) pass_on(gathered, lane_bit(lane), mbarrier);
    return;
  }
  std::array<u32, warp_size> offsets{};
  for (const unsigned lane : EachBit{lanes}) offsets[lane] = static_cast<u32>(gathered.addresses[lane] - lowest);
  const Touch& touch = gathered.touch;
  warp_->block->observer->access(
      {.site = {op_->instruction, warp_->index, std::exchange(had_met_, false)},
       .space = touch.space,
       .verb = touch.verb,
       .pattern = lowest == highest ? WarpAccess::Pattern::Uniform : WarpAccess::Pattern::Scattered,
       .owner_rank = static_cast<u8>(touch.owner_rank),
       .lanes = lanes,
       .bytes = touch.bytes,
       .mbarrier = mbarrier,
       .begin = lowest,
       .end = highest + touch.bytes,
       .offsets = offsets.data(),
       .values = this});
}

void Reporter::note_access(const Op& op, WarpAccess& access) {
  flush();
  access.site = take_site(*context_.warp, op.instruction);
  access.owner_rank = static_cast<u8>(context_.block->rank);
  context_.block->observer->access(access);
}

void Reporter::note_sync(Warp& warp, u32 instruction, SyncEvent event) {
  flush();
  event.site = take_site(warp, instruction);
  warp.block->observer->sync(event);
}

void Reporter::note_sync(const Block& block, const SyncEvent& event) {
  flush();
  block.observer->sync(event);
}

void Reporter::note_meeting(const Op& op, LaneMask lanes, const u32* member_masks, LaneMask present) {
  while (lanes != 0) {
    const LaneMask named = member_masks[first_lane(lanes)];
    LaneMask alike = 0;
    for (const unsigned lane : EachBit{lanes}) alike |= member_masks[lane] == named ? lane_bit(lane) : 0;
    if ((named & present) == context_.warp->live) {
      context_.warp->has_met = true;
    } else {
      note_sync(*context_.warp, op.instruction,
                {.kind = SyncEvent::Kind::PartialMeeting, .lanes = alike, .named = named, .present = named & present});
    }
    lanes &= ~alike;
  }
}

void Reporter::note_shuffle(const Op& op, Shuffle shuffle) {
  flush();
  shuffle.site = take_site(*context_.warp, op.instruction);
  context_.block->observer->shuffle(shuffle);
}

bool Reporter::will_hold(Address address, std::span<const std::byte> data) const {
  const DeviceState& device = context_.device;
  if (!device.options.observer->spans_blocks()) return false;
  bool is_pending = false;
  for (std::size_t sm = 0; !context_.direct && sm < device.contexts.size(); ++sm) {
    const Context* other = device.contexts[sm].get();
    if (other == nullptr || !other->log.may_touch(address, address + data.size())) continue;
    // Laid over the opposite of `data`, a pending store of it shows. Laid over `data`, one of anything else does.
    std::vector<std::byte> same{data.begin(), data.end()}, opposite = same;
    for (std::byte& byte : opposite) byte = ~byte;
    if (!other->log.overlay(address, same) || !std::ranges::equal(same, data)) return false;
    is_pending |= other->log.overlay(address, opposite) && std::ranges::equal(opposite, data);
  }
  return is_pending || std::memcmp(context_.host(address), data.data(), data.size()) == 0;
}

}  // namespace warpsight::exec
