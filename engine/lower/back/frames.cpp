#include <algorithm>

#include "engine/lower/analysis/liveness.h"
#include "engine/lower/back/back.h"
#include "engine/lower/front/translate.h"

namespace warpsight::lower {
namespace {

constexpr std::uint32_t stack_alignment = 16;

template <class Test>
bool any_arg(const Routine& routine, Test test) {
  bool found = false;
  for (const Block& block : routine.blocks) {
    for (const Node& node : block.nodes) node.each_arg([&](const Arg& arg) { found |= test(arg); });
  }
  return found;
}

bool moves_stack_pointer(const Routine& routine) {
  return any_arg(routine,
                 [](const Arg& arg) { return arg.kind == Arg::Kind::Fixed && arg.index == stack_pointer().index; });
}

void fix_frame(Routine& routine, std::uint32_t start) {
  for (Block& block : routine.blocks) {
    for (Node& node : block.nodes) {
      node.each_arg([&](Arg& arg) {
        if (arg.kind != Arg::Kind::Frame) return;
        arg.kind = Arg::Kind::Immediate;
        arg.bits += start;
      });
    }
  }
}

void push_frame(Routine& routine) {
  if (routine.frame_bytes == 0 && !moves_stack_pointer(routine)) return;
  const Arg entry_top = routine.add_register(32, false);
  const Arg frame = routine.frame_alignment > stack_alignment ? routine.add_register(32, false) : entry_top;
  for (Block& block : routine.blocks) {
    std::vector<Node> nodes;
    const auto add = [&](SpelledMnemonic mnemonic, std::vector<Arg> args) {
      nodes.push_back(routine.make(mnemonic, std::move(args), block.jump_origin));
    };
    if (&block == routine.blocks.data()) {
      add("mov.b32", {entry_top, stack_pointer()});
      if (frame.index != entry_top.index) {
        add("add.s32", {frame, entry_top, immediate(routine.frame_alignment - 1)});
        add("and.b32", {frame, frame, immediate(-routine.frame_alignment)});
      }
      add("add.s32", {stack_pointer(), frame, immediate(round_up(routine.frame_bytes, stack_alignment))});
    }
    for (Node& node : block.nodes) {
      node.each_arg([&](Arg& arg) {
        if (arg.kind != Arg::Kind::Frame) return;
        const std::uint64_t offset = arg.bits;
        if (arg.is_address()) {
          arg.assign(frame);
          arg.bits = offset;
          return;
        }
        const Arg sum = routine.add_register(arg.width, false);
        add(arg.width == 64 ? SpelledMnemonic{"mad.wide.u32"} : SpelledMnemonic{"mad.lo.s32"},
            {sum, frame, immediate(1), immediate(offset, arg.width)});
        arg.assign(sum);
      });
      if (node.form->opcode == Opcode::Ret) add("mov.b32", {stack_pointer(), entry_top});
      nodes.push_back(std::move(node));
    }
    block.nodes = std::move(nodes);
  }
}

/// Adds `call` to `nodes`, between pushing and popping `live`. Returns the bytes that it takes.
std::uint32_t call_saving(Routine& routine, Node call, std::vector<Reg> live, std::vector<Node>& nodes) {
  std::ranges::sort(live);
  const std::uint32_t origin = call.origin;
  std::vector<Node> restoring;
  std::uint32_t bytes = 0;
  for (const Reg reg : live) {
    const Arg value = routine.read(reg), stored = value.width == 1 ? routine.add_register(32, false) : value;
    const std::uint32_t size = std::max(stored.width / 8, 1);
    bytes = round_up(bytes, size);
    const Arg slot = address_at(stack_pointer(), bytes);
    bytes += size;
    const Mnemonic store = Mnemonic{Opcode::St}.with(Modifier::Local).with(TypeFamily::Bits, 8 * size);
    if (value.width == 1)
      nodes.push_back(routine.make("selp.b32", {stored, immediate(1), immediate(0), value}, origin));
    nodes.push_back(routine.make(store, {slot, stored}, origin));
    restoring.push_back(routine.make(store.with_opcode(Opcode::Ld), {stored, slot}, origin));
    if (value.width == 1) restoring.push_back(routine.make("setp.ne.b32", {value, stored, immediate(0)}, origin));
  }
  // Even a call that saves nothing takes stack, so that endless recursion overflows it.
  bytes = round_up(std::max(bytes, 1U), stack_alignment);
  nodes.push_back(routine.make("add.s32", {stack_pointer(), stack_pointer(), immediate(bytes)}, origin));
  nodes.push_back(std::move(call));
  nodes.push_back(routine.make("sub.s32", {stack_pointer(), stack_pointer(), immediate(bytes)}, origin));
  nodes.insert(nodes.end(), restoring.begin(), restoring.end());
  return bytes;
}

/// Returns the most bytes that a call takes.
std::uint32_t save_across_recursion(Routine& routine, std::uint32_t cycle, const CallGraph& calls) {
  const auto comes_back = [&](const Arg& arg) {
    return arg.kind == Arg::Kind::Routine && calls.cycle_of[arg.index] == cycle;
  };
  if (!any_arg(routine, comes_back)) return 0;
  const Liveness liveness{routine, Graph{routine}};
  LiveSet live{routine};
  std::uint32_t most = 0;
  for (BlockId id = 0; id < routine.blocks.size(); ++id) {
    std::vector<Node>& nodes = routine.blocks[id].nodes;
    std::vector<Node> backwards;
    live.reset(liveness.out[id]);
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      if (std::ranges::none_of(node->args, comes_back)) {
        live.step_back(*node);
        backwards.push_back(std::move(*node));
        continue;
      }
      std::vector<Node> sequence;
      most = std::max(most, call_saving(routine, *node, live.members(), sequence));
      live.step_back(*node);
      backwards.insert(backwards.end(), sequence.rbegin(), sequence.rend());
    }
    nodes.assign(std::make_move_iterator(backwards.rbegin()), std::make_move_iterator(backwards.rend()));
  }
  return most;
}

}  // namespace

void build_frames(std::vector<Routine>& routines, const CallGraph& calls, Program& program) {
  program.recursive = calls.recursive || std::ranges::any_of(routines, moves_stack_pointer);
  std::vector<std::uint32_t> sizes;
  std::uint32_t alignment = stack_alignment;
  for (std::size_t index = 0; index < routines.size(); ++index) {
    Routine& routine = routines[index];
    alignment = std::max(alignment, routine.frame_alignment);
    sizes.push_back(routine.frame_bytes);
    if (!program.recursive) continue;
    push_frame(routine);
    sizes.back() += routine.frame_alignment + save_across_recursion(routine, calls.cycle_of[index], calls);
  }
  const std::vector<std::uint32_t> starts = calls.stack_up(sizes, alignment);
  for (std::size_t index = 0; index < routines.size(); ++index) {
    program.local_bytes = std::max(program.local_bytes, starts[index] + sizes[index]);
    if (!program.recursive) fix_frame(routines[index], starts[index]);
  }
  if (!program.recursive) return;
  Routine& kernel = routines.front();
  kernel.tables->fixed_words = std::max(kernel.tables->fixed_words, 1U);
  std::vector<Node>& entry = kernel.blocks.front().nodes;
  entry.insert(entry.begin(), kernel.make("mov.b32", {stack_pointer(), immediate(0)}, 0));
}

}  // namespace warpsight::lower
