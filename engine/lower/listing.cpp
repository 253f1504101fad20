#include <fmt/core.h>

#include "engine/lower/lower.h"

namespace warpsight::lower {
namespace {

std::string bare_text(const Value& value) {
  switch (value.kind) {
    case Value::Kind::None: return "_";
    case Value::Kind::Register: return fmt::format("R{}{}{}", value.index, value.name.empty() ? "" : ".", value.name);
    case Value::Kind::Predicate: return fmt::format("P{}", value.index);
    case Value::Kind::Immediate:
      return value.bits < 4096 ? std::to_string(value.bits) : fmt::format("{:#x}", value.bits);
    case Value::Kind::Parameter: return fmt::format("param[{}]", value.bits);
    case Value::Kind::Label: return fmt::format("#{}", value.index);
    default: return value.bits == 0 ? value.name : fmt::format("{}+{}", value.name, value.bits);
  }
}

std::string value_text(const Value& value) {
  const char* bars = value.absolute ? "|" : "";
  return fmt::format("{}{}{}{}", !value.negated ? "" : value.width == 1 ? "!" : "-", bars, bare_text(value), bars);
}

std::string operand_text(const Operand& operand) {
  std::string text;
  for (const Value& value : operand.values) {
    if (!text.empty()) text += operand.form == Operand::Form::Pair && &value == &operand.values.back() ? "|" : ", ";
    text += value_text(value);
  }
  if (operand.offset != 0) text += fmt::format("{:+}", operand.offset);
  if (operand.form == Operand::Form::Address) return '[' + text + ']';
  return operand.form == Operand::Form::Vector ? '{' + text + '}' : text;
}

std::string operations_text(const Instruction& instruction) {
  std::string text;
  for (const Operation& operation : instruction.operations) {
    text += (text.empty() ? "" : "; ") + operation.mnemonic.text();
    for (const Operand& operand : operation.operands) {
      text += (&operand == operation.operands.data() ? " " : ", ") + operand_text(operand);
    }
  }
  return text;
}

/// For an instruction that only takes time: what it writes, and what it waits for.
std::string scoreboard_text(const Program& program, const isa::Instruction& view) {
  const auto names = [&](const std::vector<isa::Register>& registers) {
    std::string text;
    for (const isa::Register reg : registers) {
      const bool is_row = reg < program.register_rows;
      text += fmt::format("{}{}{}", text.empty() ? "" : ", ", is_row ? 'R' : 'P',
                          is_row ? reg : reg - program.register_rows);
    }
    return text;
  };
  if (view.writes.empty()) return {};
  return '(' + names(view.writes) + (view.reads.empty() ? "" : " from " + names(view.reads)) + ')';
}

}  // namespace

std::string listing(const Program& program) {
  std::string text = fmt::format("{}: {} instructions, about {} registers, {} bytes shared, {} bytes local\n",
                                 program.name, program.instructions.size(), program.hardware_registers,
                                 program.static_shared_bytes, program.local_bytes);
  auto function = program.functions.begin();
  for (std::size_t index = 0; index < program.instructions.size(); ++index) {
    if (function != program.functions.end() && function->entry == index) text += function++->name + ":\n";
    const Instruction& instruction = program.instructions[index];
    const isa::Instruction& view = program.machine.instructions[index];
    const bool computes = !instruction.operations.empty();
    const bool guarded = computes && instruction.operations.back().guard.kind != Value::Kind::None;
    std::string what = computes ? operations_text(instruction) : scoreboard_text(program, view);
    if (instruction.reconverges_at != no_instruction)
      what += fmt::format(" (joins at #{})", instruction.reconverges_at);
    const std::string& path = program.files[instruction.shown.file];
    text += fmt::format("{:5} {:>5} {:<12} {:<56} // {}:{}\n", index,
                        guarded ? '@' + value_text(instruction.operations.back().guard) : "", view.opcode, what,
                        path.substr(path.rfind('/') + 1), instruction.shown.line);
  }
  return text;
}

}  // namespace warpsight::lower
