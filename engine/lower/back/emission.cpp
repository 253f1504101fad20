#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "engine/lower/analysis/liveness.h"
#include "engine/lower/back/back.h"
#include "support/check.h"
#include "support/error.h"

namespace warpsight::lower {
namespace {

bool is_toolkit_header(std::string_view path) {
  const std::size_t include = path.rfind("/include/");
  const std::string_view above = path.substr(0, include);
  if (include == std::string_view::npos) return false;
  return above.find("cuda") != std::string_view::npos || above.find("/targets/") != std::string_view::npos ||
         above.find("/nvidia/") != std::string_view::npos || path.starts_with("/usr/include/");
}

/// What Python's frameworks inline into the user's kernels.
bool is_frameworks_own(std::string_view path) {
  constexpr std::string_view folders[] = {"/triton/language/", "/torch/_inductor/runtime/", "/warp/native/",
                                          "/cupy/_core/include/", "/numba/cuda/"};
  return std::ranges::any_of(folders,
                             [&](std::string_view folder) { return path.find(folder) != std::string_view::npos; });
}

/// What the passes must leave: no removed node, a machine opcode for each that is emitted, and branches only at the
/// end.
bool is_ready(const Routine& routine) {
  return std::ranges::all_of(routine.blocks, [](const Block& block) {
    return std::ranges::all_of(block.nodes, [&](const Node& node) {
      return !node.removed() && (!node.machine.empty() || node.form->opcode == Opcode::Undefined) &&
             (node.form->effect != Effect::Control || &node == &block.nodes.back());
    });
  });
}

class Emitter {
 public:
  Emitter(std::vector<Routine>& routines, const CallGraph& calls, const ptx::Module& module, Program& program)
      : routines_(routines), calls_(calls), module_(module), program_(program), tables_(*routines.front().tables) {}

  void run() {
    allocate();
    std::vector<std::uint32_t> entries(routines_.size());
    for (index_ = 0; index_ < routines_.size(); ++index_) {
      if (calls_.cycle_of[index_] == absent) continue;
      entries[index_] = here();
      if (index_ != 0) program_.functions.push_back({routines_[index_].source->name, here()});
      emit(routines_[index_]);
    }
    for (const std::uint32_t call : direct_calls_) {
      Value& target = program_.instructions[call].operations.back().operands[0].values[0];
      target.index = entries[target.index];
    }
  }

 private:
  std::uint32_t here() const { return static_cast<std::uint32_t>(program_.instructions.size()); }

  /// Numbers the rows: first the words that all functions share, then two for each temporary, then each function's own.
  void allocate() {
    std::uint32_t temporaries = 0;
    std::vector<std::uint32_t> rows, predicates, pressures;
    for (Routine& routine : routines_) {
      const RegisterCounts counts = allocate_registers(routine);
      rows.push_back(counts.rows);
      predicates.push_back(counts.predicates);
      pressures.push_back(counts.pressure);
      for (const Block& block : routine.blocks) {
        for (const Node& node : block.nodes) {
          node.each_arg([&](const Arg& arg) {
            if (arg.kind == Arg::Kind::Temporary) temporaries = std::max(temporaries, arg.index + 1);
          });
        }
      }
    }
    first_rows_ = calls_.stack_up(rows);
    first_predicates_ = calls_.stack_up(predicates);
    for (std::size_t at = 0; at < routines_.size(); ++at) {
      first_rows_[at] += tables_.fixed_words + 2 * temporaries;
      first_predicates_[at] += temporaries;
      program_.register_rows = std::max(program_.register_rows, first_rows_[at] + rows[at]);
      program_.predicates = std::max(program_.predicates, first_predicates_[at] + predicates[at]);
    }
    const ptx::Function& kernel = *routines_.front().source;
    // Little of what a caller holds at its peak is live across a call.
    const unsigned in_callees = pressures.size() > 1 ? *std::max_element(pressures.begin() + 1, pressures.end()) : 0;
    program_.hardware_registers = std::min(
        std::max(pressures.front(), in_callees) + std::min(pressures.front(), in_callees) / 4 + reserved_registers,
        program_.register_limit);
    program_.machine.scoreboard_registers = program_.register_rows + program_.predicates;
    if (program_.machine.scoreboard_registers > std::numeric_limits<isa::Register>::max()) {
      throw InputError({module_.units[kernel.unit].name, kernel.line},
                       kernel.name + " is past the limit of 65,535 registers in use at once");
    }
  }

