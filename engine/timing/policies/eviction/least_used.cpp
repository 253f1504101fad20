#include <algorithm>

#include "engine/api/paging.h"

namespace warpsight::timing {
namespace {

class LeastRecentlyUsedBlock final : public PageEviction {
 public:
  std::size_t victim(std::span<const PageBlock* const> candidates) override {
    return static_cast<std::size_t>(std::ranges::min_element(candidates, {}, &PageBlock::last_use) -
                                    candidates.begin());
  }

  void serialize(Archive& /*archive*/) override {}
};

const Registration<PageEviction, LeastRecentlyUsedBlock> least_used{"least_used",
                                                                    "The block that kernels last used longest ago"};

}  // namespace
}  // namespace warpsight::timing
