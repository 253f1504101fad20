#include <array>
#include <unordered_map>

#include "engine/api/cache_policies.h"

namespace warpsight::timing {
namespace {

/// After Tian et al., GPGPU 2015: learns which instructions bring lines that are evicted without a hit, and gives
/// their misses no line. One in a few still gets one, so that the verdict can change.
class DeadPc final : public Bypass {
 public:
  explicit DeadPc(PolicyContext& context)
      : threshold_(static_cast<unsigned>(
            context.setting({"threshold", "Dead lines in a row after which an instruction bypasses", 8, 1, 255}))) {}

  bool bypasses(const CacheAccess& access) override {
    return dead_in_a_row_[entry_of(access)] >= threshold_ && ++misses_ % trial_interval != 0;
  }

  void inserted(const CacheAccess& access) override {
    if (access.kind != AccessKind::Copy) brought_by_[access.line] = entry_of(access);
  }

  void evicted(const Line& line) override {
    const auto entry = brought_by_.find(line.number);
    if (entry == brought_by_.end()) return;
    unsigned& dead = dead_in_a_row_[entry->second];
    dead = line.reused ? 0 : std::min(dead + 1, threshold_);
    brought_by_.erase(entry);
  }

  void serialize(Archive& archive) override { archive(misses_, dead_in_a_row_, brought_by_); }

 private:
  static constexpr unsigned entries = 128, trial_interval = 32;

  static unsigned entry_of(const CacheAccess& access) { return scatter(access.origin.instruction, entries); }

  unsigned threshold_;
  unsigned misses_ = 0;
  std::array<unsigned, entries> dead_in_a_row_{};
  std::unordered_map<LineNumber, unsigned> brought_by_;
};

const Registration<Bypass, DeadPc> dead_pc{"dead_pc",
                                           "Bypasses for instructions whose lines are evicted without a hit"};

}  // namespace
}  // namespace warpsight::timing
