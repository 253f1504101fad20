#include "engine/exec/run/edge.h"

#include <algorithm>
#include <numeric>

#include "engine/exec/instructions/atomic.h"
#include "engine/exec/instructions/mbarrier.h"
#include "engine/exec/state/launch.h"
#include "support/check.h"

namespace warpsight::exec {
namespace {

/// How often a suspended `mbarrier.try_wait` gives up.
constexpr u64 edges_of_suspension = 32;

void replay(Context& context, const WindowLog::Entry& entry) {
  context.enter(*entry.warp);
  context.step = &context.untimed_step;
  context.now = entry.cycle;
  try {
    entry.op->run(*entry.op, context, entry.lanes);
    context.block->wake(*entry.warp);
  } catch (const WarpFaulted&) {
    // The context has the fault, and the warp stays as it is.
  }
}

}  // namespace

void Diagnostics::take_from(Context& context) {
  if (context.fault && (!fault || context.fault->cycle < fault->cycle)) fault = context.fault;
  context.fault.reset();
  for (Warning& warning : context.warnings) {
    if (warned.insert(warning.op).second) warnings.push_back(std::move(warning.text));
  }
  context.warnings.clear();
}

void EdgeApplier::find_active_contexts() {
  active_.clear();
  const u64 first = edges_ % device_.options.sm_count;
  std::ptrdiff_t before_first = 0;
  for (std::size_t word = 0; word < device_.edge_requests.size(); ++word) {
    const u32 requests = device_.edge_requests[word].load(std::memory_order_relaxed);
    if (requests != 0) device_.edge_requests[word].store(0, std::memory_order_relaxed);
    for (const unsigned bit : EachBit{requests}) {
      active_.push_back(device_.contexts[32 * word + bit].get());
      if (32 * word + bit < first) ++before_first;
    }
  }
  std::rotate(active_.begin(), active_.begin() + before_first, active_.end());
}

/// Sorts all SMs' entries by cycle, and keeps the order of SMs within one. A window has few cycles, so it counts.
void EdgeApplier::order_entries() {
  Cycle first = never, last = 0;
  for (const Context* context : active_) {
    if (context->log.entries().empty()) continue;
    first = std::min(first, context->log.entries().front().cycle);
    last = std::max(last, context->log.entries().back().cycle);
  }
  ordered_.clear();
  if (first == never) return;
  cycle_starts_.assign(last - first + 2, 0);
  for (const Context* context : active_) {
    for (const WindowLog::Entry& entry : context->log.entries()) ++cycle_starts_[entry.cycle - first + 1];
  }
  std::partial_sum(cycle_starts_.begin(), cycle_starts_.end(), cycle_starts_.begin());
  ordered_.resize(cycle_starts_.back());
  for (Context* context : active_) {
    for (const WindowLog::Entry& entry : context->log.entries())
      ordered_[cycle_starts_[entry.cycle - first]++] = {context, &entry};
  }
}

void EdgeApplier::apply_entry(Context& context, const WindowLog::Entry& entry) {
  const WindowLog& log = context.log;
  switch (entry.kind) {
    case WindowLog::Kind::Range: return device_.store(entry.begin, log.data(entry), entry.end - entry.begin);
    case WindowLog::Kind::Scatter: return device_.store(entry, log.addresses(entry), log.data(entry));
    case WindowLog::Kind::Atomic: return finish_atomic(context, entry);
    case WindowLog::Kind::Replay: return replay(context, entry);
  }
}

void EdgeApplier::wake_dependents() {
  for (const auto& context : device_.contexts) {
    if (!context) continue;
    for (const auto& block : context->blocks()) {
      if (block->launch == nullptr || block->launch->has_prerequisites) continue;
      for (Warp& warp : block->warps()) {
        if (warp.state == Warp::State::AtPrerequisites) block->wake(warp);
      }
    }
  }
}

std::span<const isa::Wakeup> EdgeApplier::settle(Cycle now, Diagnostics& diagnostics) {
  WARPSIGHT_CHECK(!device_.at_edge);
  ++edges_;
  device_.at_edge = true;
  find_active_contexts();
  order_entries();
  for (Context* context : active_) {
    context->direct = true;
    context->log.stop_overlaying();
  }
  for (const Pending& pending : ordered_) apply_entry(*pending.context, *pending.entry);
  device_.memory.host_pages().flush();
  for (Context* context : active_) {
    context->now = now;
    for (const ClusterEvent& event : std::exchange(context->cluster_events, {})) apply(event);
    for (const ClusterSignal& sent : std::exchange(context->cluster_signals, {})) {
      if (Block* receiver = sent.cluster->blocks[sent.signal.rank]) deliver(*receiver, sent.signal);
    }
  }
  for (Context* context : active_) {
    diagnostics.take_from(*context);
    context->log.clear();
    context->direct = context == device_.contexts.back().get();
    context->asked_for_edge = false;
  }
  if (edges_ % edges_of_suspension == 0) {
    for (const auto& context : device_.contexts) {
      if (!context) continue;
      for (Block* block : context->suspended_blocks) block->wake_suspended();
      context->suspended_blocks.clear();
    }
  }
  if (std::exchange(device_.has_ended_prerequisites, false)) wake_dependents();
  device_.at_edge = false;
  wakeups_.clear();
  for (Block* block : device_.woken_blocks) {
    if (const isa::WarpMask woken = block->take_woken()) wakeups_.push_back({block->sm, block, woken});
  }
  device_.woken_blocks.clear();
  return wakeups_;
}

}  // namespace warpsight::exec
