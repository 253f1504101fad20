#include <algorithm>
#include <numeric>
#include <vector>

#include "engine/api/placement.h"

namespace warpsight::timing {
namespace {

/// Hopper fills an empty chip in rounds of one block for each SM. A round is spread evenly over the GPCs, but its
/// blocks are numbered GPC by GPC, so neighbouring blocks, which often read the same data, share a link to L2.
class GpcPlacement final : public Placement {
 public:
  std::optional<unsigned> place(const SmRoom& sms, std::uint64_t block) override {
    const LaunchState& launch = sms.launch();
    const unsigned count = sms.count();
    if (sms.all_empty()) {
      next_ = 0;
      if (block == 0 && launch.blocks_in_cluster == 1) filling_ = launch.id;
    }
    if (filling_ == launch.id && block / count < launch.blocks_per_sm) {
      if (block % count == 0) plan_round(sms, std::min<std::uint64_t>(launch.blocks - block, count));
      if (const unsigned sm = round_[block % count]; sms.fits(sm)) return sm;
    }
    for (unsigned tried = 0; tried < count; ++tried) {
      const unsigned sm = next_;
      if (++next_ == count) next_ = 0;
      if (sms.fits(sm)) return sm;
    }
    return std::nullopt;
  }

  void serialize(Archive& archive) override { archive(filling_, round_, next_); }

 private:
  void plan_round(const SmRoom& sms, std::size_t blocks) {
    round_.resize(blocks);
    std::iota(round_.begin(), round_.end(), 0);
    std::ranges::stable_sort(round_, {}, [&](unsigned sm) { return sms.gpc_of(sm); });
    next_ = static_cast<unsigned>(blocks % sms.count());
  }

  std::optional<KernelId> filling_;
  std::vector<unsigned> round_;
  unsigned next_ = 0;
};

const Registration<Placement, GpcPlacement> by_gpc{
    "by_gpc", "Neighbouring blocks share a GPC while a launch fills an empty chip; after that, as round_robin"};

}  // namespace
}  // namespace warpsight::timing
