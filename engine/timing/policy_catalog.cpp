#include "engine/timing/policy_catalog.h"

#include <algorithm>

#include "engine/timing/cache/policies.h"
#include "engine/timing/dram/policies.h"
#include "engine/timing/placement.h"
#include "engine/timing/sm/warp_policy.h"
#include "support/text.h"

namespace warpsight::timing {
namespace {

/// A policy declares its settings in its constructor, so each is made once, away from any GPU.
template <class Interface>
void list_policies(const config::GpuConfig& config, const std::vector<config::Choice>& choices,
                   std::vector<PolicyInfo>& all) {
  MetricRegistry metrics{{1, 1, 1, 1}};
  Ledger ledger;
  Tally tally{ledger};
  std::vector<std::string> keys;
  for (const config::Choice& choice : choices) {
    PolicyMaker{config, metrics}.make<Interface>(choice, Domain::Chip, tally);
    keys.push_back(choice.key);
  }
  for (const auto& [name, entry] : Registry<Interface>::entries()) {
    PolicyMaker maker{config, metrics};
    maker.make<Interface>({.name = name}, Domain::Chip, tally);
    all.push_back({join(keys), name, std::string(entry.description), {}});
    all.back().chosen = std::ranges::count(choices, name, &config::Choice::name) != 0;
    for (const auto& declared : maker.declared()) all.back().settings.push_back(declared.second);
  }
}

}  // namespace

std::vector<PolicyInfo> checked_policies(const config::GpuConfig& config) {
  std::vector<PolicyInfo> all;
  list_policies<WarpPolicy>(config, {config.sm.scheduler}, all);
  list_policies<Placement>(config, {config.launch.placement}, all);
  list_policies<Replacement>(config, {config.l1.replacement, config.l2.replacement}, all);
  list_policies<Indexing>(config, {config.l1.indexing, config.l2.indexing}, all);
  list_policies<Bypass>(config, {config.l1.bypass, config.l2.bypass}, all);
  list_policies<Prefetcher>(config, {config.l1.prefetcher, config.l2.prefetcher}, all);
  list_policies<AddressMapping>(config, {config.dram.mapping}, all);
  list_policies<DramScheduler>(config, {config.dram.scheduler}, all);

  std::vector<std::string> keys;
  for (const PolicyInfo& policy : all) {
    for (const PolicySetting& setting : policy.settings) keys.push_back(policy.name + '.' + std::string(setting.name));
  }
  for (const auto& [key, value] : config.policies) {
    if (std::find(keys.begin(), keys.end(), key) != keys.end()) continue;
    throw InputError(value.where, "no policy has the setting policies." + key + did_you_mean(key, keys));
  }
  return all;
}

std::map<std::string, std::string> unused_policy_settings(const config::GpuConfig& config) {
  const std::vector<PolicyInfo> policies = checked_policies(config);
  std::map<std::string, std::string> warnings;
  for (const auto& entry : config.policies) {
    const std::string name = entry.first.substr(0, entry.first.find('.')), key = "policies." + entry.first;
    std::vector<std::string> choosers;
    bool chosen = false;
    for (const PolicyInfo& policy : policies) {
      const auto is_it = [&](const PolicySetting& setting) { return entry.first.ends_with(setting.name); };
      if (policy.name != name || std::ranges::none_of(policy.settings, is_it)) continue;
      choosers.push_back(policy.chosen_by);
      chosen = chosen || policy.chosen;
    }
    if (chosen) continue;
    const std::string keys = join(choosers);
    warnings[key] = key + " has no effect, as that policy is not chosen; set " +
                    (keys.find(',') == std::string::npos ? keys + '=' + name : "one of " + keys + " to " + name);
  }
  return warnings;
}

}  // namespace warpsight::timing