  void emit(Routine& routine) {
    WARPSIGHT_CHECK(is_ready(routine));
    std::vector<std::uint32_t> starts, branches;
    for (BlockId id = 0; id < routine.blocks.size(); ++id) {
      Block& block = routine.blocks[id];
      Node* last = block.terminator();
      if (last && last->form->opcode == Opcode::Bra && last->args[0].index == id + 1) {
        std::swap(last->args[0].index, block.next);
        last->guard.negated = !last->guard.negated;
      }
      starts.push_back(here());
      for (const Node& node : block.nodes) {
        if (node.form->opcode != Opcode::Undefined) emit(node);
      }
      share_counters(std::span(program_.machine.instructions).subspan(starts.back()));
      if (last && (last->form->opcode == Opcode::Bra || last->form->opcode == Opcode::Brx)) {
        branches.push_back(here() - 1);
        if (block.join != absent) program_.instructions.back().reconverges_at = block.join;
      }
      if (block.next == absent || block.next == id + 1) continue;
      Node jump = routine.make("bra", {{.kind = Arg::Kind::Block, .index = block.next}}, block.jump_origin);
      jump.machine = "BRA";
      branches.push_back(here());
      emit(jump);
    }
    for (const std::uint32_t branch : branches) {
      Instruction& instruction = program_.instructions[branch];
      for (Value& label : instruction.operations.back().operands.back().values) label.index = starts[label.index];
      if (instruction.reconverges_at == no_instruction) continue;
      // Each path issues the BSYNC, and then waits.
      const std::vector<Node>& meeting = routine.blocks[instruction.reconverges_at].nodes;
      const bool synchronizes = !meeting.empty() && meeting[0].machine == "BSYNC" && meeting[0].args.empty();
      instruction.reconverges_at = starts[instruction.reconverges_at] + (synchronizes ? 1 : 0);
    }
  }

  void emit(const Node& node) {
    if (!node.args.empty() && node.args[0].kind == Arg::Kind::Routine) direct_calls_.push_back(here());
    Instruction& instruction = program_.instructions.emplace_back();
    locate(instruction, tables_.origins[node.origin]);
    for (const Step& step : node.absorbed) instruction.operations.push_back(operation(step, node.guard));
    if (node.form->opcode != Opcode::Delay) instruction.operations.push_back(operation(node, node.guard));

    isa::Instruction& view = program_.machine.instructions.emplace_back(describe_for_timing(node));
    node.each_arg([&](const Arg& arg) {
      if (!arg.is_register() && arg.kind != Arg::Kind::Fixed) return;
      // What `wgmma` writes is waited for by its group.
      std::vector<isa::Register>& list = arg.written && !node.form->accumulates ? view.writes : view.reads;
      const std::uint32_t first = row_of(arg) + (arg.width == 1 ? program_.register_rows : 0);
      for (std::uint32_t row = first; row < first + ceil_div(arg.width, 32U); ++row) {
        if (std::ranges::find(list, row) == list.end()) list.push_back(static_cast<isa::Register>(row));
      }
      if (&arg == &node.guard) view.guard = static_cast<isa::Register>(first);
      if (&list == &view.writes || (arg.is_register() && routines_[index_].registers[arg.index].uniform)) return;
      if (arg.operand == Arg::hidden && routines_[index_].registers[arg.index].low_half_of != absent) return;
      for (std::uint32_t row = first; row < first + words_read(node, arg); ++row) {
        // A value that an access names twice is in two registers on the card.
        if (view.kind != isa::Kind::Compute || std::ranges::count(view.operands, row) == 0)
          view.operands.push_back(static_cast<isa::Register>(row));
      }
    });
  }

  std::uint32_t row_of(const Arg& arg) const {
    if (arg.kind == Arg::Kind::Fixed) return arg.index;
    if (arg.kind == Arg::Kind::Temporary) return arg.width == 1 ? arg.index : tables_.fixed_words + 2 * arg.index;
    return (arg.width == 1 ? first_predicates_ : first_rows_)[index_] + routines_[index_].registers[arg.index].row;
  }

