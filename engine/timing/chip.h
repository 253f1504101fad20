#pragma once

#include <map>
#include <memory>
#include <vector>

#include "engine/timing/address_maps.h"
#include "engine/timing/block_scheduler.h"
#include "engine/timing/dispatcher.h"
#include "engine/timing/energy/meter.h"
#include "engine/timing/gpu.h"
#include "engine/timing/host/hub.h"
#include "engine/timing/memory_system.h"
#include "engine/timing/network/crossbar.h"
#include "engine/timing/sm/sm_array.h"
#include "engine/timing/sm_clock.h"

namespace warpsight::timing {

/// Holds the components, gives them launches, and keeps the clock. Time advances in *windows* no longer than the
/// shortest delay between two components, so within one each runs alone. Messages change hands at a window's *edge*.
/// A sample or a pause may split a window, and moves no edge.
class Gpu::Chip {
 public:
  Chip(const config::GpuConfig& config, const GpuOptions& options, isa::Environment& environment);

  Cycle launch(KernelLaunch request);
  void copy(const Copy& copy);
  Ended run(Cycle limit);
  void flush_sample();
  log::Snapshot snapshot() const;
  std::vector<KernelProgress> progress() const;

  // state.cpp and contents.cpp
  bool at_rest() const;
  void serialize(Archive& archive);
  CacheContents cache_contents() const;
  void fill_caches(const CacheContents& contents);

 private:
  friend class Gpu;

  /// Copies count in this slot, and so does whatever a policy counts for no launch.
  static constexpr KernelSlot copy_slot = 0;

  // chip.cpp
  template <class Kind, class... Arguments>
  Kind& add(Arguments&&... arguments);
  void admit(ChipLaunch& launch);
  bool has_launches() const;
  std::size_t first_copied_that_counts() const;
  std::vector<std::pair<Address, Bytes>> take_copied();
  void warm_copied();
  KernelEnd report(const ChipLaunch& launch) const;
  void end_copies(Ended& ended);

  // clock.cpp
  Cycle next_activity() const;
  Cycle next_end() const;
  void advance(Cycle until);
  void cross_edge(Ended& ended);
  void collect_blocks();
  void update_launches();
  void end_launches(Ended& ended);
  void release_slots();
  void skip_to(Cycle cycle);
  void follow_clock();
  void note_activity(Cycle cycle);
  void collect_for_no_launch(StreamId stream);
  void collect_counts();
  void emit_sample(Cycle end);
  void record_sample();

  const config::GpuConfig config_;
  GpuOptions options_;
  isa::Environment& environment_;
  Cycles window_;
  unsigned largest_gpc_;  ///< In SMs.
  MetricRegistry metrics_;
  std::vector<Ledger> ledgers_;  ///< One for each host thread.
  Sampler sampler_;
  Tally tally_;
  Launches by_slot_;
  PolicyMaker policies_;
  Topology topology_;
  BufferMap buffers_;
  AddressMaps addresses_;
  IdealPlans ideals_;
  const ChipWiring wiring_;
  Decoder decoder_;
  std::map<const isa::Program*, DecodedProgram> programs_;

  std::vector<std::unique_ptr<Component>> components_;
  Dispatcher dispatcher_;
  SmArray& sms_;
  MemorySystem& memory_;
  Crossbar& crossbar_;
  BlockScheduler scheduler_;
  SmClock clock_{config_.clock};
  Hub& hub_;
  EnergyMeter energy_{config_, metrics_};          ///< After all that declare counters.
  std::vector<std::pair<Address, Bytes>> copied_;  ///< Not yet in L2's tags.

  std::vector<std::unique_ptr<ChipLaunch>> admitted_;            ///< Those with a slot, in order of launch.
  std::map<std::uint64_t, std::unique_ptr<ChipLaunch>> queued_;  ///< The others, likewise.
  std::uint64_t launches_ = 0;
  std::vector<KernelSlot> free_slots_;
  std::vector<log::BlockRecord> block_records_, sample_blocks_;

  SampleSink* sink_ = nullptr;
  std::vector<KernelSlot> sampled_slots_;  ///< Empty unless the last stretch ended a sample.
  Cycles interval_ = 0;  ///< The sink's before the last sample, so that it does not matter when it gets that.
  Cycle graph_node_ready_ = 0;
  Cycle now_ = 0;
  Cycle last_sample_end_ = 0, sample_end_ = never;  ///< `never` in an idle stretch.
  bool busy_in_window_ = false;  ///< Something ran since the last edge, so the next must not be skipped.
  bool shared_window_ = false;   ///< The last stretch was worth the other threads.
};

}  // namespace warpsight::timing
