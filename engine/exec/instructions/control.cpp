// Branches, calls and ends. When a handler runs, the warp's `pc` is already that of the next instruction.

#include <fmt/core.h>

#include "engine/exec/instructions/families.h"
#include "engine/exec/runtime/builtins.h"
#include "engine/exec/state/block.h"
#include "engine/exec/state/paths.h"

namespace warpsight::exec {
namespace {

/// Frames may take no local memory at all, so endless recursion needs a limit of its own.
constexpr u32 deepest_call = 1 << 16;

/// Operands, as numbers: the target, and where the paths meet again.
void branch(const Op& op, Context& context, LaneMask lanes) {
  Warp& warp = *context.warp;
  const u32 target = op.operands[0];
  const bool backward = target < warp.pc;
  if (lanes != warp.lanes) {
    open_join(warp, op.operands[1]);
    // A loop goes on first, and otherwise the instructions that come first do.
    if (target == warp.join_at || !(backward || warp.pc == warp.join_at))
      return split_off(warp, lanes, target, warp.depth);
    split_off(warp, warp.lanes & ~lanes, warp.pc, warp.depth);
  }
  warp.pc = target;
  if (backward && warp.poll_signature != 0 && target != warp.join_at) note_polling_loop(context, warp);
}

/// Sends each of `lanes` to `targets[lane]`, at `depth`. The path's other lanes go on where they are.
void scatter_lanes(Warp& warp, LaneMask lanes, const Row& targets, u32 depth) {
  while (lanes != 0) {
    const u32 target = targets.lane[first_lane(lanes)];
    LaneMask same = 0;
    for (const unsigned lane : EachBit{lanes}) same |= LaneMask{targets.lane[lane] == target} << lane;
    lanes &= ~same;
    if (same != warp.lanes) {
      split_off(warp, same, target, depth);
      continue;
    }
    warp.pc = target;
    warp.depth = depth;
    find_next_join(warp);
  }
}

struct BranchTable {
  Ref index = 0;
  std::vector<u32> targets;
  u32 reconverges_at = nowhere;
};

void branch_by_index(const Op& op, Context& context, LaneMask lanes) {
  const auto& table = op.details<BranchTable>();
  Row targets{};
  for (const unsigned lane : EachBit{lanes}) {
    const u32 index = context.row(table.index)[lane];
    if (index >= table.targets.size()) {
      context.fail(op, lane, FaultKind::InvalidProgramCounter,
                   fmt::format("branch index {} in a table of {}", index, table.targets.size()));
    }
    targets.lane[lane] = table.targets[index];
  }
  open_join(*context.warp, table.reconverges_at);
  scatter_lanes(*context.warp, lanes, targets, context.warp->depth);
}

void enter_functions(const Op& op, Context& context, LaneMask lanes, const Row& entries) {
  Warp& warp = *context.warp;
  if (warp.depth == deepest_call) {
    context.fail(op, first_lane(lanes), FaultKind::StackOverflow,
                 fmt::format("a stack overflow, {} calls deep", warp.depth));
  }
  if (warp.return_points.size() <= warp.depth) warp.return_points.resize(warp.depth + 1);
  for (const unsigned lane : EachBit{lanes}) warp.return_points[warp.depth].lane[lane] = warp.pc;
  open_join(warp, warp.pc);
  scatter_lanes(warp, lanes, entries, warp.depth + 1);
}

void call_directly(const Op& op, Context& context, LaneMask lanes) {
  Row entries;
  entries.lane.fill(op.operands[0]);
  enter_functions(op, context, lanes, entries);
}

void call_indirectly(const Op& op, Context& context, LaneMask lanes) {
  Row entries{};
  for (const unsigned lane : EachBit{lanes}) {
    const Address address = context.pair(op.operands[0], lane);
    const auto found = context.code->entries.find(address);
    if (found == context.code->entries.end()) {
      context.fail(op, lane, FaultKind::InvalidProgramCounter,
                   fmt::format("call to {:#x}, where there is no function", address), address);
    }
    entries.lane[lane] = found->second;
  }
  enter_functions(op, context, lanes, entries);
}

void end_threads(const Op& /*op*/, Context& context, LaneMask lanes) { end_lanes(*context.warp, lanes); }

void return_to_caller(const Op& op, Context& context, LaneMask lanes) {
  Warp& warp = *context.warp;
  if (warp.depth == 0) return end_threads(op, context, lanes);
  leave_function(warp, lanes);
  scatter_lanes(warp, lanes, warp.return_points[warp.depth - 1], warp.depth - 1);
}

void trap(const Op& op, Context& context, LaneMask lanes) {
  context.fail(op, first_lane(lanes), FaultKind::Trap, "the kernel executed a trap");
}

void decode_call(Decoder& d) {
  d.ignore({"uni"});
  const std::size_t callee = d.operand(0).form == lower::Operand::Form::Vector ? 1 : 0;
  const lower::Value& target = d.value(callee);
  if (target.kind == lower::Value::Kind::Symbol) return decode_builtin_call(d, callee);
  if (target.kind == lower::Value::Kind::Label) {
    d.emit(call_directly, {d.label(target)}, Effect::Steers);
  } else {
    d.emit(call_indirectly, {d.source(target, Shape::Pair)}, Effect::Steers);
  }
}

void decode_branch_table(Decoder& d) {
  d.ignore({"idx", "uni"});
  BranchTable table{d.source(0), {}, d.instruction().reconverges_at};
  for (const lower::Value& label : d.operand(1).values) table.targets.push_back(d.label(label));
  d.emit_detailed(branch_by_index, std::move(table), Effect::Steers);
}

template <Handler handler>
void decode_bare(Decoder& d) {
  d.ignore({"uni"});
  d.emit(handler, {}, Effect::Steers);
}

}  // namespace

void run_off_the_end(const Op& op, Context& context, LaneMask lanes) {
  context.fail(op, first_lane(lanes), FaultKind::InvalidProgramCounter, "execution ran past the last instruction");
}

void add_control(InstructionSet& set) {
  set["bra"] = [](Decoder& d) {
    d.ignore({"uni"});
    d.emit(branch, {d.label(d.value(0)), d.instruction().reconverges_at}, Effect::Steers);
  };
  set["brx"] = decode_branch_table;
  set["call"] = decode_call;
  set["ret"] = decode_bare<return_to_caller>;
  set["exit"] = decode_bare<end_threads>;
  set["trap"] = set["brkpt"] = decode_bare<trap>;
}

}  // namespace warpsight::exec
