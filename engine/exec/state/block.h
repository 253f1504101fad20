#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "engine/exec/state/context.h"
#include "engine/exec/state/warpgroup.h"

namespace warpsight::exec {

/// What an mbarrier is told when the timing model has finished an asynchronous operation.
struct PendingTransfer {
  u32 id = 0;
  Signal signal;
};

/// The system's part of a block's shared memory, where cooperative groups keep their scratch. We put it after the
/// program's part.
inline constexpr u32 reserved_shared_bytes = 1024;

inline constexpr unsigned most_warps_in_block = 32;

/// A resident thread block. Each SM keeps its blocks and reuses them, storage and all, with no clearing: what a program
/// finds in memory that it has not written is left over, as on the card, and the same in every run. Only an
/// untimed block starts with zeros.
class alignas(64) Block final : public isa::Block, private ObservedBlock {
 public:
  explicit Block(Context& context);
  ~Block();
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  void start(RunningLaunch& owner, u64 index_in_launch, unsigned on_sm);
  void end();
  /// `%warpid`: no other live warp on the SM has it. A warp takes its slot when it first asks, as few kernels do.
  unsigned slot_of(const Warp& warp);
  /// See Machine::abandon. Warps that wait are woken at the next edge.
  void abandon();

  /// It lets dependent launches start: any thread runs `griddepcontrol.launch_dependents`, or the last one exits.
  void trigger();

  isa::Position position(unsigned warp) override;
  void issue(unsigned warp, Cycle now, isa::Step& step) override;
  void warm_host_cache(unsigned warp) override;

  isa::WarpMask complete(std::uint32_t completion, Cycle now) override;
  void report_mbarriers_to(isa::MbarrierLog& log) override { mbarrier_log = &log; }

  /// Runs a warp with no timing until it waits, exits or spins, or for about `budget` instructions. Returns how many.
  u64 run_untimed(Warp& warp, u64 budget);

  /// Lets a waiting warp go on; the timing model is told by the current step or edge.
  void wake(Warp& warp);
  /// Lets every `mbarrier.try_wait` that is under way fail.
  void wake_suspended();
  isa::WarpMask take_woken(isa::WarpMask among = ~isa::WarpMask{0}) {
    return std::exchange(woken_, woken_ & ~among) & among;
  }
  isa::WarpMask woken() const { return woken_; }

  const Code& code() const { return *code_; }
  Context& context() const { return context_; }
  u32 reserved_offset() const { return shared_bytes - reserved_shared_bytes; }
  std::span<Warp> warps() { return {warps_.data(), warp_count_}; }
  /// Only for code that `uses_warpgroups`.
  Warpgroup& warpgroup_of(const Warp& warp) { return warpgroups_[warp.index / warps_in_warpgroup]; }
  FaultSite site(const Warp& warp, unsigned lane, u32 instruction, std::string cause) const;
  /// Whether its observer is to hear of an access to these addresses.
  bool is_watched(const Op& op, Address begin, Address end) const {
    return observer != nullptr && (begin < unwatched_[op.instruction].begin || end > unwatched_[op.instruction].end);
  }

 private:
  friend class Context;
  isa::Position run_ahead(Warp& warp);
  void start_observer();

  const Launch& observed_launch() const override;
  void* launch_state() const override;
  u64 launch_index() const override { return index; }
  u32 running_warps() const override;
  u32 waits_at(unsigned warp) const override { return warps_[warp].waits_at; }
  bool is_in_window() const override { return !context_.direct; }
  const u32* register_row(unsigned warp, u32 row) const override { return warps_[warp].registers[row].lane.data(); }
  LaneMask predicate_lanes(unsigned warp, u32 predicate) const override {
    return warps_[warp].predicates[reserved_predicates + predicate];
  }
  void leave_unwatched(const Span* spans) override { unwatched_ = spans; }
  void follow(unsigned warp, Following following) override { warps_[warp].following = following; }
  Report* add_report(const Report::Key& key) override { return context_.add_report(key); }

  Context& context_;
  std::vector<Warp> warps_;
  const Code* code_ = nullptr;
  std::byte* literals_ = nullptr;
  std::byte* parameters_ = nullptr;
  Row* first_registers_ = nullptr;
  u32 warp_rows_ = 0;
  isa::WarpMask woken_ = 0;
  u16 warp_count_ = 0;
  bool abandoned_ = false, triggered_ = false;
  /// Each warp's next instruction, so that prefetching does not have to wait for the warp itself.
  std::array<u32, most_warps_in_block> upcoming_{};
  const Span* unwatched_ = nullptr;

 public:
  BlockObserver* observer = nullptr;  ///< Null unless one wants to hear of this block.
  std::byte* shared = nullptr;  ///< Padded on both sides, so that a whole warp's width may be read round any offset.
  u32 shared_bytes = 0;
  u32 local_limit = 0;  ///< RunningLaunch::local_limit, close at hand.
  u32 live_warps = 0;
  RunningLaunch* launch = nullptr;  ///< Null while the block is not resident.
  u32 reuse_count = 0;              ///< How many blocks have ended in this object.
  unsigned sm = 0;
  u64 index = 0;
  Dim3 id;
  u32 rank = 0;  ///< In its cluster.
  std::shared_ptr<Cluster> cluster;
  std::array<Barrier, barriers_per_block> barriers;
  std::vector<PendingTransfer> transfers;
  u32 transfers_begun = 0;
  isa::MbarrierLog* mbarrier_log = nullptr;
  std::vector<u32> runtime_errors;  ///< The device runtime's last error, by thread; empty until there is one.
  std::vector<unsigned> warp_slots;

 private:
  std::span<Row> storage_;
  std::vector<Warpgroup> warpgroups_;
  std::unique_ptr<BlockObserver> own_observer_;
};

inline void Context::enter(Warp& entered) {
  warp = &entered;
  block = entered.block;
  code = block->code_;
  predicates_ = entered.predicates;
  banks_[static_cast<unsigned>(Bank::Registers)] = reinterpret_cast<std::byte*>(entered.registers);
  banks_[static_cast<unsigned>(Bank::Literals)] = block->literals_;
  banks_[static_cast<unsigned>(Bank::Parameters)] = block->parameters_;
}

}  // namespace warpsight::exec
