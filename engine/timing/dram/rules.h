#pragma once

#include "engine/api/dram_policies.h"

namespace warpsight::timing {

/// How a channel's banks are arranged. Neighbouring numbers lie in different pseudo-channels, and then groups.
struct BankLayout {
  explicit BankLayout(const config::DramConfig& dram)
      : banks(dram.banks), pseudo_channels(std::min(dram.pseudo_channels, banks)), groups(dram.bank_groups) {}

  struct Position {
    std::uint8_t pseudo_channel, bank, group;
  };

  Position of(unsigned bank) const {
    const auto within = static_cast<std::uint32_t>(pseudo_channels.quotient(bank));
    return {static_cast<std::uint8_t>(bank - within * pseudo_channels.value()), static_cast<std::uint8_t>(within),
            static_cast<std::uint8_t>(within - groups.quotient(within) * groups.value())};
  }

  unsigned banks;
  Divisor pseudo_channels, groups;
};

/// A GPU's DRAM timings, in ticks of the SM clock.
struct DramRules {
  DramRules() = default;
  /// For SMs that run at this share of their full clock.
  DramRules(const config::GpuConfig& config, double share);

  Banks::Timing banks;
  Ticks burst = 0;   ///< One sector on the bus of a pseudo-channel, which is also tCCD_S.
  Ticks stride = 0;  ///< Between the column commands of one access: tCCD_L in whole bursts.
  Ticks read_data = 0, write_data = 0;
  Ticks read_to_write = 0, write_to_read = 0;  ///< From one column command to the next.
  Ticks activate_interval = 0, write_interval = 0;
  Ticks write_wait = 0;
  Ticks refresh_step = 0;  ///< From one set of banks to the next.
  Cycles latency = 0;
};

}  // namespace warpsight::timing
