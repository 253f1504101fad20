#pragma once

#include <deque>
#include <map>
#include <set>

#include "engine/timing/host/copy_engines.h"
#include "engine/timing/paging/managed_memory.h"

namespace warpsight::timing {

/// The host's software that moves managed memory. It reads faults in *batches*, works on one block after another while
/// the copy engines move the earlier ones, and then has the SMs *replay* all that has faulted. Between batches it works
/// on prefetches.
class PagingDriver {
 public:
  /// `replay(now)` tells the SMs.
  PagingDriver(const HubWiring& hub, ManagedMemory& memory, CopyEngines& engines, std::function<void(Cycle)> replay);

  void fault(LineNumber line, bool writes, const Origin& origin, Cycle now);
  /// A kernel's request has gone over the link to a line that may be managed.
  void note_remote_access(LineNumber line, Cycle now);
  void prefetch(const Copy& call, Cycle now);
  /// One of its jobs has ended.
  void moved(const CopyEngines::Job& job, Cycle now);

  /// When `run` must next be called. Call it also after `moved`.
  Steady next_event() const { return next_; }
  void run(Cycle now);
  /// The prefetches that have ended since the last call.
  std::vector<Copy> take_prefetched() { return std::exchange(prefetched_, {}); }

  bool at_rest() const { return faults_.empty() && !batch_ && wanted_.empty() && calls_.empty() && moves_.empty(); }
  void serialize(Archive& archive) { archive(free_, replayed_, has_served_); }

 private:
  using Block = ManagedMemory::Block;
  using BlockName = ManagedMemory::BlockName;

  enum class Wish : std::uint8_t { None, Stay, Come, ComeToBeRead, ComeToBeWritten, Leave };
  /// What is to be done with the pages of one block.
  struct Step {
    BlockName block;
    std::vector<Wish> wishes;
  };
  struct Fault {
    LineNumber line;
    bool writes;
    Origin origin;
    Cycle cycle;
  };
  /// A batch, or a call of cudaMemPrefetchAsync.
  struct Task {
    std::optional<Copy> call;
    std::deque<Step> steps;
    std::size_t moves = 0;  ///< Under way.
    bool has_set_up = false, has_unmapped = false;
    KernelSlot slot = 0;
    std::map<KernelSlot, Cycle> first_faults;
    std::set<BlockName> served;  ///< A batch evicts none of these, so that its replay gets somewhere.
  };
  struct Move {
    Step step;
    Task* task;
    bool evicts;
  };
  using Plan = std::map<BlockName, std::vector<Wish>>;

  void spend(double ns) { free_ += hub_.clock.of_ns(ns); }
  void begin_batch();
  void plan_faults(Block& block, std::span<const Fault> faults, Plan& plan);
  void plan_ranges(std::span<const AddressRange> ranges, Plan& plan);
  /// Returns false if it has to wait for a move.
  bool take_step(Task& task, Cycle now);
  void evict(Block& victim, Task& task, Cycle now);
  void bring(Block& block, Step step, Task& task, Cycle now);
  void send_back(Block& block, Step step, Task& task, bool evicts, Cycle now);
  void start_move(Block& block, Move move, const std::vector<bool>& crossing, Copy::Direction direction, Cycle now);
  void end_tasks(Cycle now);
  Task* task_in_turn();
  Steady next_batch() const;

  const HubWiring hub_;
  const config::ManagedConfig& config_;
  ManagedMemory& memory_;
  const PagingMetrics& metrics_;
  CopyEngines& engines_;
  std::function<void(Cycle)> replay_;
  Instance<Migration> migration_;

  std::vector<Fault> faults_;         ///< The GPU's fault buffer.
  std::vector<AddressRange> wanted_;  ///< By the migration policy, for the next batch.
  Steady woken_ = no_time;            ///< When the driver hears of the first of those two.
  Cycle replayed_ = 0;
  bool has_served_ = false;
  std::optional<Task> batch_;
  std::deque<Task> calls_;
  Task* making_room_ = nullptr;  ///< It goes first, or two tasks could take each other's room for ever.
  std::map<std::uint64_t, Move> moves_;
  std::uint64_t last_move_ = 0;
  std::vector<Copy> prefetched_;
  Steady free_ = 0;  ///< When its thread has done what it has begun.
  Steady next_ = no_time;
};

}  // namespace warpsight::timing
