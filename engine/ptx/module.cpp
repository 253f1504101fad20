#include "engine/ptx/module.h"

#include <algorithm>

#include "support/error.h"
#include "support/files.h"

namespace warpsight::ptx {
namespace {

/// Of two declarations of one name, the stronger is kept.
enum class Strength : std::uint8_t { Declared, Weak, Strong };

Strength strength(Linkage linkage) {
  if (linkage == Linkage::Extern) return Strength::Declared;
  return linkage == Linkage::Weak || linkage == Linkage::Common ? Strength::Weak : Strength::Strong;
}

Strength strength(const Variable& variable) { return strength(variable.linkage); }

Strength strength(const Function& function) {
  return function.defined ? std::max(strength(function.linkage), Strength::Weak) : Strength::Declared;
}

bool is_larger(const Variable& added, const Variable& old) {
  return added.linkage == Linkage::Common && old.linkage == Linkage::Common && added.bytes > old.bytes;
}

bool is_larger(const Function&, const Function&) { return false; }

template <class Symbol>
void merge(Symbol added, std::vector<Symbol>& symbols, std::unordered_map<std::string, std::uint32_t>& index,
           const std::vector<Unit>& units) {
  const auto [entry, is_new] = index.try_emplace(added.name, symbols.size());
  if (is_new) return symbols.push_back(std::move(added));
  Symbol& old = symbols[entry->second];
  if (strength(added) == Strength::Strong && strength(old) == Strength::Strong) {
    throw InputError({units[added.unit].name, added.line},
                     added.name + " is already defined at " + Location{units[old.unit].name, old.line}.text());
  }
  if (strength(added) > strength(old) || is_larger(added, old)) old = std::move(added);
}

}  // namespace

const Variable* Module::find_variable(std::string_view name) const {
  const auto found = variable_index.find(std::string{name});
  return found == variable_index.end() ? nullptr : &variables[found->second];
}

const Function* Module::find_function(std::string_view name) const {
  const auto found = function_index.find(std::string{name});
  return found == function_index.end() ? nullptr : &functions[found->second];
}

std::string_view Module::resolve(std::uint32_t unit, std::string_view name) const {
  const auto found = units[unit].renamed.find(name);
  return found == units[unit].renamed.end() ? name : found->second;
}

std::vector<std::string> Module::kernel_names() const {
  std::vector<std::string> names;
  for (const Function& function : functions) {
    if (function.is_kernel && function.defined) names.push_back(function.name);
  }
  return names;
}

void Module::assemble_with(const AssemblerOptions& options) {
  units.front().options = options;
  for (Function& function : functions) {
    if (function.is_kernel) options.apply_limits(function);
  }
}

void Module::add(Variable variable) {
  const Variable* earlier = find_variable(variable.name);
  const bool is_counted = earlier != nullptr && earlier->linkage != Linkage::Extern;
  if (variable.space == StateSpace::Constant && variable.linkage != Linkage::Extern && !is_counted)
    constant_bytes = round_up(constant_bytes, variable.alignment) + variable.bytes;
  merge(std::move(variable), variables, variable_index, units);
}

void Module::add(Function function) { merge(std::move(function), functions, function_index, units); }

Module parse_file(const std::string& path) { return parse(read_text_file(path, max_module_bytes), path); }

}  // namespace warpsight::ptx
