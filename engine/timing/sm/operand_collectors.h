#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "engine/api/register_policy.h"
#include "engine/base/port.h"
#include "engine/timing/policy.h"
#include "engine/timing/sm/register_file.h"

namespace warpsight::timing {

/// A sub-core's register banks, and the units in which issued instructions wait for their operands. Each bank serves
/// its reads in the order of issue.
class OperandCollectors {
 public:
  struct Outcome {
    unsigned conflicts = 0;  ///< Reads that found their bank busy.
    Cycles delay = 0;        ///< Of its result, beyond the reading that its unit's latency includes.
    Cycle next_free = 0;     ///< When there is a collector for another instruction.
  };

  OperandCollectors(const config::SmConfig& config, Instance<RegisterMapping> mapping)
      : mapping_(std::move(mapping)),
        read_ticks_(ceil_div(ticks_at(1), Ticks{config.bank_ports})),
        banks_(config.register_banks),
        free_(config.operand_collectors) {}

  /// `reused` has a bit for each operand that need not be read. A collector is free at `now`.
  Outcome collect(std::span<const isa::Register> operands, std::uint32_t reused, WarpId warp, Cycle now) {
    Outcome outcome;
    Cycle last_read = now;
    for (unsigned position = 0; position < operands.size(); ++position, reused >>= 1) {
      if ((reused & 1) != 0) continue;
      const Cycle read = bank_of({operands[position], position, warp}).take(now, read_ticks_);
      outcome.conflicts += read > now;
      last_read = std::max(last_read, read);
    }
    *std::ranges::min_element(free_) = last_read + 1;
    outcome.delay = static_cast<Cycles>(std::max(last_read, now + read_lag) - (now + read_lag));
    outcome.next_free = std::ranges::min(free_);
    return outcome;
  }

  void serialize(Archive& archive) { archive(banks_, free_); }

 private:
  Port& bank_of(const RegisterMapping::Operand& operand) {
    const unsigned bank = mapping_.ask([&](RegisterMapping& policy) { return policy.bank_of(operand); });
    if (bank >= banks_.size())
      refuse_answer(*mapping_.entry, "chose bank " + std::to_string(bank) + " of " + std::to_string(banks_.size()));
    return banks_[bank];
  }

  Instance<RegisterMapping> mapping_;
  Ticks read_ticks_;
  std::vector<Port> banks_;
  std::vector<Cycle> free_;
};

}  // namespace warpsight::timing
