#include "engine/api/dram_policies.h"

namespace warpsight::timing {
namespace {

class FirstComeFirstServed final : public DramScheduler {
 public:
  std::size_t pick(std::span<const DramAccess> /*queue*/, const Banks& /*banks*/, Ticks /*now*/) override { return 0; }

  void serialize(Archive& /*archive*/) override {}
};

const Registration<DramScheduler, FirstComeFirstServed> fcfs{"fcfs", "The oldest access, whatever its bank is doing"};

}  // namespace
}  // namespace warpsight::timing
