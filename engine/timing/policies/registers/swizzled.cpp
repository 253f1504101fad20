#include "engine/api/register_policy.h"

namespace warpsight::timing {
namespace {

class SwizzledBanks final : public RegisterMapping {
 public:
  explicit SwizzledBanks(PolicyContext& context) : banks_(context.config.sm.register_banks) {}

  unsigned bank_of(const Operand& operand) override { return (operand.name + operand.warp) % banks_; }

  void serialize(Archive& /*archive*/) override {}

 private:
  unsigned banks_;
};

const Registration<RegisterMapping, SwizzledBanks> swizzled{
    "swizzled", "The same after adding the warp's number, so that warps in step use different banks"};

}  // namespace
}  // namespace warpsight::timing
