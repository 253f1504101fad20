#include "engine/timing/policy_catalog.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engine/api/observers.h"
#include "engine/api/paging.h"
#include "engine/api/placement.h"
#include "engine/api/register_policy.h"
#include "engine/timing/cache/policies.h"
#include "support/text.h"

namespace warpsight::timing {
namespace {

void check_names() {
  std::map<std::pair<std::string_view, std::string_view>, const PolicyEntry*> known;
  for (const PolicyEntry& entry : registered_policies()) {
    if (!is_plain_name(entry.name) || entry.name == "none")
      refuse_answer(entry, "needs another name: one that is not \"none\", made of a to z, 0 to 9 and _");
    const auto [first, is_new] = known.emplace(std::pair{entry.kind, std::string_view{entry.name}}, &entry);
    if (is_new) continue;
    const std::string& owner = first->second->plugin;
    refuse_answer(entry, fmt::format("has a name that is taken by {}; give its Registration another",
                                     owner.empty() ? "a built-in one" : "one in " + owner));
  }
}

/// Those of one kind, by name.
std::map<std::string, const PolicyEntry*> entries_of(std::string_view kind) {
  std::map<std::string, const PolicyEntry*> entries;
  for (const PolicyEntry& entry : registered_policies()) {
    if (entry.kind == kind) entries[entry.name] = &entry;
  }
  return entries;
}

void check_choice(const PolicySlot& slot) {
  std::vector<std::string> names;
  if (slot.may_be_none) names.emplace_back("none");
  for (const auto& entry : entries_of(slot.kind)) names.push_back(entry.first);
  if (std::ranges::count(names, slot.choice.name) != 0) return;
  throw InputError(slot.choice.where, fmt::format("{} is \"{}\"; choose one of: {}; or add your own with --plugin",
                                                  slot.choice.key, slot.choice.name, join(names)));
}

/// A policy declares its settings in its constructor, so it is made for each place that it could have, with no GPU.
std::vector<PolicySetting> settings_of(const config::GpuConfig& config, const PolicyEntry& entry,
                                       std::vector<std::string> instances) {
  MetricRegistry metrics;
  metrics.add_domain(domains::chip, 1);
  Ledger ledger;
  Tally tally{ledger};
  const Launches launches;
  const CacheView cache;
  PolicyMaker maker{config, metrics, launches};
  if (instances.empty()) instances.emplace_back();
  for (const std::string& instance : instances) maker.make(entry, instance, {domains::chip, 0, tally, &cache});
  std::vector<PolicySetting> settings;
  for (const auto& declared : maker.declared()) settings.push_back(declared.second);
  return settings;
}

/// The keys under `policies` that reach a policy, each with the settings that choose the instances which it reaches.
std::map<std::string, std::vector<std::string>> keys_of(const PolicyInfo& policy) {
  std::map<std::string, std::vector<std::string>> keys;
  for (const PolicySetting& setting : policy.settings) {
    const std::string key = policy.name + '.' + setting.name;
    keys[key] = policy.chosen_by;
    for (const std::string& chooser : policy.chosen_by) keys[std::string{part_of(chooser)} + '.' + key] = {chooser};
  }
  return keys;
}

}  // namespace

std::vector<PolicySlot> policy_slots(const config::GpuConfig& config) {
  return {{config.sm.scheduler, WarpPolicy::kind},
          {config.launch.placement, Placement::kind},
          {config.l1.replacement, Replacement::kind},
          {config.l2.replacement, Replacement::kind},
          {config.tlb.l1_replacement, Replacement::kind},
          {config.tlb.l2_replacement, Replacement::kind},
          {config.l1.indexing, Indexing::kind},
          {config.l2.indexing, Indexing::kind},
          {config.l1.bypass, Bypass::kind, true},
          {config.l2.bypass, Bypass::kind, true},
          {config.l1.prefetcher, Prefetcher::kind, true},
          {config.l2.prefetcher, Prefetcher::kind, true},
          {config.tlb.l2_prefetcher, Prefetcher::kind, true},
          {config.managed.migration, Migration::kind},
          {config.managed.eviction, PageEviction::kind},
          {config.dram.mapping, AddressMapping::kind},
          {config.dram.scheduler, DramScheduler::kind},
          {config.sm.register_mapping, RegisterMapping::kind}};
}

bool is_plain_name(std::string_view name) {
  return !name.empty() && name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string_view::npos;
}

std::vector<PolicyInfo> checked_policies(const config::GpuConfig& config) {
  check_names();
  const std::vector<PolicySlot> slots = policy_slots(config);
  std::vector<std::string_view> kinds;
  for (const PolicySlot& slot : slots) {
    check_choice(slot);
    if (kinds.empty() || kinds.back() != slot.kind) kinds.push_back(slot.kind);
  }
  kinds.insert(kinds.end(), {WarpObserver::kind, L1Observer::kind, L2Observer::kind, DramObserver::kind});

  std::vector<PolicyInfo> all;
  std::vector<std::string> keys;
  for (const std::string_view kind : kinds) {
    for (const auto& [name, entry] : entries_of(kind)) {
      PolicyInfo& policy = all.emplace_back(PolicyInfo{name, entry->description});
      for (const PolicySlot& slot : slots) {
        if (slot.kind == kind) policy.chosen_by.push_back(slot.choice.key);
        if (slot.kind == kind && slot.choice.name == name) policy.in_use_by.push_back(slot.choice.key);
      }
      policy.settings = settings_of(config, *entry, policy.chosen_by);
      for (const auto& key : keys_of(policy)) keys.push_back(key.first);
    }
  }
  for (const auto& [key, value] : config.policies) {
    if (std::ranges::count(keys, key) == 0)
      throw InputError(value.where, "no policy has the setting policies." + key + did_you_mean(key, keys));
  }
  return all;
}

std::map<std::string, std::string> unused_policy_settings(const config::GpuConfig& config) {
  std::map<std::string, std::string> warnings;
  std::set<std::string> used;
  for (const PolicyInfo& policy : checked_policies(config)) {
    for (const auto& [key, choosers] : keys_of(policy)) {
      if (!config.policies.contains(key)) continue;
      if (choosers.empty() || std::ranges::find_first_of(choosers, policy.in_use_by) != choosers.end())
        used.insert("policies." + key);
      warnings["policies." + key] = fmt::format(
          "policies.{} has no effect, as that policy is not chosen; set {}", key,
          choosers.size() == 1 ? choosers[0] + '=' + policy.name : "one of " + join(choosers) + " to " + policy.name);
    }
  }
  std::erase_if(warnings, [&](const auto& warning) { return used.contains(warning.first); });
  return warnings;
}

}  // namespace warpsight::timing
