// An observer whose hardware costs energy.
#include "engine/api/observers.h"

namespace warpsight::timing {
namespace {

class Costly final : public WarpObserver {
 public:
  explicit Costly(PolicyContext& context)
      : lookups_(context.metrics, "lookups", "lookups", "One for each issue", {.picojoules = 5}),
        tally_(context.tally) {
    context.metrics.add_watts(0.5);
  }

  void issued(const WarpState& warp, Cycle /*now*/) override { tally_.add(lookups_, warp.origin); }

 private:
  Counter lookups_;
  Tally& tally_;
};

const Registration<WarpObserver, Costly> costly{"costly", "Costs energy"};

}  // namespace
}  // namespace warpsight::timing
