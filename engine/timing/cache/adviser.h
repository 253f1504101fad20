#pragma once

#include "engine/api/cache.h"
#include "engine/isa/grid.h"

namespace warpsight::timing {

/// Says what one issued instruction asks of L2 for each of its lines. Its own priority or policy comes before the
/// launch's window.
class Adviser {
 public:
  Adviser(const isa::Instruction& instruction, const isa::Step& step, const AccessWindow& window)
      : own_{instruction.advice.eviction,
             instruction.kind == isa::Kind::BulkCopy ? step.bulk.fetch_sectors : instruction.advice.fetch_sectors},
        policy_(instruction.advice.has_policy ? step.policy : EvictionPolicy{0}),
        window_(instruction.advice.has_policy || own_.eviction != Eviction::Unchanged || window.bytes == 0 ? nullptr
                                                                                                           : &window) {}

  LineAdvice at(LineNumber line) const {
    if (policy_.handle() == 0 && window_ == nullptr) [[likely]]
      return own_;
    const Address address = line * config::line_bytes;
    return {window_ != nullptr ? window_->at(address) : policy_.at(address), own_.fetch_sectors};
  }

 private:
  LineAdvice own_;
  EvictionPolicy policy_;
  const AccessWindow* window_;
};

}  // namespace warpsight::timing
