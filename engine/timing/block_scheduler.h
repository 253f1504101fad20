#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "engine/base/port.h"
#include "engine/base/ring.h"
#include "engine/timing/kernel.h"
#include "engine/timing/network/topology.h"
#include "engine/timing/placement.h"

namespace warpsight::timing {

/// Hands blocks to SMs, by priority and then in order of launch. It keeps its own books of what each SM has free, and
/// learns of a block's end a dispatch latency after it.
class BlockScheduler final : SmRoom {
 public:
  using Send = std::function<void(unsigned sm, const BlockStart& start)>;

  BlockScheduler(const config::GpuConfig& config, const Topology& topology, PolicyMaker& policies, Tally& tally,
                 Send send);

  void add(Kernel& kernel);
  /// In order of their ends.
  void block_ended(const BlockEnd& end);

  Cycle next_event() const;
  void run(Cycle until);

  std::uint64_t blocks_out() const { return blocks_out_; }

 private:
  struct Books {
    unsigned blocks = 0, warps = 0;
    std::uint32_t registers = 0;
    Bytes shared = 0, carveout = 0;
    std::vector<std::uint16_t> blocks_of;  ///< By kernel slot.
  };

  struct Freed {
    Cycle cycle = 0;
    Kernel* kernel = nullptr;
    unsigned sm = 0;
  };

  unsigned count() const override { return config_.sm.count; }
  bool all_empty() const override { return blocks_out_ == 0; }
  bool fits(unsigned sm) const override;
  unsigned resident_warps(unsigned sm) const override { return books_[sm].warps; }

  bool dispatch(Kernel& kernel, Cycle now);
  bool reserve_cluster(unsigned first_sm);
  void book(unsigned sm, const Kernel& kernel, int blocks);

  const config::GpuConfig& config_;
  const Topology& topology_;
  std::unique_ptr<Placement> placement_;
  Send send_;
  std::vector<Books> books_;
  std::vector<Kernel*> waiting_;  ///< Those with blocks left, in order of precedence.
  Ring<Freed> freed_;
  Port port_;
  Cycle next_try_ = never;
  const Kernel* placing_ = nullptr;
  std::vector<unsigned> chosen_;
  std::uint64_t blocks_out_ = 0;
  unsigned resident_kernels_ = 0;
};

}  // namespace warpsight::timing
