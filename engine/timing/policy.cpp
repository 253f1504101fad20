#include "engine/timing/policy.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/timing/policy_catalog.h"

namespace warpsight::timing {
namespace {

/// A policy that serves several parts of the chip at once has counters for each: `l1.NAME` and `l2.NAME`.
std::string counter_prefix(const config::GpuConfig& config, const std::string& name, std::string_view instance) {
  const std::string_view part = part_of(instance);
  const bool serves_another = std::ranges::any_of(policy_slots(config), [&](const PolicySlot& slot) {
    return slot.choice.name == name && part_of(slot.choice.key) != part;
  });
  return serves_another && !part.empty() ? std::string{part} + '.' + name : name;
}

}  // namespace

std::string title_of(const PolicyEntry& entry) {
  return fmt::format("the {} \"{}\"{}{}", entry.kind, entry.name, entry.plugin.empty() ? "" : " of ", entry.plugin);
}

void refuse_answer(const PolicyEntry& entry, const std::string& answer) {
  throw InputError(title_of(entry) + ' ' + answer);
}

void blame_exception(const PolicyEntry& entry) {
  try {
    throw;
  } catch (const InputError&) {
    throw;  // It says where the fault is already.
  } catch (const std::exception& error) {
    refuse_answer(entry, fmt::format("failed: {}", error.what()));
  } catch (...) {
    refuse_answer(entry, "threw something that is not a std::exception");
  }
}

class PolicyMaker::Context final : public PolicyContext {
 public:
  Context(PolicyMaker& maker, const PolicyEntry& entry, std::string_view chosen_by, const PolicySite& site)
      : PolicyContext(maker.config_, maker.launches_, {chosen_by, site.unit, site.sub_core},
                      {maker.metrics_, site.domain, counter_prefix(maker.config_, entry.name, chosen_by)}, site.tally),
        maker_(maker),
        entry_(entry),
        cache_(site.cache) {
    metrics.of_policy = true;
  }

  double setting(const PolicySetting& setting) override {
    if (!is_plain_name(setting.name))
      refuse_answer(entry_, fmt::format("has a setting \"{}\"; use a to z, 0 to 9 and _", setting.name));
    maker_.declared_.emplace(setting.name, setting);
    const std::string key = entry_.name + '.' + setting.name;
    auto given = config.policies.find(std::string{part_of(instance)} + '.' + key);
    if (given == config.policies.end()) given = config.policies.find(key);
    if (given == config.policies.end()) return setting.fallback;
    const double value = given->second.value;
    if (value >= setting.minimum && value <= setting.maximum) return value;
    throw InputError(given->second.where, fmt::format("policies.{} is {}; it must be from {} to {}", given->first,
                                                      value, setting.minimum, setting.maximum));
  }

  const CacheView& cache() const override {
    if (cache_ == nullptr) refuse_answer(entry_, "asks for its cache, but has none");
    return *cache_;
  }

 private:
  std::shared_ptr<void>& shared_object(std::type_index type) override { return maker_.shared_[{&tally, type}]; }

  PolicyMaker& maker_;
  const PolicyEntry& entry_;
  const CacheView* cache_;
};

std::unique_ptr<Policy> PolicyMaker::make(const PolicyEntry& entry, std::string_view instance, const PolicySite& site) {
  Context context{*this, entry, instance, site};
  std::unique_ptr<Policy> policy = guarded(entry, [&] { return entry.make(context); });
  made_.emplace_back(policy.get(), &entry);
  return policy;
}

}  // namespace warpsight::timing
