#pragma once

#include <map>
#include <memory>
#include <vector>

#include "engine/timing/block_scheduler.h"
#include "engine/timing/copy_engines.h"
#include "engine/timing/gpu.h"
#include "engine/timing/memory_partition.h"
#include "engine/timing/network/crossbar.h"
#include "engine/timing/sampler.h"
#include "engine/timing/sm/sm.h"
#include "engine/timing/workers.h"

namespace warpsight::timing {

/// Wires the components together and keeps the clock. Time advances in windows no longer than the shortest delay
/// between two components, so within one each runs alone; messages change hands at the edges. A sample or a pause may
/// split a window, and moves no edge.
class Gpu::Chip {
 public:
  Chip(const config::GpuConfig& config, const GpuOptions& options, isa::Environment& environment);

  void launch(KernelLaunch launch);
  void copy(const Copy& copy);
  Ended run(Cycle limit);
  void flush_sample();
  log::Snapshot snapshot() const;
  std::vector<KernelProgress> progress() const;

 private:
  friend class Gpu;

  /// Copies count in this slot.
  static constexpr KernelSlot copy_slot = 0;

  /// A part of a window that any host thread can run.
  struct Job {
    /// Twins push into each other's queues, so a pair of partitions is one job.
    enum class Kind : std::uint8_t { Sm, Partitions, Record };
    Kind kind;
    unsigned first;
  };

  /// What one host thread's SMs have for the edge.
  struct alignas(64) News {
    std::vector<BlockEnd> block_ends;
    std::vector<PageTable::Walk> walks;
  };

  // chip.cpp
  void build_components();
  void deal_jobs();
  void admit(Kernel& kernel);
  bool has_kernels() const;
  void clear_caches();
  void warm(Address address, Bytes bytes);
  void warm_copied();
  L2Slice& slice(unsigned index) const;
  KernelEnd report(const Kernel& kernel) const;
  void end_copies(Ended& ended);

  // clock.cpp
  Cycle next_activity() const;
  Cycle next_end() const;
  void advance(Cycle until);
  bool is_due(const Job& job) const;
  void run_job(unsigned thread, const Job& job);
  isa::Environment::Edge exchange();
  void cross_edge(Ended& ended);
  void collect_blocks();
  void update_kernels();
  void hand_over_prefetches();
  void end_kernels(Ended& ended);
  void release_slots();
  void skip_to(Cycle cycle);
  void note_activity(Cycle cycle);
  void count_copy(CopyEngines::Transfer& transfer, Cycle now);
  void collect_counts();
  void emit_sample(Cycle end);
  void record_sample();

  const config::GpuConfig config_;
  GpuOptions options_;
  isa::Environment& environment_;
  Cycles window_;
  MetricRegistry metrics_;
  SmMetrics sm_metrics_;
  L2Metrics l2_metrics_;
  DramMetrics dram_metrics_;
  CopyMetrics copy_metrics_;
  std::vector<News> news_;  ///< One for each host thread, like the next.
  std::vector<Ledger> ledgers_;
  std::vector<Job> jobs_, due_jobs_;
  std::vector<unsigned> job_bounds_, due_bounds_, edge_bounds_;  ///< Where each thread's own begin.
  Tally tally_;
  PolicyMaker policies_;
  std::unique_ptr<AddressMapping> mapping_;
  Topology topology_;
  PageTable pages_;
  BufferMap buffers_;
  Decoder decoder_;
  std::map<const isa::Program*, DecodedProgram> programs_;

  std::vector<std::unique_ptr<Sm>> sms_;
  std::vector<std::unique_ptr<MemoryPartition>> partitions_;
  std::vector<Cycle> sm_next_, partition_next_;  ///< Side by side, so that passing over the idle costs next to nothing.
  std::unique_ptr<Crossbar> crossbar_;
  BlockScheduler scheduler_;
  CopyEngines copies_;
  std::vector<std::pair<Address, Bytes>> copied_;  ///< Not yet in L2's tags.
  Sampler sampler_;

  std::vector<std::unique_ptr<Kernel>> kernels_;             ///< Those with a slot, in order of launch.
  std::map<std::uint64_t, std::unique_ptr<Kernel>> queued_;  ///< The others, likewise.
  std::uint64_t launches_ = 0;
  std::vector<KernelSlot> free_slots_;
  std::vector<log::BlockRecord> block_records_, sample_blocks_;

  SampleSink* sink_ = nullptr;
  /// A sample that has ended. The sink gets it during the next window, or before `run` returns.
  const log::Sample* unrecorded_ = nullptr;
  Cycles interval_ = 0;  ///< The sink's before the last sample, so that it does not matter when it gets that.
  Cycle now_ = 0, until_ = 0;
  Cycle last_sample_end_ = 0, sample_end_ = never;  ///< `never` in an idle stretch.
  static constexpr unsigned edge_jobs = 4;
  bool busy_in_window_ = false;  ///< Something ran since the last edge, so the next must not be skipped.
  bool shared_window_ = false;   ///< The last stretch was worth the other threads.
  bool records_detail_ = false;
  bool l2_prefetches_ = config_.l2.prefetcher.name != "none";
  Workers workers_;
};

}  // namespace warpsight::timing
