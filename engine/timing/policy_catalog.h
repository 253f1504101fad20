#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/api/registry.h"

namespace warpsight::timing {

/// A setting that chooses a policy.
struct PolicySlot {
  const config::Choice& choice;
  std::string_view kind;
  bool may_be_none = false;
};
std::vector<PolicySlot> policy_slots(const config::GpuConfig& config);

/// "l2" of "l2.prefetcher", and "tlb.l2" of "tlb.l2_prefetcher".
inline std::string_view part_of(std::string_view key) {
  return key.substr(0, key.find(key.starts_with("tlb.") ? '_' : '.'));
}
/// Whether a GPU file, a formula and a command line can all spell it.
bool is_plain_name(std::string_view name);

struct PolicyInfo {
  std::string name, description;
  std::vector<std::string> chosen_by;  ///< The settings that can name it. None for an observer.
  std::vector<std::string> in_use_by;  ///< Those that do.
  std::vector<PolicySetting> settings;
};

/// Every policy and observer of this build and its plug-ins. Throws InputError if two have one name, or if `config`
/// names another, or gives a policy a setting that it does not declare or a value that it cannot take.
std::vector<PolicyInfo> checked_policies(const config::GpuConfig& config);

/// A warning for each setting in `config` of a policy that it does not choose, by the setting's key. Throws likewise.
std::map<std::string, std::string> unused_policy_settings(const config::GpuConfig& config);

}  // namespace warpsight::timing
