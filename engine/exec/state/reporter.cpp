#include "engine/exec/state/reporter.h"

#include "engine/exec/state/launch.h"
#include "support/check.h"

namespace warpsight::exec {
namespace {

bool is_alike(const WarpAccess& access, const Reporter::Touch& touch) {
  return access.space == touch.space && access.verb == touch.verb && access.owner_rank == touch.owner_rank;
}

}  // namespace

void run_observed(const Op& op, Context& context, LaneMask lanes) {
  const Code& code = *context.code;
  context.reporter->run(code.observed_handlers[static_cast<std::size_t>(&op - code.ops.data())], op, context, lanes);
}

void Reporter::run(Handler handler, const Op& op, Context& context, LaneMask lanes) {
  accesses_.clear();
  first_open_.fill(0);
  syncs_.clear();
  in_handler_ = true;
  try {
    handler(op, context, lanes);
  } catch (const WarpFaulted&) {
    in_handler_ = false;
    throw;
  }
  in_handler_ = false;

  if (!accesses_.empty()) {
    const EventSite site = site_of(*context.warp, op.instruction);
    const isa::Opcode opcode = site.mnemonic->opcode();
    const bool asynchronous = opcode == isa::Opcode::Wgmma || site.mnemonic->has(isa::Modifier::Async);
    for (WarpAccess& access : accesses_) {
      access.site = site;
      access.asynchronous = asynchronous;
      if (opcode == isa::Opcode::St) access.verb = Verb::Store;  // We carry out `st.async` as an exchange.
      if (access.lanes != 0) observer_.access(access);
    }
  }
  for (const SyncEvent& event : syncs_) observer_.sync(event);
}

WarpAccess& Reporter::add(const Touch& touch) {
  return accesses_.emplace_back(
      WarpAccess{.space = touch.space, .verb = touch.verb, .owner_rank = touch.owner_rank, .bytes = touch.bytes});
}

void Reporter::note_lane(const Touch& touch, unsigned lane, Address address, bool may_join) {
  u32& at = first_open_[lane];
  if (may_join && at != 0) {
    WarpAccess& last = accesses_[at - 1];
    if (last.lanes == lane_bit(lane) && is_alike(last, touch) && last.addresses[lane] + last.bytes == address) {
      last.bytes += touch.bytes;
      return;
    }
  }
  // Pieces stay apart from other lanes', since they may yet grow.
  if (may_join) at = static_cast<u32>(accesses_.size());
  while (at < accesses_.size() && !(is_alike(accesses_[at], touch) && accesses_[at].bytes == touch.bytes)) ++at;
  WarpAccess& access = at < accesses_.size() ? accesses_[at] : add(touch);
  access.lanes |= lane_bit(lane);
  access.addresses[lane] = address;
  ++at;
}

void Reporter::note_warp(const Touch& touch, LaneMask lanes, Address base, const Row& offsets) {
  WarpAccess& access = add(touch);
  access.lanes = lanes;
  for (const unsigned lane : EachBit{lanes}) access.addresses[lane] = base + offsets.lane[lane];
}

void Reporter::forget(LaneMask lanes) {
  for (WarpAccess& access : accesses_) access.lanes &= ~lanes;
}

void Reporter::note_sync(const Warp& warp, u32 instruction, SyncEvent event) {
  event.site = site_of(warp, instruction);
  pass_or_hold(event);
}

void Reporter::note_sync(const Block& block, SyncEvent event) {
  WARPSIGHT_CHECK(block.launch != nullptr);
  event.site = site_of(block);
  pass_or_hold(event);
}

void Reporter::note_meeting(const Op& op, LaneMask lanes, const u32* member_masks, LaneMask present) {
  while (lanes != 0) {
    const LaneMask named = member_masks[first_lane(lanes)];
    LaneMask alike = 0;
    for (const unsigned lane : EachBit{lanes}) alike |= member_masks[lane] == named ? lane_bit(lane) : 0;
    note_sync(*context_.warp, op.instruction,
              {.kind = SyncEvent::Kind::WarpMeeting, .lanes = alike, .named = named, .present = named & present});
    lanes &= ~alike;
  }
}

void Reporter::pass_or_hold(const SyncEvent& event) { in_handler_ ? syncs_.push_back(event) : observer_.sync(event); }

EventSite Reporter::site_of(const Block& block) const {
  return {.launch = block.launch, .block = block.index, .rank = block.rank, .sm = block.sm, .cycle = context_.now};
}

EventSite Reporter::site_of(const Warp& warp, u32 instruction) const {
  EventSite site = site_of(*warp.block);
  // Of the operations that were fused into an instruction, only the last may access memory or synchronize.
  site.mnemonic = &warp.block->launch->kernel().program().instructions[instruction].operations.back().mnemonic;
  site.warp = warp.index;
  site.instruction = instruction;
  return site;
}

}  // namespace warpsight::exec
