#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/registry.h"
#include "engine/base/tally.h"
#include "engine/config/gpu_config.h"

namespace warpsight::timing {

/// A number under `[policies.POLICY]`.
struct PolicySetting {
  std::string_view name, description;
  double fallback = 0, minimum = 0, maximum = 0;
};

class PolicyMaker;

/// What a policy's constructor may ask for. Each unit has its own instance of a policy.
struct PolicyContext {
  const config::GpuConfig& config;
  MetricGroup metrics;  ///< For the policy's own counters, whose names begin with the policy's.
  Tally& tally;         ///< Outlives the policy.
  PolicyMaker& maker;

  /// Declares one of the policy's settings, and returns its value.
  double setting(const PolicySetting& setting);
};

/// The base of every kind of policy.
class Policy {
 public:
  using Context = PolicyContext;
  virtual ~Policy() = default;
};

/// Makes the policies that a configuration names.
class PolicyMaker {
 public:
  PolicyMaker(const config::GpuConfig& config, MetricRegistry& metrics) : config_(config), metrics_(metrics) {}

  template <class Interface>
  std::unique_ptr<Interface> make(const config::Choice& choice, Domain domain, Tally& tally) {
    const auto& entries = Registry<Interface>::entries();
    const auto entry = entries.find(choice.name);
    if (entry == entries.end()) {
      std::vector<std::string> names;
      if (Interface::optional) names.emplace_back("none");
      if (Interface::optional && choice.name == "none") return nullptr;
      for (const auto& known : entries) names.push_back(known.first);
      refuse(choice, names);
    }
    PolicyContext context{config_, {metrics_, domain, choice.name}, tally, *this};
    return entry->second.make(context);
  }

  /// Every setting that the policies made so far have declared, by "POLICY.KEY".
  const std::map<std::string, PolicySetting>& declared() const { return declared_; }

 private:
  friend struct PolicyContext;

  [[noreturn]] static void refuse(const config::Choice& choice, const std::vector<std::string>& names);

  const config::GpuConfig& config_;
  MetricRegistry& metrics_;
  std::map<std::string, PolicySetting> declared_;
};

}  // namespace warpsight::timing
