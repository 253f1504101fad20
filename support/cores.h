#pragma once

#include <optional>
#include <string_view>

namespace warpsight {

/// The cores that this process may use: those of its affinity mask, or fewer if its container has a quota.
unsigned usable_cores();

/// The cores that a cgroup's `cpu.max` allows, rounded up; nothing if it sets no limit.
std::optional<unsigned> cores_of_quota(std::string_view cpu_max);

}  // namespace warpsight
