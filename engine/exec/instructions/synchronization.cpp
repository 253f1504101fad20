// Barriers, fences, sleep, and instructions that ask only for time.

#include "engine/exec/instructions/collective.h"
#include "engine/exec/instructions/families.h"
#include "engine/exec/state/device_state.h"
#include "engine/exec/state/launch.h"

namespace warpsight::exec {
namespace {

void sleep_for(const Op& op, Context& context, LaneMask lanes) {
  constexpr u32 longest_nanoseconds = 1'000'000;
  const u32 nanoseconds = std::min(context.row(op.operands[0])[first_lane(lanes)], longest_nanoseconds);
  context.step->sleep_cycles = static_cast<Cycles>(nanoseconds * context.device.options.core_hz / 1e9);
  if (context.direct) context.now += context.step->sleep_cycles;
}

void await_prerequisites(const Op& op, Context& context, LaneMask lanes) {
  if (context.block->observer != nullptr)
    context.reporter->note_sync(*context.warp, op.instruction,
                                {.kind = SyncEvent::Kind::Prerequisites, .lanes = lanes});
  if (!context.block->launch->has_prerequisites) return;
  context.warp->state = Warp::State::AtPrerequisites;
  context.warp->waits_at = op.instruction;
}

void release_dependents(const Op&, Context& context, LaneMask) { context.block->trigger(); }

void decode_barrier(Decoder& d) {
  using Action = BarrierForm::Action;
  if (d.take("warp")) return decode_warp_barrier(d);
  d.ignore({"cta", "aligned"});
  std::array<Ref, 4> operands{d.literal(0), d.literal(0), always, discarded_predicate};
  Action action = Action::Sync;
  if (d.take("cluster")) {
    d.note_cluster_use();
    d.ignore({"release", "relaxed", "acquire"});
    action = d.take_one({"arrive", "wait"}) == 0 ? Action::ClusterArrive : Action::ClusterWait;
  } else {
    d.note_barrier_use();
    action = static_cast<Action>(d.take_one({"sync", "arrive", "red"}));
    std::size_t first = 0, last = d.operand_count();
    if (action == Action::Count) {
      action = std::array{Action::Count, Action::All, Action::Any}[d.take_one({"popc", "and", "or"})];
      operands[barrier_operand::result] = d.target(first++, shape_of(d.take_type()));
      operands[barrier_operand::vote] = d.source(--last, Shape::Predicate);
    }
    operands[barrier_operand::name] = d.source(first);
    if (first + 1 < last) operands[barrier_operand::threads] = d.source(first + 1);
  }
  d.emit(reach_barrier, {operands[0], operands[1], operands[2], operands[3]}, Effect::Steers, BarrierForm{action});
}

/// An SM's accesses reach memory in the order in which it made them, so a fence has nothing to enforce.
void decode_fence(Decoder& d) {
  d.ignore({"cta", "cluster", "gl", "gpu", "sys", "sc", "acq_rel", "acquire", "release", "proxy", "alias", "async",
            "global", "shared::cta", "shared::cluster", "mbarrier_init", "tensormap::generic", "async::generic",
            "sync_restrict::"});
  d.emit_event(SyncEvent::Kind::Fence);
}

}  // namespace

void add_synchronization(InstructionSet& set) {
  set["bar"] = set["barrier"] = decode_barrier;
  set["membar"] = set["fence"] = decode_fence;
  set["nanosleep"] = [](Decoder& d) {
    d.require(d.take("u32"));
    d.emit(sleep_for, {d.source(0)}, Effect::Timed);
  };
  set["griddepcontrol"] = [](Decoder& d) {
    d.emit(d.take_one({"wait", "launch_dependents"}) == 0 ? await_prerequisites : release_dependents, {},
           Effect::Steers);
  };
  // Every warp keeps all its registers, and no performance monitor listens.
  set["setmaxnreg"] = [](Decoder& d) { d.ignore({"inc", "dec", "sync", "aligned", "u32"}); };
  set["pmevent"] = [](Decoder& d) { d.ignore({"mask"}); };
}

}  // namespace warpsight::exec