  Value value(const Arg& arg) const {
    Value result{.width = arg.width, .negated = arg.negated, .absolute = arg.absolute, .bits = arg.bits};
    if (arg.name != 0) result.name = tables_.names[arg.name];
    switch (arg.kind) {
      case Arg::Kind::None: break;
      case Arg::Kind::Register:
      case Arg::Kind::Temporary:
      case Arg::Kind::Fixed:
        result.kind = arg.width == 1 ? Value::Kind::Predicate : Value::Kind::Register;
        result.index = row_of(arg);
        break;
      case Arg::Kind::Shared:
        result.bits += tables_.shared[arg.index].offset;
        result.index = arg.index + 1;
        [[fallthrough]];
      case Arg::Kind::Frame:
      case Arg::Kind::Immediate: result.kind = Value::Kind::Immediate; break;
      case Arg::Kind::Special: result.kind = Value::Kind::Special; break;
      case Arg::Kind::Symbol: result.kind = Value::Kind::Symbol; break;
      case Arg::Kind::Parameter: result.kind = Value::Kind::Parameter; break;
      case Arg::Kind::Block:
      case Arg::Kind::Routine:
        result.kind = Value::Kind::Label;
        result.index = arg.index;
        break;
    }
    return result;
  }

  Operation operation(const Step& step, const Arg& guard) const {
    Operation result{step.form->mnemonic, value(guard)};
    int position = -1;
    for (const Arg& arg : step.args) {
      if (arg.operand == Arg::hidden) continue;
      if (arg.operand != position) result.operands.push_back({arg.form});
      position = arg.operand;
      Operand& operand = result.operands.back();
      Value& added = operand.values.emplace_back(value(arg));
      if (arg.is_address() && added.kind == Value::Kind::Register) {
        operand.offset += static_cast<std::int64_t>(std::exchange(added.bits, 0));
      }
    }
    return result;
  }

  std::uint32_t file_index(const std::string& path) {
    const auto [entry, is_new] = files_.try_emplace(path, program_.files.size());
    if (is_new) program_.files.push_back(path);
    return entry->second;
  }

  void locate(Instruction& instruction, const Origin& origin) {
    const ptx::Unit& unit = module_.units[origin.function->unit];
    instruction.ptx_file = file_index(unit.name);
    instruction.ptx_line = origin.line;
    instruction.of_wmma = origin.is_wmma;
    const std::vector<ptx::SourcePosition>& positions = origin.function->body.positions;
    // Line 0 marks code that belongs to no line. Users are better served by the line before it than by none.
    std::uint32_t position = origin.position;
    while (position != ptx::none && position > 0 && positions[position].line == 0 &&
           positions[position].inlined_at == ptx::none) {
      --position;
    }
    for (; position != ptx::none; position = positions[position].inlined_at) {
      const ptx::SourcePosition& at = positions[position];
      const auto path = unit.source_files.find(at.file);
      if (at.line != 0 && path != unit.source_files.end())
        instruction.source.push_back({file_index(path->second), at.line, at.column});
    }
    const auto own = std::ranges::find_if(instruction.source, [&](const SourcePoint& point) {
      const std::string& path = program_.files[point.file];
      return !is_toolkit_header(path) && !is_frameworks_own(path);
    });
    instruction.shown = own != instruction.source.end() ? *own
                        : instruction.source.empty()    ? SourcePoint{instruction.ptx_file, origin.line}
                                                        : instruction.source.back();
  }

  std::vector<Routine>& routines_;
  const CallGraph& calls_;
  const ptx::Module& module_;
  Program& program_;
  const Tables& tables_;
  std::size_t index_ = 0;
  std::vector<std::uint32_t> first_rows_, first_predicates_, direct_calls_;
  std::map<std::string, std::uint32_t> files_;
};

}  // namespace

void emit_program(std::vector<Routine>& routines, const CallGraph& calls, const ptx::Module& module, Program& program) {
  Emitter{routines, calls, module, program}.run();
}

}  // namespace warpsight::lower
