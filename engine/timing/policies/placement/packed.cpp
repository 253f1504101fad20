#include "engine/api/placement.h"

namespace warpsight::timing {
namespace {

/// Neighbouring blocks share an L1, but a small grid leaves SMs idle.
class PackedPlacement final : public Placement {
 public:
  std::optional<unsigned> place(const SmRoom& sms, std::uint64_t /*block*/) override {
    std::optional<unsigned> fullest;
    for (unsigned sm = 0; sm < sms.count(); ++sm) {
      if (sms.fits(sm) && (!fullest || sms.resident_warps(sm) > sms.resident_warps(*fullest))) fullest = sm;
    }
    return fullest;
  }

  void serialize(Archive& /*archive*/) override {}
};

const Registration<Placement, PackedPlacement> packed{"packed", "The fullest SM that has room"};

}  // namespace
}  // namespace warpsight::timing
