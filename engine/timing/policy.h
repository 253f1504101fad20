#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "engine/api/cache.h"
#include "engine/api/registry.h"

// How the timing model makes and calls policies. Any of them may be a user's, so each answer is checked.

namespace warpsight::timing {

/// `the prefetcher "mine" of idea.cpp`.
std::string title_of(const PolicyEntry& entry);
/// These throw InputError. The second must be called while an exception is being handled.
[[noreturn]] void refuse_answer(const PolicyEntry& entry, const std::string& answer);
[[noreturn]] void blame_exception(const PolicyEntry& entry);

/// Calls into a policy so that whatever it throws is told under its name.
template <class Call>
decltype(auto) guarded(const PolicyEntry& entry, Call&& call) {
  try {
    return call();
  } catch (...) {
    blame_exception(entry);
  }
}

/// One unit's object of a policy, or none.
template <class Interface>
struct Instance {
  explicit operator bool() const { return policy != nullptr; }

  template <class Question>
  decltype(auto) ask(Question&& question) const {
    return guarded(*entry, [&]() -> decltype(auto) { return question(*policy); });
  }

  std::unique_ptr<Interface> policy;
  const PolicyEntry* entry = nullptr;
};

/// The unit that a policy is made for.
struct PolicySite {
  Domain domain;
  unsigned unit;
  Tally& tally;
  const CacheView* cache = nullptr;
  unsigned sub_core = 0;
};

/// Makes the policies that a configuration names, and every observer.
class PolicyMaker {
 public:
  PolicyMaker(const config::GpuConfig& config, MetricRegistry& metrics, const Launches& launches)
      : config_(config), metrics_(metrics), launches_(launches) {}

  const Launches& launches() const { return launches_; }

  /// None if the choice is "none". The choice has been checked: see policy_catalog.h.
  template <class Interface>
  Instance<Interface> make(const config::Choice& choice, const PolicySite& site) {
    for (const PolicyEntry& entry : registered_policies()) {
      if (entry.kind == Interface::kind && entry.name == choice.name)
        return make_as<Interface>(entry, choice.key, site);
    }
    return {};
  }

  template <class Interface>
  std::vector<Instance<Interface>> make_observers(const PolicySite& site) {
    std::vector<Instance<Interface>> all;
    for (const PolicyEntry& entry : registered_policies()) {
      if (entry.kind == Interface::kind) all.push_back(make_as<Interface>(entry, "", site));
    }
    return all;
  }

  std::unique_ptr<Policy> make(const PolicyEntry& entry, std::string_view instance, const PolicySite& site);

  /// The settings that the policies made so far have declared, by name.
  const std::map<std::string, PolicySetting>& declared() const { return declared_; }

  /// These are about all that it has made, which must still be there.
  void require_serializable() const;
  void serialize(Archive& archive);

 private:
  class Context;

  template <class Interface>
  Instance<Interface> make_as(const PolicyEntry& entry, std::string_view instance, const PolicySite& site) {
    return {std::unique_ptr<Interface>{static_cast<Interface*>(make(entry, instance, site).release())}, &entry};
  }

  const config::GpuConfig& config_;
  MetricRegistry& metrics_;
  const Launches& launches_;
  std::map<std::string, PolicySetting> declared_;
  std::vector<std::pair<Policy*, const PolicyEntry*>> made_;
  std::map<std::pair<const Tally*, std::type_index>, std::shared_ptr<void>> shared_;  ///< A unit is known by its tally.
};

}  // namespace warpsight::timing
