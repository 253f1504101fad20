#include "engine/api/cache_policies.h"

namespace warpsight::timing {
namespace {

class HashedIndexing final : public Indexing {
 public:
  void resize(std::uint32_t sets) override { sets_ = Divisor(sets); }
  std::uint32_t set_of(LineNumber line) const override { return sets_.deal(line).hand; }

  void serialize(Archive& /*archive*/) override {}

 private:
  Divisor sets_;
};

const Registration<Indexing, HashedIndexing> hash{"hash",
                                                  "Spreads runs of lines evenly over the sets, and strides at random"};

}  // namespace
}  // namespace warpsight::timing
