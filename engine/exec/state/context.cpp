#include "engine/exec/state/context.h"

#include <algorithm>

#include "engine/exec/state/block.h"
#include "engine/exec/state/device_state.h"

namespace warpsight::exec {

Context::Context(DeviceState& owner, unsigned index, bool is_direct)
    : device(owner), direct(is_direct), device_memory_(owner.memory.host(device_base)), index_(index) {
  step = &untimed_step;
  if (ExecObserver* observer = owner.options.observer) reporter = std::make_unique<Reporter>(*this, *observer);
  watch(nullptr, nullptr, false);
  banks_[static_cast<unsigned>(Bank::Scratch)] = reinterpret_cast<std::byte*>(scratch_.data());
}

Context::~Context() = default;

void Context::first_request_for_edge() {
  asked_for_edge = true;
  device.edge_requests[index_ / 32].fetch_or(lane_bit(index_ % 32), std::memory_order_relaxed);
}

void Context::replay_at_edge(const Op& op, LaneMask lanes) {
  log.add_replay({.cycle = now, .kind = WindowLog::Kind::Replay, .lanes = lanes, .op = &op, .warp = warp});
  if (reporter) reporter->forget(lanes);
  warp->state = Warp::State::AtEdge;
  warp->waits_at = op.instruction;
  ask_for_edge();
}

void Context::fail(const Op& op, unsigned lane, FaultKind kind, std::string cause, std::optional<Address> address) {
  if (!fault) fault = Fault{kind, now, address, {block->site(*warp, lane, op.instruction, std::move(cause))}};
  ask_for_edge();
  throw WarpFaulted{};
}

bool Context::has_warned(const Op& op) const { return std::ranges::find(warned_, &op) != warned_.end(); }

void Context::warn(const Op& op, LaneMask lanes, std::string cause) {
  if (has_warned(op)) return;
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
  return allocation ? Bounds{allocation->address, allocation->end()} : Bounds{};
}

Block& Context::take_block() {
  if (free_blocks_.empty()) return *blocks_.emplace_back(std::make_unique<Block>(*this));
  Block& reused = *free_blocks_.back();
  free_blocks_.pop_back();
  return reused;
}

}  // namespace warpsight::exec
