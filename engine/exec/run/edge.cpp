#include "engine/exec/run/edge.h"

#include <algorithm>
#include <numeric>

#include "engine/base/bits.h"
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
    context.pass_on_gathered();
    context.block->wake(*entry.warp);
  } catch (const WarpFaulted&) {
    // The context has the fault, and the warp stays as it is.
  }
}

void warm_host_cache(const Context& context, const WindowLog::Entry& entry) {
  if (entry.kind == WindowLog::Kind::Replay) return;
  prefetch_bytes(context.log.data(entry), sizeof(Row));
  if (entry.kind != WindowLog::Kind::Range) return prefetch_all(context.log.addresses(entry));
  prefetch_bytes(context.host(entry.begin), sizeof(Row));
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

void EdgeApplier::Order::find_contexts(const DeviceState& device, u64 edge) {
  contexts.clear();
  const u64 first = edge % device.options.sm_count;
  std::ptrdiff_t before_first = 0;
  for (std::size_t word = 0; word < device.edge_requests.size(); ++word) {
    for (const unsigned bit : EachBit{device.edge_requests[word].load(std::memory_order_relaxed)}) {
      contexts.push_back(device.contexts[32 * word + bit].get());
      prefetch_all(contexts.back()->log);
      if (32 * word + bit < first) ++before_first;
    }
  }
  std::rotate(contexts.begin(), contexts.begin() + before_first, contexts.end());
}

/// Sorts all SMs' entries by cycle, and keeps the order of SMs within one. A window has few cycles, so it counts.
void EdgeApplier::Order::sort_entries() {
  for (const Context* context : contexts)
    prefetch_bytes(context->log.entries().data(), context->log.entries().size_bytes());
  Cycle first = never, last = 0;
  for (const Context* context : contexts) {
    if (context->log.entries().empty()) continue;
    first = std::min(first, context->log.entries().front().cycle);
    last = std::max(last, context->log.entries().back().cycle);
  }
  entries.clear();
  if (first == never) return;
  cycle_starts.assign(last - first + 2, 0);
  for (const Context* context : contexts) {
    for (const WindowLog::Entry& entry : context->log.entries()) ++cycle_starts[entry.cycle - first + 1];
  }
  std::partial_sum(cycle_starts.begin(), cycle_starts.end(), cycle_starts.begin());
  entries.resize(cycle_starts.back());
  for (Context* context : contexts) {
    for (const WindowLog::Entry& entry : context->log.entries())
      entries[cycle_starts[entry.cycle - first]++] = {context, &entry};
  }
}

void EdgeApplier::apply_stores(unsigned share, unsigned shares) {
  using Kind = WindowLog::Kind;
  static thread_local Order order;
  order.find_contexts(device_, edges_ + 1);
  order.sort_entries();
  DeviceMemory& memory = device_.memory;
  const auto is_plain = [&](const Pending& pending) {
    const WindowLog::Entry& entry = *pending.entry;
    return (entry.kind == Kind::Range || entry.kind == Kind::Scatter) &&
           !memory.host_pages().may_shadow(entry.begin, entry.end);
  };
  if (!device_.memory_changed || !std::ranges::all_of(order.entries, is_plain)) return;
  if (share == 0) stores_are_applied_ = true;

  // Neighbouring pages go to one share, as threads that fault on them would wait for each other.
  constexpr Bytes piece_bytes = 4 * host_page_bytes;
  const auto is_ours = [&](Address address) { return scatter(address / piece_bytes, shares) == share; };
  for (const auto& [context, entry] : order.entries) {
    const std::byte* const data = context->log.data(*entry);
    if (entry->kind == Kind::Range) {
      for (Address begin = entry->begin, end; begin < entry->end; begin = end) {
        end = std::min(entry->end, round_up(begin + 1, piece_bytes));
        if (is_ours(begin)) std::memcpy(memory.host(begin), data + (begin - entry->begin), end - begin);
      }
      continue;
    }
    const LaneAddresses& addresses = context->log.addresses(*entry);
    WindowLog::Entry ours = *entry;
    for (const unsigned lane : EachBit{entry->lanes}) ours.lanes &= ~(LaneMask{!is_ours(addresses[lane])} << lane);
    device_.store(ours, addresses, data);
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
  wakeups_.clear();
  device_.at_edge = true;
  order_.find_contexts(device_, edges_);
  for (std::atomic<u32>& requests : device_.edge_requests) requests.store(0, std::memory_order_relaxed);
  order_.entries.clear();
  if (!std::exchange(stores_are_applied_, false)) order_.sort_entries();
  for (Context* context : order_.contexts) {
    context->direct = true;
    context->log.stop_overlaying();
  }
  constexpr std::size_t ahead = 6;
  const std::span<const Pending> entries = order_.entries;
  for (std::size_t index = 0; index < entries.size(); ++index) {
    if (index + ahead < entries.size()) warm_host_cache(*entries[index + ahead].context, *entries[index + ahead].entry);
    apply_entry(*entries[index].context, *entries[index].entry);
  }
  device_.memory.host_pages().flush();
  for (Context* context : order_.contexts) {
    context->now = now;
    for (const ClusterEvent& event : std::exchange(context->cluster_events, {})) apply(event);
    for (const ClusterSignal& sent : std::exchange(context->cluster_signals, {})) {
      Block* const receiver = sent.cluster->blocks[sent.signal.rank];
      if (receiver == nullptr) continue;
      if (receiver->mbarrier_log != nullptr) receiver->mbarrier_log->now = now;
      const isa::WarpMask before = receiver->woken();
      deliver(*receiver, sent.signal);
      if (const isa::WarpMask more = receiver->woken() & ~before; more != 0 && !sent.signal.is_arrival)
        wakeups_.push_back({receiver->sm, receiver, receiver->take_woken(more), true});
    }
  }
  for (Context* context : order_.contexts) {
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
  for (Block* block : device_.woken_blocks) {
    if (const isa::WarpMask woken = block->take_woken()) wakeups_.push_back({block->sm, block, woken});
  }
  device_.woken_blocks.clear();
  return wakeups_;
}

}  // namespace warpsight::exec
