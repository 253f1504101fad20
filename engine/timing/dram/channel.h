#pragma once

#include <memory>
#include <vector>

#include "engine/api/observers.h"
#include "engine/base/ring.h"
#include "engine/timing/dram/access_queue.h"
#include "engine/timing/dram/bus.h"
#include "engine/timing/dram/command_recorder.h"
#include "engine/timing/dram/policies.h"

namespace warpsight::timing {

struct DramMetrics : MetricGroup {
  DramMetrics(MetricRegistry& all, const config::GpuConfig& config);
  const config::GpuConfig& gpu;
  static std::vector<std::string> bank_names(unsigned banks);

  Counter read_bytes{*this, "read_bytes", "bytes", "Read from DRAM", {by_both, "dram__bytes_read"}};
  Counter write_bytes{*this,
                      "write_bytes",
                      "bytes",
                      "Written to DRAM; a write-back counts for the instruction that caused the eviction, and for the "
                      "buffer that is written",
                      {by_both, "dram__bytes_write"}};
  Counter reads{*this, "reads", "accesses", "Reads, each of up to one line"};
  Counter writes{*this, "writes", "accesses", "Writes, each of up to one line"};
  Counter row_hits{*this, "row_hits", "accesses", "Accesses that found their row open"};
  Counter activates{*this, "activates", "rows", "Rows opened", {by_instruction}};
  Counter row_conflicts{*this, "row_conflicts", "rows",
                        "Rows opened in a bank whose other row had to be closed for it"};
  Counter turnarounds{*this, "turnarounds", "times", "Changes of a bus between reading and writing"};
  Counter queue_cycles{*this, "queue_cycles", "cycles", "Time that accesses spent queued, counted as they leave"};
  Counter bank_accesses{
      *this, "bank_accesses", "accesses", "Reads and writes, by bank", {.categories = bank_names(gpu.dram.banks)}};
  Ratio bandwidth{*this,
                  "bandwidth",
                  "B/s",
                  "Bytes read and written in a second",
                  {"dram.read_bytes", "dram.write_bytes"},
                  {},
                  {.scale = gpu.core_hz(), .peak = gpu.dram_peak_bytes_per_second(), .over_time = true}};
  Ratio utilization{*this,
                    "utilization",
                    "share",
                    "Time in which the data bus is busy",
                    {"dram.read_bytes", "dram.write_bytes"},
                    {},
                    {.scale = gpu.core_hz() * gpu.dram.channels / gpu.dram_peak_bytes_per_second(),
                     .per_unit = true,
                     .peak = 1,
                     .over_time = true}};
  Ratio row_hit_rate{*this,
                     "row_hit_rate",
                     "share",
                     "Accesses that found their row open",
                     {"dram.row_hits"},
                     {"dram.row_hits", "dram.activates"},
                     {.peak = 1}};
  Ratio queue_depth{*this, "queue_depth",     "accesses", "Mean length of a channel's queue", {"dram.queue_cycles"},
                    {},    {.per_unit = true}};
};

/// One DRAM channel. Its pseudo-channels have their own queues, banks and data bus. They share the room in the queues,
/// and the wires that carry activates.
class Channel {
 public:
  struct Data {
    Cycle cycle = 0;
    DramAccess access;
  };

  Channel(const config::GpuConfig& config, unsigned index, PolicyMaker& policies, const DramMetrics& metrics,
          Ledger& ledger);

  /// The check for one miss, which may bring a read, a write-back, and the read that completes a partly written sector.
  bool has_room() const { return reads_ < capacity_ && writes_ < write_capacity_; }
  /// The SMs run at this share of their full clock from now on.
  void set_pace(double share);
  void push(DramAccess access, Cycle now);

  Cycle next_event() const { return next_; }
  void step(Cycle now);

  void warm_itself() const { prefetch_bytes(parts_.data(), parts_.size() * sizeof(PseudoChannel)); }
  void warm_parts() const;

  bool holds(KernelSlot kernel) const;
  std::size_t queued() const { return reads_ + writes_; }
  Tally& tally() { return tally_; }
  void serialize(Archive& archive);

  void record_commands(Cycle from, Cycle to) { recorder_.set_range(from, to); }
  /// Those that are known by `now`. A precharge or an activate is known once the access that it serves has its turn.
  std::vector<log::DramCommand> take_commands(Cycle now);

  Ring<Data> returning;  ///< In order of cycle.

 private:
  struct PseudoChannel {
    std::size_t waiting_writes() const { return writes.size() + later_writes.size(); }
    void serialize(Archive& archive);

    Cycle next = never;
    Ticks last_read = 0, batch_end = 0;
    unsigned batch_left = 0;
    AccessQueue reads, writes;
    Ring<DramAccess> later_writes;  ///< Beyond those that the scheduler sees.
    Banks banks;
    Bus bus;
  };

  void refresh_until(Ticks now);
  /// When it may next serve something, as far as its queues and its bus decide.
  Cycle first_turn(const PseudoChannel& part) const;
  AccessQueue& queue_in_turn(PseudoChannel& part) const;
  void step(PseudoChannel& part, Cycle now);
  void serve(PseudoChannel& part, const DramAccess& access, Ticks earliest);
  void count(const DramAccess& access, const Banks::Preparation& made, Ticks first);

  const DramMetrics& metrics_;
  Tally tally_;
  CheckedDramScheduler scheduler_;
  std::vector<Instance<DramObserver>> observers_;
  const BankLayout layout_;
  DramRules rules_;
  std::vector<PseudoChannel> parts_;
  unsigned capacity_, write_capacity_, refresh_banks_;
  unsigned seen_writes_, write_batch_;  ///< Of each pseudo-channel.
  unsigned reads_ = 0, writes_ = 0;     ///< That wait in all of them.
  Cycle next_ = never;
  Ticks next_refresh_ = 0;  ///< Channels are out of step with each other.
  unsigned next_bank_ = 0;
  CommandRecorder recorder_;
};

}  // namespace warpsight::timing
