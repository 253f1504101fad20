#include "engine/api/cache_policies.h"

namespace warpsight::timing {
namespace {

class NextLine final : public Prefetcher {
 public:
  explicit NextLine(PolicyContext& context)
      : degree_(static_cast<unsigned>(context.setting({"degree", "Lines fetched for a miss", 1, 1, 32}))),
        distance_(static_cast<unsigned>(
            context.setting({"distance", "Lines from the miss to the first of them", 1, 1, 1 << 20}))) {}

  void read(const CacheAccess& access, bool hit, std::vector<LineNumber>& wanted) override {
    for (unsigned index = 0; !hit && index < degree_; ++index) wanted.push_back(access.line + distance_ + index);
  }

  void serialize(Archive& /*archive*/) override {}

 private:
  unsigned degree_, distance_;
};

const Registration<Prefetcher, NextLine> next_line{"next_line", "On a miss, fetches the lines that follow"};

}  // namespace
}  // namespace warpsight::timing
