#include <algorithm>

#include "engine/api/paging.h"

namespace warpsight::timing {
namespace {

class FirstIn final : public PageEviction {
 public:
  std::size_t victim(std::span<const PageBlock* const> candidates) override {
    return static_cast<std::size_t>(std::ranges::min_element(candidates, {}, &PageBlock::last_migration) -
                                    candidates.begin());
  }

  void serialize(Archive& /*archive*/) override {}
};

const Registration<PageEviction, FirstIn> first_in{
    "first_in", "The block that pages last came to longest ago, as in NVIDIA's driver"};

}  // namespace
}  // namespace warpsight::timing
