#include "engine/api/warp_policy.h"

namespace warpsight::timing {
namespace {

class OldestFirst final : public WarpPolicy {
 public:
  WarpId pick(const SchedulerView& warps) override { return warps.oldest(warps.ready); }

  void serialize(Archive& /*archive*/) override {}
};

const Registration<WarpPolicy, OldestFirst> oldest_first{"oldest", "The ready warp that started first"};

}  // namespace
}  // namespace warpsight::timing
