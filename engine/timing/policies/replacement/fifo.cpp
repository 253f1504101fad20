#include "engine/api/cache_policies.h"

namespace warpsight::timing {
namespace {

class FirstInFirstOut final : public Replacement {
 public:
  void inserted(Line& line, const CacheAccess& /*access*/) override { line.rank = ++clock_; }
  void hit(Line& /*line*/, const CacheAccess& /*access*/) override {}
  Line* victim(std::span<Line> set) override { return longest_ago(set, clock_); }

  void serialize(Archive& archive) override { archive(clock_); }

 private:
  std::uint32_t clock_ = 0;
};

const Registration<Replacement, FirstInFirstOut> fifo{"fifo", "The line that came first, however often it was hit"};

}  // namespace
}  // namespace warpsight::timing
