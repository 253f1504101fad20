#include "engine/api/paging.h"

namespace warpsight::timing {
namespace {

class OnDemand final : public Migration {
 public:
  void faulted(const PageBlock& block, std::span<const PageFault> faults, std::vector<AddressRange>& wanted) override {
    for (const PageFault& fault : faults) wanted.push_back(block.range(fault.page));
  }

  void serialize(Archive& /*archive*/) override {}
};

const Registration<Migration, OnDemand> on_demand{"on_demand", "Only the pages that fault"};

}  // namespace
}  // namespace warpsight::timing
