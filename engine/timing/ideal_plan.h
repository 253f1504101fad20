#pragma once

#include <memory>
#include <vector>

#include "engine/api/tally.h"
#include "logformat/schema/ideal.h"

namespace warpsight::timing {

/// What is ideal in one launch. sm/ideal.cpp has most of the mechanisms.
struct IdealPlan {
  using Kind = log::Ideal::Kind;

  static std::uint32_t bit(Kind kind) { return 1U << static_cast<unsigned>(kind); }
  bool has(Kind kind) const { return (anywhere & bit(kind)) != 0; }
  bool has(Kind kind, std::uint32_t instruction) const { return (by_instruction[instruction] & bit(kind)) != 0; }

  std::vector<std::uint32_t> by_instruction;  ///< A `bit` for each kind.
  std::uint32_t anywhere = 0;
  double warps_factor = 1;
};

/// The plans of the launches on the chip, for the parts that know only a request's origin.
class IdealPlans {
 public:
  void set(KernelSlot slot, std::shared_ptr<const IdealPlan> plan) {
    if (plan != nullptr && slot >= by_slot_.size()) by_slot_.resize(slot + 1);
    if (slot < by_slot_.size()) by_slot_[slot] = std::move(plan);
  }

  bool always_hits_l2(const Origin& origin) const {
    if (by_slot_.empty()) [[likely]] {
      return false;
    }
    const IdealPlan* plan = origin.kernel < by_slot_.size() ? by_slot_[origin.kernel].get() : nullptr;
    return plan != nullptr && (plan->has(IdealPlan::Kind::L2Hits, origin.instruction) ||
                               plan->has(IdealPlan::Kind::NoContention, origin.instruction));
  }

  bool has_all_resident(KernelSlot slot) const {
    return slot < by_slot_.size() && by_slot_[slot] != nullptr && by_slot_[slot]->has(IdealPlan::Kind::Resident);
  }

 private:
  std::vector<std::shared_ptr<const IdealPlan>> by_slot_;
};

}  // namespace warpsight::timing
