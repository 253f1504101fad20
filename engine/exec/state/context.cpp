#include "engine/exec/state/context.h"

#include <algorithm>

#include "engine/exec/state/block.h"
#include "engine/exec/state/device_state.h"

namespace warpsight::exec {

Context::Context(DeviceState& owner, unsigned index, bool is_direct)
    : device(owner), direct(is_direct), device_memory_(owner.memory.host(device_base)), index_(index) {
  step = &untimed_step;
  if (owner.options.observer != nullptr) reporter = std::make_unique<Reporter>(*this);
  watch(nullptr, nullptr, false);
  banks_[static_cast<unsigned>(Bank::Scratch)] = reinterpret_cast<std::byte*>(scratch_.data());
}

Context::~Context() = default;

void Context::run_followed(u32 first, u32 last) {
  const LaneMask path = warp->lanes;
  Warp& running = *warp;
  for (u32 at = code->instructions[first].first_op; at != code->instructions[last].first_op; ++at) {
    const Op& op = code->ops[at];
    if (running.following == ObservedBlock::Following::Yes && code->operation_starts[at] != 0)
      block->observer->operation(running.index, op.instruction, code->operation_starts[at] - 1U, path);
    if (const LaneMask lanes = path & predicate(op.guard)) op.run(op, *this, lanes);
    pass_on_gathered();
  }
}

void Context::first_request_for_edge() {
  asked_for_edge = true;
  device.edge_requests[index_ / 32].fetch_or(lane_bit(index_ % 32), std::memory_order_relaxed);
}

void Context::replay_at_edge(const Op& op, LaneMask lanes) {
  log.add_replay({.cycle = now, .kind = WindowLog::Kind::Replay, .lanes = lanes, .op = &op, .warp = warp});
  if (reporter) reporter->forget(op, lanes);
  warp->state = Warp::State::AtEdge;
  warp->waits_at = op.instruction;
  ask_for_edge();
}

void Context::fail(const Op& op, unsigned lane, FaultKind kind, std::string cause, std::optional<Address> address) {
  if (!fault) fault = Fault{kind, now, address, {block->site(*warp, lane, op.instruction, std::move(cause))}};
  if (reporter) {
    reporter->enter(op);
    reporter->discard();
  }
  ask_for_edge();
  throw WarpFaulted{};
}

Report* Context::add_report(const Report::Key& key) {
  Report* report = reports.add(key);
  if (report == nullptr) return nullptr;
  if (index_ < device.options.sm_count) report->cycle = now;
  device.has_reports.store(true, std::memory_order_relaxed);
  return report;
}

void Context::warn(const Op& op, LaneMask lanes, std::string cause) {
  if (std::ranges::find(warned_, &op) != warned_.end()) return;
  warned_.push_back(&op);
  warnings.push_back({&op, block->site(*warp, first_lane(lanes), op.instruction, std::move(cause)).message()});
  ask_for_edge();
}

Bounds Context::find_bounds(Address address) const {
  if (is_virtual(address)) {
    const Mapping* mapping = device.memory.virtual_memory().find(address);
    const bool is_open = mapping != nullptr && mapping->access == Mapping::Access::ReadWrite;
    if (is_open) device.memory.touch(mapping->physical);
    return is_open ? Bounds{mapping->begin, mapping->end, mapping->physical - mapping->begin} : Bounds{};
  }
  const Allocation* allocation = device.memory.find(address);
  if (allocation) device.memory.touch(address);
  // Each of the heap's blocks has bounds of its own, and they come and go too fast to be remembered.
  if (device.options.checks_bounds && device.device_heap.is_backed_by(allocation)) return {};
  return allocation ? Bounds{allocation->address, allocation->end()} : Bounds{};
}

Block& Context::take_block() {
  if (free_blocks_.empty()) return *blocks_.emplace_back(std::make_unique<Block>(*this));
  Block& reused = *free_blocks_.back();
  free_blocks_.pop_back();
  return reused;
}

}  // namespace warpsight::exec
