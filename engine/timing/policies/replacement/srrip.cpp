#include <algorithm>

#include "engine/api/cache_policies.h"

namespace warpsight::timing {
namespace {

/// Jaleel et al., ISCA 2010. A line's rank predicts how far off its next use is; a new line must be hit to be kept, so
/// a scan does not flush the cache.
class StaticRereferencePrediction final : public Replacement {
 public:
  void inserted(Line& line, const CacheAccess& access) override {
    line.rank = access.streaming ? distant : distant - 1;
  }
  void hit(Line& line, const CacheAccess& /*access*/) override { line.rank = 0; }

  Line* victim(std::span<Line> set) override {
    Line* farthest = nullptr;
    for (Line& line : set) {
      if (line.pending == 0 && (farthest == nullptr || line.rank > farthest->rank)) farthest = &line;
    }
    if (farthest == nullptr) return nullptr;
    const std::uint32_t ageing = distant - farthest->rank;
    for (Line& line : set) line.rank = std::min(line.rank + ageing, distant);
    return farthest;
  }

  void serialize(Archive& /*archive*/) override {}

 private:
  static constexpr std::uint32_t distant = 3;
};

const Registration<Replacement, StaticRereferencePrediction> srrip{
    "srrip", "Static re-reference interval prediction, with two bits"};

}  // namespace
}  // namespace warpsight::timing
