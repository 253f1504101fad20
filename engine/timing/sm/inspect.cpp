#include <algorithm>

#include "engine/timing/sm/sm.h"
#include "engine/timing/sm/stalls.h"

namespace warpsight::timing {

void Sm::record_detail(Cycle from, Cycle to) {
  detail_from_ = memory_.detail_from = from;
  detail_to_ = memory_.detail_to = to;
  memory_.detail = from < to ? &detail : nullptr;
  const bool always = !observers_.empty() || followers_ != 0;
  watched_from_ = always ? 0 : from;
  watched_to_ = always ? never : to;
}

/// A launch's first block is followed, and whenever a followed one has ended, the next to start on the same SM.
void Sm::follow(ResidentBlock& block, Cycle now) {
  const ChipLaunch& kernel = *block.kernel;
  bool& followed = kernels_[kernel.slot].followed;
  if (block.index == 0) followed = Follower::suits(*kernel.program);
  const auto is_followed = [&](const ResidentBlock& other) { return other.kernel == &kernel && other.follower; };
  if (!followed || std::ranges::any_of(blocks_, is_followed)) return;
  const log::PipelineSpan whole{.kernel = kernel.id, .sm = index_, .block = block.index, .from = now};
  block.follower = std::make_unique<Follower>(whole, kernel.occupancy.warps_per_block, *block.source, pipeline_);
  ++followers_;
  record_detail(detail_from_, detail_to_);
}

void Sm::stop_following(ResidentBlock& block, Cycle end) {
  std::exchange(block.follower, nullptr)->end(end);
  --followers_;
  record_detail(detail_from_, detail_to_);
}

void Sm::take_pipelines(std::vector<log::PipelineSpan>& spans) {
  for (std::size_t index = 0; followers_ != 0 && index < blocks_.size(); ++index) {
    if (blocks_[index].follower) blocks_[index].follower->catch_up();
  }
  if (pipeline_.empty()) return;
  spans.insert(spans.end(), pipeline_.begin(), pipeline_.end());
  pipeline_.clear();
}

WarpState Sm::warp_state(unsigned sub_core, WarpId id) const {
  if (id >= no_warp || !contains(cores_[sub_core].view.resident, id))
    throw std::out_of_range("it asked about warp " + std::to_string(id) + ", which is not resident");
  const Warp& warp = warps_[id * cores_.size() + sub_core];
  const ResidentBlock& block = blocks_[warp.block];
  return {.launch = *block.kernel,
          .block = block.index,
          .warp_in_block = warp.in_block,
          .next = warp.program->instructions[warp.instruction],
          .code_address = warp.program->code_address + warp.instruction * isa::instruction_bytes,
          .lanes = warp.lanes,
          .origin = origin_of(warp)};
}

void Sm::show_issue(const Warp& warp, Cycle now) {
  if (Follower* follower = follower_of(warp)) follower->issues(warp, now);
  if (now >= detail_from_ && now < detail_to_) record_issue(warp, now);
  for (const Instance<WarpObserver>& one : observers_)
    one.ask([&](WarpObserver& observer) { observer.issued(warp_state(warp.sub_core, warp.id), now); });
}

void Sm::show_access(const Warp& warp, const Decoded& decoded, Cycle now) {
  if (now >= detail_from_ && now < detail_to_) record_access(decoded);
  for (const Instance<WarpObserver>& one : observers_)
    one.ask([&](WarpObserver& observer) { observer.accessed(warp_state(warp.sub_core, warp.id), step_.access, now); });
}

Stall Sm::state_of(const Warp& warp, Cycle now) const {
  if (now < warp.wait_until) return Stall::Wait;
  if (now < warp.hold_until) return warp.hold;
  if (now < warp.dependence_until) return warp.dependence;
  return cores_[warp.sub_core].gates[warp.gate].opens() > now ? warp.code[warp.instruction].throttle
                                                              : Stall::NotSelected;
}

void Sm::describe_warps(Cycle now, std::vector<log::WarpSnapshot>& warps) const {
  for (const Warp& warp : warps_) {
    if (warp.source == nullptr) continue;
    const Stall state = state_of(warp, now);
    const bool for_result = now >= std::max(warp.wait_until, warp.hold_until) && now < warp.dependence_until;
    warps.push_back({.sm = index_,
                     .warp = warp.slot,
                     .kernel = blocks_[warp.block].kernel->id,
                     .block = blocks_[warp.block].index,
                     .warp_in_block = warp.in_block,
                     .instruction = warp.instruction,
                     .lanes = warp.lanes,
                     .stall = static_cast<std::uint32_t>(state),
                     .waits_for = for_result ? warp.writer : log::none});
  }
}

void Sm::record_issue(const Warp& warp, Cycle now) {
  // The warp's three waits follow one another, and what is left it spent ready.
  const Cycle since = std::min(warp.last_issue + 1, now);
  Cycle from = since, longest = 0;
  Stall reason = Stall::Selected;
  const auto consider = [&](Stall state, Cycle until) {
    const Cycle cycles = std::clamp(until, from, now) - from;
    from += cycles;
    if (cycles <= longest) return;
    longest = cycles;
    reason = state;
  };
  consider(Stall::Wait, warp.wait_until);
  consider(warp.hold, warp.hold_until);
  consider(warp.dependence, warp.dependence_until);
  const Cycle throttled = cores_[warp.sub_core].gates[warp.gate].busy(now) - warp.gate_busy_when_ready;
  consider(warp.code[warp.instruction].throttle, from + throttled);
  consider(Stall::NotSelected, now);

  const Decoded& decoded = warp.code[warp.instruction];
  detail.issues.push_back({.cycle = now,
                           .block = blocks_[warp.block].index,
                           .sm = index_,
                           .warp = warp.slot,
                           .warp_in_block = warp.in_block,
                           .kernel = blocks_[warp.block].kernel->id,
                           .instruction = warp.instruction,
                           .lanes = warp.lanes,
                           .waited = static_cast<std::uint32_t>(now - since),
                           .stall = static_cast<std::uint32_t>(reason),
                           .latency = decoded.simple ? decoded.latency : 0});
}

void Sm::record_access(const Decoded& decoded) {
  using Space = log::IssueRecord::Space;
  const isa::Access& access = step_.access;
  log::IssueRecord& record = detail.issues.back();
  record.space = decoded.kind == isa::Kind::Texture     ? Space::Texture
                 : access.space == isa::Space::Global   ? Space::Global
                 : access.space == isa::Space::Local    ? Space::Local
                 : access.space == isa::Space::Constant ? Space::Constant
                                                        : Space::Shared;
  record.lane_bytes = access.bytes;
  record.address_lanes = access.lanes;
  record.first_address = static_cast<std::uint32_t>(detail.addresses.size());
  for_each_bit(access.lanes, [&](unsigned lane) { detail.addresses.push_back(access.addresses[lane]); });
}

void Sm::record_request(const SentRequest& reply, Cycle now) {
  using Kind = log::RequestRecord::Kind;
  const Cycle issued = reply.issue_cycle(now);
  const auto reached = [&](Cycles after) { return after == 0 ? 0 : issued + after; };
  detail.requests.push_back({.issue_cycle = issued,
                             .sm = index_,
                             .warp = reply.origin.warp,
                             .kind = reply.kind == Request::Kind::Store ? Kind::Store
                                     : reply.writes()                   ? Kind::Atomic
                                                                        : Kind::Load,
                             .address = reply.line * config::line_bytes,
                             .sectors = reply.sectors,
                             .slice = reply.slice,
                             .channel = reply.at_dram != 0 ? reply.home_channel : log::none,
                             .l1_cycle = issued + reply.at_l1,
                             .l2_cycle = reached(reply.at_l2),
                             .dram_cycle = reached(reply.at_dram),
                             .reply_cycle = std::min(now, reached(reply.left_l2) + config_.l2.latency),
                             .done_cycle = now + (reply.returns_data() ? config_.l1.latency - 1 : 0)});
}

}  // namespace warpsight::timing
