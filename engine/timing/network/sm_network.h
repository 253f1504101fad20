#pragma once

#include <vector>

#include "engine/base/port.h"
#include "engine/timing/network/topology.h"

namespace warpsight::timing {

/// Data on its way from one SM's shared memory to another's.
struct SmTransfer {
  Cycle cycle = 0;
  std::uint32_t operation = 0;  ///< Of the SM that asked for it.
  std::uint32_t bytes = 0;
  std::uint16_t asker = 0, from = 0, to = 0;
  bool from_l2 = false;  ///< One receiver's part of a multicast.
};

/// What joins the SMs of a GPC. Each SM has a way out and a way in, and a GPC's transfers share one way between them.
class SmNetwork {
 public:
  /// Cycles for which a transfer waited behind others, and when its last byte had passed.
  struct Passage {
    Cycles waited;
    Cycle done;
  };

  SmNetwork(const config::GpuConfig& config, const Topology& topology)
      : config_(config), topology_(topology), sms_(config.sm.count), gpcs_(config.sm.clusters) {}

  /// In order of their cycles.
  Passage carry(const SmTransfer& transfer) {
    Passage passage{0, transfer.cycle};
    Cycle start = transfer.cycle;
    const auto pass = [&](Port& port, double bytes_per_cycle) {
      const Ticks duration = ticks_of(transfer.bytes / bytes_per_cycle);
      start = port.take(start, duration);
      passage = {static_cast<Cycles>(start - transfer.cycle), std::max(passage.done, start + cycle_of(duration))};
    };
    if (transfer.from_l2) {
      pass(sms_[transfer.to].multicasts, std::min(config_.xbar.sm_read_bytes, config_.tma.load_bytes));
    } else {
      pass(sms_[transfer.from].out, config_.shared.remote_out_bytes);
      pass(gpcs_[topology_.cluster_of(transfer.from)], config_.shared.remote_gpc_bytes);
      pass(sms_[transfer.to].in, config_.shared.remote_in_bytes);
    }
    return passage;
  }

  void serialize(Archive& archive);

 private:
  struct Ways {
    Port out, in, multicasts;
  };

  const config::GpuConfig& config_;
  const Topology& topology_;
  std::vector<Ways> sms_;
  std::vector<Port> gpcs_;
};

}  // namespace warpsight::timing
