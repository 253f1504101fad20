#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <tuple>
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
  /// Gives a kernel its slot.
  using Admit = std::function<void(Kernel& kernel)>;

  BlockScheduler(const config::GpuConfig& config, const Topology& topology, PolicyMaker& policies, Tally& tally,
                 Send send, Admit admit);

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

  /// Kernels that have not begun and are alike in priority, latency and a block's needs, so that none can pass another.
  /// Only as many as could be resident are in `waiting_`.
  struct Line {
    unsigned waiting = 0;
    std::deque<Kernel*> behind;
  };
  using Likeness = std::tuple<int, Cycle, std::uint32_t, unsigned, unsigned, std::uint32_t, Bytes>;
  static Likeness likeness(const Kernel& kernel);

  unsigned count() const override { return config_.sm.count; }
  bool all_empty() const override { return blocks_out_ == 0; }
  bool fits(unsigned sm) const override;
  unsigned resident_warps(unsigned sm) const override { return books_[sm].warps; }

  void let_wait(Kernel& kernel);
  void leave_line(const Kernel& kernel);
  bool dispatch(Kernel& kernel, Cycle now);
  bool reserve_cluster(unsigned first_sm);
  void book(unsigned sm, const Kernel& kernel, int blocks);

  const config::GpuConfig& config_;
  const Topology& topology_;
  std::unique_ptr<Placement> placement_;
  Send send_;
  Admit admit_;
  std::vector<Books> books_;
  std::vector<Kernel*> waiting_;  ///< Those with blocks left, in order of precedence.
  std::map<Likeness, Line> lines_;
  Ring<Freed> freed_;
  Port port_;
  Cycle next_try_ = never;
  const Kernel* placing_ = nullptr;
  std::vector<unsigned> chosen_;
  std::uint64_t blocks_out_ = 0;
  unsigned resident_kernels_ = 0;
};

}  // namespace warpsight::timing
