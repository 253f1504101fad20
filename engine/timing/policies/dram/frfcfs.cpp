#include "engine/api/dram_policies.h"

namespace warpsight::timing {
namespace {

/// Rixner et al., ISCA 2000.
class FirstReadyFirstCome final : public DramScheduler {
 public:
  std::size_t pick(std::span<const DramAccess> queue, const Banks& banks, Ticks now) override {
    for (std::size_t index = 0; index < queue.size(); ++index) {
      if (banks.row_is_open(queue[index]) && banks.ready(queue[index]) <= now) return index;
    }
    std::size_t soonest = 0;
    Ticks soonest_ready = ~Ticks{0};
    for (std::size_t index = 0; index < queue.size() && soonest_ready > now; ++index) {
      const Ticks ready = banks.ready(queue[index]);
      if (ready >= soonest_ready) continue;
      soonest = index;
      soonest_ready = ready;
    }
    return soonest;
  }

  void serialize(Archive& /*archive*/) override {}
};

const Registration<DramScheduler, FirstReadyFirstCome> frfcfs{
    "frfcfs", "The oldest access to an open row, else the oldest whose bank is ready"};

}  // namespace
}  // namespace warpsight::timing
