#pragma once

#include <unordered_map>

#include "engine/exec/run/crew.h"
#include "engine/exec/state/draft.h"
#include "engine/exec/state/launch.h"
#include "engine/exec/state/trail.h"

namespace warpsight::exec {

/// Lets many threads run an untimed launch, with the results of one. A *batch* has *tasks*, each of some neighbouring
/// blocks. All run at once into Drafts, which are then committed in order, up to the first that read what an earlier
/// one wrote, or that met something which only UntimedRun may do: a wait for other blocks, a call or a fault.
///
/// Since no choice made here can change a result, each may go by the number of threads and by earlier launches.
class Speculator {
 public:
  explicit Speculator(DeviceState& device);

  /// For a launch that is between blocks. Runs some, within `allowed`, or returns false: the next cluster is then the
  /// caller's to run.
  bool advance(RunningLaunch& launch, const Machine::Allowance& allowed, Cycle& now, Tracking* tracking);
  void forget_kernels() { habits_.clear(); }

 private:
  /// What earlier batches have shown of a kernel.
  struct Habits {
    std::vector<u8> exact;  ///< By instruction: see Draft.
    u64 cluster_work = 0;   ///< In instructions; 0 if unknown.
    u64 pause = 0;          ///< So many clusters are left to the caller,
    u64 last_pause = 0;     ///< and more each time that a batch comes to little.
    bool is_trusted = false;
  };

  struct alignas(64) Task {
    explicit Task(const DeviceMemory& memory) : draft(memory), trail(memory) {}

    Draft draft;
    Trail trail;
    ReportList reports;
    unsigned index = 0;
    u64 end_block = 0, instructions = 0;
    Cycle cycles = 0;
  };

  struct alignas(64) Worker {
    std::unique_ptr<Context> context;
    Extents extents;
    u64 batch = 0;                             ///< The last that it had a part in.
    std::vector<std::unique_ptr<Task>> tasks;  ///< Its own, so that their drafts stay in its cache.
    std::size_t tasks_used = 0;
    std::atomic<u64> committed_batch = 0;
    std::vector<Draft::Span> spans;
    LineIndex index;
    std::vector<Draft::ByteMask> written;
  };

  struct Batch {
    RunningLaunch& launch;
    Tracking* tracking;
    Habits& habits;
    unsigned tasks = 0;
    u64 task_clusters = 0;
    std::atomic<unsigned> valid = 0;     ///< Those before this.
    std::atomic<bool> overlaps = false;  ///< Whether a task may have written what another has used.

    void invalidate_from(unsigned task);
  };

  void plan(Batch& batch, u64 clusters_left) const;
  Context& join(Worker& worker, const Batch& batch);
  void run_task(Batch& batch, Worker& worker, unsigned index);
  bool find_loose_errors(Batch& batch);
  void find_overlaps(Batch& batch, Worker& worker, unsigned shard) const;
  void commit_own_stores(unsigned thread, unsigned count);
  void find_conflicts(Batch& batch, Worker& worker, unsigned shard) const;
  void commit(Batch& batch, unsigned count, Cycle& now);

  DeviceState& device_;
  std::unordered_map<const Code*, Habits> habits_;
  std::vector<Worker> workers_;
  std::vector<Task*> tasks_;  ///< Of the batch, in order.
  Extents all_extents_;
  u64 batches_ = 0;
  Crew crew_;
};

}  // namespace warpsight::exec
