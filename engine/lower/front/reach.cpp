#include <algorithm>
#include <unordered_set>

#include "engine/lower/front/translator.h"

namespace warpsight::lower {

std::uint32_t ReachedParts::routine_index(const ptx::Function& function) {
  const auto [entry, is_new] = indices_.try_emplace(&function, functions.size());
  if (is_new) functions.push_back(&function);
  return entry->second;
}

std::uint32_t ReachedParts::shared_index(const void* key, const SharedVariable& variable) {
  const auto [entry, is_new] = indices_.try_emplace(key, tables.shared.size());
  if (is_new) tables.shared.push_back(variable);
  return entry->second;
}

const std::vector<const ptx::Function*>& ReachedParts::addressed_functions() {
  if (addressed_) return *addressed_;
  std::unordered_set<std::string_view> named;
  for (const ptx::Variable& variable : module.variables) {
    for (const ptx::Relocation& relocation : variable.relocations) named.insert(relocation.symbol);
  }
  for (const ptx::Function& function : module.functions) {
    for (const ptx::Statement& statement : function.body.statements) {
      if (statement.kind == ptx::Statement::Kind::Instruction && isa::opcode_of(statement.text) == Opcode::Call)
        continue;
      for (const ptx::Operand& operand : function.body.operands_of(statement)) {
        for (const ptx::Term& term : function.body.terms_of(operand)) {
          if (!term.name.starts_with('%')) named.insert(module.resolve(function.unit, term.name));
        }
      }
    }
  }
  addressed_.emplace();
  for (const ptx::Function& function : module.functions) {
    if (function.defined && !function.is_kernel && named.contains(function.name)) addressed_->push_back(&function);
  }
  return *addressed_;
}

}  // namespace warpsight::lower
