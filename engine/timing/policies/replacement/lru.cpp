#include "engine/api/cache_policies.h"

namespace warpsight::timing {
namespace {

/// A line's rank is the time of its last use, on a clock that counts uses and may wrap.
class LeastRecentlyUsed final : public Replacement {
 public:
  void inserted(Line& line, const CacheAccess& access) override { hit(line, access); }
  void hit(Line& line, const CacheAccess& access) override { line.rank = ++clock_ - (access.streaming ? long_ago : 0); }
  Line* victim(std::span<Line> set) override { return longest_ago(set, clock_); }

  void serialize(Archive& archive) override { archive(clock_); }

 private:
  static constexpr std::uint32_t long_ago = 1U << 30;

  std::uint32_t clock_ = 0;
};

const Registration<Replacement, LeastRecentlyUsed> lru{"lru", "The least recently used line, streaming data first"};

}  // namespace
}  // namespace warpsight::timing
