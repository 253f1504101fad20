#pragma once

#include <optional>
#include <queue>
#include <tuple>
#include <vector>

#include "engine/timing/cache/instruction_cache.h"
#include "engine/timing/chip_launch.h"
#include "engine/timing/follower.h"
#include "engine/timing/sm/memory_pipeline.h"
#include "engine/timing/sm/operand_collectors.h"
#include "engine/timing/sm/sub_core.h"
#include "engine/timing/sm/warp.h"
#include "engine/timing/warming.h"

namespace warpsight::timing {

/// A streaming multiprocessor. sm.cpp has its blocks and instruction fetch, issue.cpp its clock and schedulers,
/// operations.cpp what outlasts an issue, products.cpp its `wgmma`, stalls.h the counting of warp states,
/// waits.cpp whom they are charged to, ../ideal/warps.cpp what-ifs, inspect.cpp what is recorded for people to look at,
/// and host_cache.cpp hints to the host.
class Sm final : OperationListener, WarpDirectory {
 public:
  Sm(const SmWiring& wiring, unsigned index, Ledger& ledger);

  /// Asks the host for what this object points to. Call it some time after asking for the object, and before `run`.
  void warm_parts();
  /// Simulates every cycle before `until`, which is no later than the window's edge. Returns its next event's.
  Cycle run(Cycle until);
  void wake(const isa::Wakeup& wakeup, Cycle now);

  /// Brings the counts of warp states and active time up to `now`.
  void settle(Cycle now);
  void clear_caches(Cycle now);
  void warm_code(const CodeUse& use);

  /// Makes room for a kernel's own counts.
  void admit(KernelSlot slot);
  Cycle active_cycles(KernelSlot slot, Cycle now) const;
  bool empty() const { return blocks_by_age_.empty(); }
  std::uint64_t issued() const { return issued_; }

  void record_detail(Cycle from, Cycle to);
  /// Appends the spans of its followed blocks that have ended since the last call.
  void take_pipelines(std::vector<log::PipelineSpan>& spans);
  void describe_warps(Cycle now, std::vector<log::WarpSnapshot>& warps) const;

  bool at_rest() const;
  void serialize(Archive& archive);

  Tally& tally() { return tally_; }
  SmLink& link() { return link_; }
  InstructionCache& instructions() { return instructions_; }
  const MemoryPipeline& memory() const { return memory_; }
  MemoryPipeline& memory() { return memory_; }

  Ring<BlockStart> arriving;
  std::vector<BlockEnd> ended;
  bool has_multiplied = false;  ///< With a tensor core, since this was last reset.
  log::Detail detail;

 private:
  struct ResidentBlock {
    ChipLaunch* kernel = nullptr;
    isa::Block* source = nullptr;
    std::uint64_t index = 0;
    Cycle start = 0;
    unsigned live_warps = 0;
    std::array<std::uint16_t, warp_size> warps{};
    ClusterSms cluster_sms{};
    std::unique_ptr<Follower> follower;
    isa::WarpMask running = 0, waiting = 0;  ///< The latter are at a barrier, and the rest have exited.
    Warp* awaited = nullptr;
    Cycle charged_until = 0;

    std::span<const std::uint16_t> cluster() const {
      return std::span(cluster_sms).first(std::min<std::size_t>(kernel->blocks_in_cluster, cluster_sms.size()));
    }
  };

  struct KernelOnSm {
    unsigned blocks = 0;
    Cycle since = 0, active = 0;
    bool started = false;
    bool followed = false;  ///< Its first block ran here, and has asynchronous work.
    Cycle parameters_ready = never;
    InstructionCache::Code code;
    std::array<std::int16_t, 16> exited{};  ///< By sub-core: its warps that the block scheduler still counts.
    unsigned freed_early = 0;  ///< Blocks' worth of warps that it has been given back, beyond the blocks that ended.
  };

  /// Too far ahead for a wheel, or not a warp's: the end of an asynchronous operation.
  struct Event {
    Cycle cycle;
    OperationIndex operation;  ///< 0 for the wake-up of `warp`.
    std::uint16_t warp;

    bool operator<(const Event& other) const {
      return std::tie(cycle, operation, warp) > std::tie(other.cycle, other.operation, other.warp);
    }
  };

  // sm.cpp
  void take_messages(Cycle now);
  void receive(SentRequest& reply, Cycle now);
  void start_block(const BlockStart& start, Cycle now);
  void fit_scoreboards(std::size_t registers);
  Warp& place_warp();
  void retire(Warp& warp, Cycle now);
  bool free_warps(const ChipLaunch& kernel, bool must);
  void end_block(unsigned index, Cycle end);
  void count_active(Cycle now);
  bool fetch(Warp& warp, Cycle now);
  void await_parameters(Warp& warp, Cycle now);
  Origin origin_of(const Warp& warp) const {
    return {warp.instruction, no_buffer, warp.kernel, index_, warp.slot, cluster_};
  }
  void receive_instructions(LineNumber line, Cycle now);

  // host_cache.cpp
  void warm_warp(std::size_t slot) const;
  void warm_host_cache(Cycle until);

  // issue.cpp
  void find_next_message();
  void add_event(const Event& event);
  void step(SubCore& core, Cycle now);
  void issue(SubCore& core, Warp& warp, Cycle now);
  void issue_in_full(SubCore& core, Warp& warp, const Decoded& decoded, Cycle now, Cycles delay);
  Cycles collect_operands(SubCore& core, const Warp& warp, Cycle now);
  static void carry_out(Warp& warp, Cycle now);
  Stall reason_to_wait(const Warp& warp, const Decoded& decoded) const;
  void go_on(SubCore& core, Warp& warp, const Decoded& issued, Cycle now);
  void find_waits(SubCore& core, Warp& warp, const Decoded& decoded, Cycle now);
  void prepare(Warp& warp, Cycle now);
  void note_unused_cycle(const SubCore& core, Cycle now);

