#include "engine/api/dram_policies.h"

namespace warpsight::timing {
namespace {

/// Rixner et al., ISCA 2000.
class FirstReadyFirstCome final : public DramScheduler {
 public:
  std::size_t pick(std::span<const DramAccess> queue, const Banks& banks, Ticks now) override {
    std::size_t soonest = 0;
    Ticks soonest_ready = ~Ticks{0};
    const auto consider = [&](std::size_t index) {
      const Ticks ready = banks.ready(queue[index]);
      const bool sooner = ready < soonest_ready || (ready == soonest_ready && index < soonest);
      soonest = sooner ? index : soonest;
      soonest_ready = sooner ? ready : soonest_ready;
      return ready;
    };
    for (std::size_t index = 0; index < queue.size(); ++index) {
      if (banks.row_is_open(queue[index]) && consider(index) <= now) return index;
    }
    const Ticks best_possible = std::max(now, banks.next_new_row());
    for (std::size_t index = 0; index < queue.size() && soonest_ready >= banks.next_new_row(); ++index) {
      if (!banks.row_is_open(queue[index]) && consider(index) <= best_possible) break;
    }
    return soonest;
  }

  void serialize(Archive& /*archive*/) override {}
};

const Registration<DramScheduler, FirstReadyFirstCome> frfcfs{
    "frfcfs", "The oldest access to an open row, else the oldest whose bank is ready"};

}  // namespace
}  // namespace warpsight::timing
