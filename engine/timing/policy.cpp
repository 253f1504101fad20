#include "engine/timing/policy.h"

#include <fmt/core.h>

#include "support/text.h"

namespace warpsight::timing {

double PolicyContext::setting(const PolicySetting& setting) {
  const std::string key = metrics.prefix + '.' + std::string(setting.name);
  maker.declared_.emplace(key, setting);
  const auto given = config.policies.find(key);
  if (given == config.policies.end()) return setting.fallback;
  const double value = given->second.value;
  if (!(value >= setting.minimum && value <= setting.maximum)) {
    throw InputError(given->second.where, fmt::format("policies.{} is {}; it must be from {} to {}", key, value,
                                                      setting.minimum, setting.maximum));
  }
  return value;
}

void PolicyMaker::refuse(const config::Choice& choice, const std::vector<std::string>& names) {
  throw InputError(choice.where, fmt::format("{} is \"{}\"; choose one of: {}", choice.key, choice.name, join(names)));
}

}  // namespace warpsight::timing
