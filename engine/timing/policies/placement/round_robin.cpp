#include "engine/api/placement.h"

namespace warpsight::timing {
namespace {

class RoundRobinPlacement final : public Placement {
 public:
  std::optional<unsigned> place(const SmRoom& sms, std::uint64_t /*block*/) override {
    if (sms.all_empty()) next_ = 0;  // As on the card, so a kernel finds its data in the partition where it left it.
    const unsigned count = sms.count();
    for (unsigned tried = 0; tried < count; ++tried) {
      const unsigned sm = next_;
      if (++next_ == count) next_ = 0;
      if (sms.fits(sm)) return sm;
    }
    return std::nullopt;
  }

  void serialize(Archive& archive) override { archive(next_); }

 private:
  unsigned next_ = 0;
};

const Registration<Placement, RoundRobinPlacement> round_robin{"round_robin", "The next SM in turn that has room"};

}  // namespace
}  // namespace warpsight::timing
