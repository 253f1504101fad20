#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/config/gpu_config.h"
#include "engine/timing/policy.h"

namespace warpsight::timing {

struct PolicyInfo {
  std::string chosen_by;  ///< The settings that can name it.
  std::string name, description;
  std::vector<PolicySetting> settings;
  bool chosen = false;
};

/// Every policy that this build has. Throws InputError if `config` names another, or gives a policy a setting that it
/// does not declare or a value that it cannot take.
std::vector<PolicyInfo> checked_policies(const config::GpuConfig& config);

/// A warning for each setting in `config` of a policy that it does not choose, by the setting's key. Throws likewise.
std::map<std::string, std::string> unused_policy_settings(const config::GpuConfig& config);

}  // namespace warpsight::timing
