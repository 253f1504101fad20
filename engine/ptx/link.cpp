#include <algorithm>
#include <unordered_map>

#include "engine/ptx/module.h"

namespace warpsight::ptx {
namespace {

using Renames = std::map<std::string, std::string, std::less<>>;

/// In how many modules each name appears.
std::unordered_map<std::string, unsigned> count_names(const std::vector<Module>& modules) {
  std::unordered_map<std::string, unsigned> counts;
  for (const Module& module : modules) {
    for (const Variable& variable : module.variables) ++counts[variable.name];
    for (const Function& function : module.functions) ++counts[function.name];
  }
  return counts;
}

void rename(std::string& name, const Renames& renames) {
  if (const auto found = renames.find(name); found != renames.end()) name = found->second;
}

void append(Module& linked, Module module, const Renames& renames) {
  const auto first_unit = static_cast<std::uint32_t>(linked.units.size());
  for (Unit& unit : module.units) {
    for (auto& alias : unit.renamed) rename(alias.second, renames);
    unit.renamed.insert(renames.begin(), renames.end());
    linked.units.push_back(std::move(unit));
  }
  for (Variable& variable : module.variables) {
    variable.unit += first_unit;
    rename(variable.name, renames);
    for (Relocation& relocation : variable.relocations) rename(relocation.symbol, renames);
    linked.add(std::move(variable));
  }
  for (Function& function : module.functions) {
    function.unit += first_unit;
    rename(function.name, renames);
    linked.add(std::move(function));
  }
}

/// An alias that one module exports is only a prototype to the others.
void share_aliases(Module& linked, const Renames& aliases) {
  for (Unit& unit : linked.units) unit.renamed.insert(aliases.begin(), aliases.end());
  for (Variable& variable : linked.variables) {
    for (Relocation& relocation : variable.relocations) rename(relocation.symbol, aliases);
  }
}

}  // namespace

Module link(std::vector<Module> modules) {
  const auto counts = count_names(modules);
  Module linked;
  Renames aliases;
  for (std::size_t index = 0; index < modules.size(); ++index) {
    Module& module = modules[index];
    Renames renames;
    const auto keep_apart = [&](const std::string& name) {
      if (counts.at(name) > 1) renames[name] = name + '$' + std::to_string(index);
    };
    for (const Variable& variable : module.variables) {
      if (variable.linkage == Linkage::Internal) keep_apart(variable.name);
    }
    for (const Function& function : module.functions) {
      if (function.linkage == Linkage::Internal && function.defined) keep_apart(function.name);
    }
    for (const Function& function : module.functions) {
      std::string target{module.resolve(function.unit, function.name)};
      if (function.defined || function.linkage == Linkage::Internal || target == function.name) continue;
      rename(target, renames);
      aliases[function.name] = target;
    }
    append(linked, std::move(module), renames);
  }
  share_aliases(linked, aliases);
  return linked;
}

}  // namespace warpsight::ptx
