#include "engine/api/register_policy.h"

namespace warpsight::timing {
namespace {

class BanksByNumber final : public RegisterMapping {
 public:
  explicit BanksByNumber(PolicyContext& context) : banks_(context.config.sm.register_banks) {}

  unsigned bank_of(const Operand& operand) override { return operand.name % banks_; }

  void serialize(Archive& /*archive*/) override {}

 private:
  unsigned banks_;
};

const Registration<RegisterMapping, BanksByNumber> by_number{
    "by_number", "The register's number modulo the number of banks, as from Volta on"};

}  // namespace
}  // namespace warpsight::timing
