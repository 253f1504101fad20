#include "support/cores.h"

#include <sched.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <sstream>
#include <string>

namespace warpsight {

std::optional<unsigned> cores_of_quota(std::string_view cpu_max) {
  std::istringstream words{std::string{cpu_max}};
  std::uint64_t quota = 0, period = 0;
  if (!(words >> quota >> period) || quota == 0 || period == 0) return std::nullopt;
  return static_cast<unsigned>((quota + period - 1) / period);
}

unsigned usable_cores() {
  cpu_set_t mask;
  const unsigned cores = sched_getaffinity(0, sizeof mask, &mask) == 0 ? static_cast<unsigned>(CPU_COUNT(&mask)) : 1;
  std::ifstream file{"/sys/fs/cgroup/cpu.max"};
  std::string line;
  std::getline(file, line);
  return std::min(cores, cores_of_quota(line).value_or(cores));
}

}  // namespace warpsight
