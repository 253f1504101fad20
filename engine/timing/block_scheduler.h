#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "engine/base/port.h"
#include "engine/base/ring.h"
#include "engine/timing/chip_launch.h"
#include "engine/timing/component.h"
#include "engine/timing/placement.h"

namespace warpsight::timing {

/// Hands blocks to SMs, by priority and then in order of launch. It keeps its own account of what each SM holds,
/// and learns of a block's end a dispatch latency after it.
class BlockScheduler final : SmRoom {
 public:
  using Send = std::function<void(unsigned sm, const BlockStart& start)>;
  /// Gives a kernel its slot.
  using Admit = std::function<void(ChipLaunch& kernel)>;

  BlockScheduler(const ChipWiring& chip, Tally& tally, Send send, Admit admit);

  void add(ChipLaunch& kernel);
  /// In order of their ends.
  void block_ended(const BlockEnd& end);

  Cycle next_event() const;
  void run(Cycle until);

  std::uint64_t blocks_out() const { return blocks_out_; }

  /// While no launch has blocks left to place.
  void serialize(Archive& archive, const std::function<ChipLaunch*(KernelSlot)>& launch_in);

 private:
  struct SmLoad {
    unsigned blocks = 0, warps = 0;
    std::uint32_t registers = 0;
    Bytes shared = 0, carveout = 0;
    std::vector<std::uint16_t> blocks_of, warps_of;  ///< By kernel slot.
  };

  struct Freed {
    Cycle cycle = 0;
    ChipLaunch* kernel = nullptr;
    unsigned sm = 0;
    bool block = true, warps = true;
  };

  /// Kernels that have not begun and are alike in priority, latency and a block's needs, so that none can pass another.
  /// Only as many as could be resident are in `waiting_`.
  struct Queue {
    unsigned waiting = 0;
    std::deque<ChipLaunch*> behind;
  };
  using Likeness = std::tuple<int, Cycle, std::uint32_t, unsigned, unsigned, std::uint32_t, Bytes>;
  static Likeness likeness(const ChipLaunch& kernel);

  Cycle now() const override { return now_; }
  unsigned count() const override { return config_.sm.count; }
  unsigned gpc_of(unsigned sm) const override { return topology_.clusters().at(sm); }
  bool all_empty() const override { return blocks_out_ == 0; }
  unsigned resident_warps(unsigned sm) const override { return loads_.at(sm).warps; }
  unsigned resident_blocks(unsigned sm, const LaunchState& launch) const override;
  std::span<const StreamId> busy_streams() const override { return busy_streams_; }
  const LaunchState& launch() const override;
  bool fits(unsigned sm) const override;

  void take_room_back();
  void dispatch_ready();
  void note_stream(StreamId stream, int launches);
  void let_wait(ChipLaunch& kernel);
  void leave_queue(const ChipLaunch& kernel);
  bool dispatch(ChipLaunch& kernel);
  bool reserve_cluster(std::span<const unsigned> sms, unsigned first_sm);
  void book(unsigned sm, const ChipLaunch& kernel, int blocks);
  void book_blocks(unsigned sm, const ChipLaunch& kernel, int blocks);
  void book_warps(unsigned sm, const ChipLaunch& kernel, int blocks);

  const config::GpuConfig& config_;
  const Topology& topology_;
  CheckedPlacement placement_;
  Send send_;
  Admit admit_;
  std::vector<SmLoad> loads_;
  std::vector<ChipLaunch*> waiting_;  ///< Those with blocks left, in order of precedence.
  std::map<Likeness, Queue> queues_;
  Ring<Freed> freed_;
  Port port_;
  Cycle now_ = 0, next_try_ = never;
  std::vector<const LaunchState*> ready_, refused_;
  std::map<StreamId, int> launches_of_stream_;
  std::vector<StreamId> busy_streams_;
  const ChipLaunch* placing_ = nullptr;
  std::vector<unsigned> chosen_;
  std::map<std::uint32_t, std::vector<std::vector<unsigned>>> sms_for_clusters_;  ///< By the cluster's size.
  std::uint64_t blocks_out_ = 0;
  unsigned resident_kernels_ = 0;
};

}  // namespace warpsight::timing
