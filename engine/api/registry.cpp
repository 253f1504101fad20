#include "engine/api/registry.h"

namespace warpsight::timing {

std::deque<PolicyEntry>& registered_policies() {
  static std::deque<PolicyEntry> all;
  return all;
}

}  // namespace warpsight::timing
