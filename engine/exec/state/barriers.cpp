#include "engine/exec/state/barriers.h"

#include <fmt/core.h>

#include "engine/exec/state/block.h"
#include "engine/exec/state/context.h"
#include "engine/exec/state/paths.h"

namespace warpsight::exec {
namespace {

using Action = BarrierForm::Action;

Action action_of(const Op& op) { return op.options.as<BarrierForm>().action; }
bool reduces(Action action) { return action == Action::Count || action == Action::All || action == Action::Any; }

void write_reduction(Context& context, const Path& path, const Barrier& barrier) {
  const Ref result = path.op->operands[barrier_operand::result];
  const Action action = action_of(*path.op);
  if (action == Action::Count) {
    for (const unsigned lane : EachBit{path.enabled}) context.row(result)[lane] = barrier.votes;
  } else if (reduces(action)) {
    const bool holds = action == Action::All ? barrier.votes == barrier.voters : barrier.votes != 0;
    context.set_predicate(result, path.enabled, holds ? all_lanes : 0);
  }
}

void ready_parked_paths(Context& context, Warp& warp, const Barrier& barrier) {
  for (Path& path : warp.parked) {
    write_reduction(context, path, barrier);
    path.state = Path::State::Ready;
  }
}

/// Lets a warp that waited go on. It may not be the one that runs.
void release(Warp& warp, const Barrier& barrier) {
  warp.block->wake(warp);
  if (warp.lanes != 0) return;
  Context& context = warp.block->context();
  Warp* running = context.warp;
  context.enter(warp);
  ready_parked_paths(context, warp, barrier);
  reschedule(context, warp);
  if (running) context.enter(*running);
}

void release_if_complete(Block& block, Barrier& barrier) {
  if (barrier.arrived == 0 || barrier.arrived < (barrier.expected != 0 ? barrier.expected : block.live_warps)) return;
  const Barrier complete = std::exchange(barrier, {});
  if (block.observer != nullptr) {
    const auto name = static_cast<u32>(&barrier - block.barriers.data());
    block.context().reporter->note_sync(block, {.kind = SyncEvent::Kind::BarrierComplete,
                                                .barrier = name,
                                                .count = complete.expected,
                                                .warps = complete.waiting});
  }
  for (const unsigned index : EachBit{complete.waiting}) release(block.warps()[index], complete);
}

void report_cluster_barrier(Warp& warp, SyncEvent::Kind kind) {
  if (warp.block->observer == nullptr) return;
  warp.block->context().reporter->note_sync(warp, warp.waits_at,
                                            {.kind = kind, .lanes = warp.live, .count = warp.cluster_arrivals});
}

void tell_cluster(Context& context, const Warp& warp, bool exits) {
  ClusterEvent event{warp.block->cluster, exits, warp.cluster_arrivals};
  if (context.direct) return apply(event);
  context.cluster_events.push_back(std::move(event));
  context.ask_for_edge();
}

void arrive_at_block_barrier(Context& context, Warp& warp, const Op& op, unsigned lane) {
  const u32 name = context.row(op.operands[barrier_operand::name])[lane];
  const u32 threads = context.row(op.operands[barrier_operand::threads])[lane];
  if (name >= barriers_per_block || threads % warp_size != 0) {
    context.fail(op, lane, FaultKind::IllegalInstruction,
                 fmt::format("invalid barrier {} for {} threads", name, threads));
  }
  if (warp.block->observer != nullptr && action_of(op) == Action::Arrive) {
    context.reporter->note_sync(warp, op.instruction,
                                {.kind = SyncEvent::Kind::BarrierArrive, .lanes = warp.live, .barrier = name});
  }
  Barrier& barrier = warp.block->barriers[name];
  barrier.expected = threads / warp_size;
  ++barrier.arrived;
  for (const Path& path : warp.parked) {
    barrier.voters += std::popcount(path.enabled);
    barrier.votes += std::popcount(path.enabled & context.predicate(path.op->operands[barrier_operand::vote]));
  }
  if (action_of(op) != Action::Arrive) {
    barrier.waiting |= lane_bit(warp.index);
    warp.state = Warp::State::AtBarrier;
  }
  release_if_complete(*warp.block, barrier);
}

void arrive(Context& context, Warp& warp, const Op& op, unsigned lane) {
  warp.waits_at = op.instruction;
  if (action_of(op) == Action::ClusterArrive) {
    ++warp.cluster_arrivals;
    report_cluster_barrier(warp, SyncEvent::Kind::ClusterArrive);
    tell_cluster(context, warp, false);
  } else if (action_of(op) == Action::ClusterWait) {
    if (warp.block->cluster->phase >= warp.cluster_arrivals)
      return report_cluster_barrier(warp, SyncEvent::Kind::ClusterLeave);
    warp.state = Warp::State::AtClusterBarrier;
  } else {
    arrive_at_block_barrier(context, warp, op, lane);
  }
}

}  // namespace

void reach_barrier(const Op& op, Context& context, LaneMask lanes) {
  Warp& warp = *context.warp;
  if (warp.diverged() || reduces(action_of(op))) return park(warp, Path::State::Barrier, op, lanes);
  arrive(context, warp, op, first_lane(lanes));
}

void arrive_with_parked_paths(Context& context, Warp& warp) {
  const Path& first = warp.parked.front();
  arrive(context, warp, *first.op, first_lane(first.enabled));
  // Still running and with no path: this was an arrival that does not wait.
  if (warp.state == Warp::State::Running && warp.lanes == 0) ready_parked_paths(context, warp, {});
}

void exit_warp(Context& context, Warp& warp) {
  Block& block = *warp.block;
  warp.state = Warp::State::Exited;
  if (--block.live_warps == 0) block.trigger();
  if (block.cluster) {
    warp.waits_at = 0;
    report_cluster_barrier(warp, SyncEvent::Kind::ClusterExit);
    tell_cluster(context, warp, true);
  }
  if (context.code->uses_warpgroups) block.warpgroup_of(warp).leave(warp);
  if (!context.code->uses_barriers) return;
  for (Barrier& barrier : block.barriers) release_if_complete(block, barrier);
}

void apply(const ClusterEvent& event) {
  Cluster& cluster = *event.cluster;
  if (!event.exits) {
    ++cluster.arrived;
  } else {
    --cluster.live_warps;
    if (event.arrivals > cluster.phase) --cluster.arrived;
  }
  if (cluster.arrived == 0 || cluster.arrived < cluster.live_warps) return;
  cluster.arrived = 0;
  ++cluster.phase;
  for (Block* block : cluster.blocks) {
    if (!block) continue;
    for (Warp& warp : block->warps()) {
      if (warp.state != Warp::State::AtClusterBarrier) continue;
      report_cluster_barrier(warp, SyncEvent::Kind::ClusterLeave);
      release(warp, {});
    }
  }
}

void finish_collectives(Context& context, Warp& warp, LaneMask present) {
  const auto is_present = [&](const Path& path) { return (path.lanes & present) != 0; };
  Rendezvous rendezvous;
  context.rendezvous = &rendezvous;
  for (const bool gathered : {false, true}) {
    rendezvous.gathered = gathered;
    for (const Path& path : warp.parked) {
      if (is_present(path)) path.op->run(*path.op, context, path.enabled);
      context.pass_on_gathered();
    }
  }
  context.rendezvous = nullptr;
  for (Path& path : warp.parked) {
    if (is_present(path)) path.state = Path::State::Ready;
  }
}

}  // namespace warpsight::exec
