#include "engine/api/register_policy.h"

namespace warpsight::timing {
namespace {

class BanksByPosition final : public RegisterMapping {
 public:
  explicit BanksByPosition(PolicyContext& context) : banks_(context.config.sm.register_banks) {}

  unsigned bank_of(const Operand& operand) override { return operand.position % banks_; }

  void serialize(Archive& /*archive*/) override {}

 private:
  unsigned banks_;
};

const Registration<RegisterMapping, BanksByPosition> by_position{
    "by_position", "An instruction's operands take the banks in turn, as a perfect assembler would have it"};

}  // namespace
}  // namespace warpsight::timing
