#include "engine/check/code/flow.h"

#include <map>

namespace warpsight::check {
namespace {

bool calls_function(const lower::Operation& operation) {
  return operation.mnemonic.opcode() == Opcode::Call && !has_result(operation) &&
         operation.operands[0].values[0].kind != ValueKind::Symbol;
}

/// The instructions that may follow each one that can change the path.
std::map<u32, std::vector<u32>> find_jumps(const lower::Program& program) {
  std::map<u32, std::vector<u32>> jumps;
  std::vector<u32> returns, after_calls;
  for (u32 at = 0; at < program.instructions.size(); ++at) {
    if (program.instructions[at].operations.empty()) continue;
    const lower::Operation& last = program.instructions[at].operations.back();
    const bool calls = calls_function(last);
    if (info(last.mnemonic.opcode()).effect != isa::Effect::Control && !calls) continue;
    std::vector<u32>& next = jumps[at];
    each_source(last, [&](const lower::Value& value) {
      if (value.kind == ValueKind::Label) next.push_back(value.index);
    });
    if (calls && next.empty()) {
      for (const lower::Function& function : program.functions) next.push_back(function.entry);
    }
    if (last.guard.kind != ValueKind::None) next.push_back(at + 1);
    if (calls) after_calls.push_back(at + 1);
    if (last.mnemonic.opcode() == Opcode::Ret) returns.push_back(at);
  }
  for (const u32 at : returns) jumps[at].insert(jumps[at].end(), after_calls.begin(), after_calls.end());
  return jumps;
}

}  // namespace

bool has_result(const lower::Operation& operation) {
  using Form = lower::Operand::Form;
  if (operation.operands.empty() || operation.operands[0].form == Form::Address) return false;
  switch (operation.mnemonic.opcode()) {
    case Opcode::Bar:
    case Opcode::Barrier: return operation.mnemonic.has(Modifier::Red);
    case Opcode::Wgmma: return operation.mnemonic.has(Modifier::MmaAsync);
    case Opcode::Call: return operation.operands[0].form == Form::Vector;
    default: return !has_trait(operation.mnemonic.opcode(), isa::trait::no_result);
  }
}

const lower::Operand* address_of(const lower::Operation& operation, unsigned index) {
  for (const lower::Operand& operand : operation.operands) {
    if (operand.form == lower::Operand::Form::Address && index-- == 0) return &operand;
  }
  return nullptr;
}

Flow::Flow(const lower::Program& program) : stretch_of_(program.instructions.size()) {
  const auto count = static_cast<u32>(program.instructions.size());
  const std::map<u32, std::vector<u32>> jumps = find_jumps(program);
  std::vector<bool> begins(count + 1);
  begins[0] = true;
  for (const auto& [at, next] : jumps) {
    begins[at + 1] = true;
    for (const u32 target : next) begins[target] = true;
  }
  for (u32 at = 0; at < count; ++at) {
    if (begins[at]) stretches.push_back({at});
    stretches.back().end = at + 1;
    stretch_of_[at] = static_cast<u32>(stretches.size() - 1);
  }
  for (Stretch& stretch : stretches) {
    const auto jump = jumps.find(stretch.end - 1);
    for (const u32 target : jump != jumps.end() ? jump->second : std::vector{stretch.end}) {
      if (target < count) stretch.next.push_back(stretch_of_[target]);
    }
  }
}

}  // namespace warpsight::check