  // operations.cpp
  bool starts_bulk_copy() const { return !step_.bulk.ranges.empty() || step_.completion != 0; }
  void start_operation(SubCore& core, Warp& warp, const Decoded& decoded, Cycle now);
  void end_operation(OperationIndex id, Cycle now);
  void release_arrivals(const Warp& warp, Cycle now);
  static void hold(Warp& warp, Warp::Blocked until, Stall reason);
  void resume(Warp& warp, Cycle at, Cycle now);
  void wake_warps(const ResidentBlock& block, isa::WarpMask warps, Cycle at, Cycle now);
  bool synchronize(Warp& warp, std::uint32_t index, Cycle now);
  bool group_is_done(const Warp& warp) const;
  void end_fence_if_done(Warp& warp, Cycle now);
  void left_queue(const Operation& operation, Cycle now) override;
  void left_copy_queue(Cycle now) override;
  void finished(OperationIndex id, Cycle ready, Cycle now) override;
  void write_sent(unsigned warp) override;
  void write_acknowledged(unsigned warp, Cycle now) override;

  // products.cpp
  void start_product(SubCore& core, Warp& warp, OperationIndex id, Cycle now);
  Cycles wait_beside_products(SubCore& core, const Origin& origin, unsigned registers, bool fixed, Cycle now);
  Cycles dispatch_beside_products(SubCore& core, Warp& warp, const Decoded& decoded, Cycle now);

  // stalls.h
  struct Rows;
  Rows rows_of(const Warp& warp);
  Cycle count_waits(const Warp& warp, Cycle until, Rows rows);
  static void count_ready(Warp& warp, const Gate& gate, Stall throttle, Cycle until, Cycle cycles, Rows rows);
  void count_states(Warp& warp, Cycle until);

  // waits.cpp
  void charge_waiters(ResidentBlock& block, Cycle until);
  void choose_awaited(ResidentBlock& block);
  void stop_running(Warp& warp, bool at_barrier, Cycle now);
  void run_again(Warp& warp, Cycle now);
  void settle_waiters(Cycle now);
  void exit_warp(Warp& warp, Cycle now);

  // ../ideal/warps.cpp
  void start_ideal(Warp& warp, Cycle now);
  WarpExtras::Fate choose_fate(const Warp& warp);
  bool skip_ideal(Warp& warp, const Decoded& issued, std::uint32_t index, Cycle now);
  bool idealize(Warp& warp, const Decoded& decoded, OperationIndex id, Cycle now);
  void announce_early(Warp& warp, OperationIndex id, Cycle now);

  // inspect.cpp
  bool is_watched(Cycle now) const { return now >= watched_from_ && now < watched_to_; }
  void show_issue(const Warp& warp, Cycle now);
  void follow(ResidentBlock& block, Cycle now);
  void stop_following(ResidentBlock& block, Cycle end);
  /// Null for nearly all warps.
  Follower* follower_of(const Warp& warp) const {
    return followers_ == 0 ? nullptr : blocks_[warp.block].follower.get();
  }
  void show_access(const Warp& warp, const Decoded& decoded, Cycle now);
  WarpState warp_state(unsigned sub_core, WarpId id) const override;
  Stall state_of(const Warp& warp, Cycle now) const;
  void record_issue(const Warp& warp, Cycle now);
  void record_access(const Decoded& decoded);
  void record_request(const SentRequest& reply, Cycle now);

  const config::GpuConfig& config_;
  const SmMetrics& metrics_;
  std::uint16_t index_, cluster_;
  Tally tally_;
  SmLink link_;
  std::vector<SubCore> cores_;
  std::vector<Warp> warps_;        ///< Slot `id * sub-cores + sub-core`.
  std::vector<Mark> scoreboards_;  ///< One for each slot, side by side.
  std::size_t scoreboard_size_ = 0;
  std::vector<WarpExtras> extras_;
  std::priority_queue<Event> events_;
  Cycle next_message_ = never;  ///< While it runs: the first of its events, replies and arriving blocks.
  Cycle next_woken_ = never;    ///< Likewise: the first cycle for which one sub-core has woken another's warp.
  std::uint64_t issued_ = 0;
  Cycle watched_from_ = never, watched_to_ = 0;  ///< While detail is recorded, or always with observers or followers.
  unsigned followers_ = 0;
  Port barrier_unit_, warp_starter_;
  InstructionCache instructions_;
  /// Scratch, which stays in the host's cache if all SMs of a thread share it.
  static constinit inline thread_local isa::Step step_;
  MemoryPipeline memory_;

  std::vector<ResidentBlock> blocks_;
  std::vector<std::uint8_t> blocks_by_age_;
  std::vector<KernelOnSm> kernels_;
  Ring<std::uint16_t> held_by_copies_;  ///< Warps that found the copy queue full.
  std::uint32_t warps_started_ = 0;
  unsigned next_core_ = 0;
  Bytes carveout_ = 0;
  Cycle active_counted_until_ = 0;
  Cycle detail_from_ = never, detail_to_ = 0;
  std::vector<Instance<WarpObserver>> observers_;
  std::vector<OperandCollectors> collectors_;  ///< By sub-core, if the register file has banks.
  std::vector<log::PipelineSpan> pipeline_;
  Cycle idle_since_ = 0;  ///< With the next: for how long the schedulers have all chosen not to issue.
  std::uint64_t issued_before_idling_ = ~std::uint64_t{0};
};

}  // namespace warpsight::timing
