#include <algorithm>

#include "engine/api/paging.h"

namespace warpsight::timing {
namespace {

class LastIn final : public PageEviction {
 public:
  std::size_t victim(std::span<const PageBlock* const> candidates) override {
    return static_cast<std::size_t>(std::ranges::max_element(candidates, {}, &PageBlock::last_migration) -
                                    candidates.begin());
  }

  void serialize(Archive& /*archive*/) override {}
};

const Registration<PageEviction, LastIn> last_in{"last_in",
                                                 "The block that came last, which suits a loop over more than fits"};

}  // namespace
}  // namespace warpsight::timing
