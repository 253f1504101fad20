#include "engine/config/gpcs.h"

#include <algorithm>

namespace warpsight::config {
namespace {

constexpr unsigned sms_in_pair = 2;

}  // namespace

std::vector<unsigned> gpc_of_each_sm(const SmConfig& sm) {
  const unsigned left_over = sm.count % (sms_in_pair * sm.clusters), dealt_evenly = sm.count - left_over;
  // A chip with less than a pair for each GPC still has all its GPCs.
  const unsigned larger_gpcs = dealt_evenly == 0 ? sm.clusters : ceil_div(left_over, sms_in_pair);
  std::vector<unsigned> gpcs(sm.count);
  for (unsigned number = 0; number < sm.count; ++number)
    gpcs[number] = number < dealt_evenly ? number % sm.clusters : (number - dealt_evenly) % larger_gpcs;
  return gpcs;
}

std::vector<std::vector<unsigned>> sms_for_clusters(const SmConfig& sm, std::uint64_t blocks_in_cluster) {
  std::vector<std::vector<unsigned>> members(sm.clusters);
  unsigned number = 0;
  for (const unsigned gpc : gpc_of_each_sm(sm)) members[gpc].push_back(number++);
  if (blocks_in_cluster > sms_in_pair && members.size() > 1) {
    std::vector<unsigned>& last = members.back();
    last.resize(last.size() - std::min<std::size_t>(sm.lone_sms, last.size() / 2));
  }
  return members;
}

std::uint64_t resident_clusters(const SmConfig& sm, std::uint64_t blocks_in_cluster, unsigned blocks_per_sm) {
  std::uint64_t clusters = 0;
  for (const std::vector<unsigned>& sms : sms_for_clusters(sm, blocks_in_cluster))
    clusters += sms.size() * blocks_per_sm / blocks_in_cluster;
  return clusters;
}

}  // namespace warpsight::config
