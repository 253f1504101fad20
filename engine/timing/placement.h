#pragma once

#include "engine/api/placement.h"
#include "engine/timing/policy.h"

namespace warpsight::timing {

/// The chip's placement policy, held to its contract.
class CheckedPlacement : public Instance<Placement> {
 public:
  std::size_t next_launch(const SmRoom& sms, std::span<const LaunchState* const> ready) const {
    const std::size_t index = ask([&](Placement& placement) { return placement.next_launch(sms, ready); });
    if (index < ready.size()) return index;
    refuse_answer(
        *entry, "chose index " + std::to_string(index) + " among " + std::to_string(ready.size()) + " ready launches");
  }

  unsigned quota(const SmRoom& sms, unsigned sm) const {
    return ask([&](const Placement& placement) { return placement.quota(sms, sm); });
  }

  std::optional<unsigned> place(const SmRoom& sms, std::uint64_t block) const {
    const std::optional<unsigned> sm = ask([&](Placement& placement) { return placement.place(sms, block); });
    if (!sm || (*sm < sms.count() && sms.fits(*sm))) return sm;
    refuse_answer(*entry, "sent block " + std::to_string(block) + " to SM " + std::to_string(*sm) +
                              (*sm < sms.count() ? ", where it does not fit" : ", which the chip does not have"));
  }
};

}  // namespace warpsight::timing
