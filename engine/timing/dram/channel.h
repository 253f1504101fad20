#pragma once

#include <memory>
#include <vector>

#include "engine/api/observers.h"
#include "engine/base/ring.h"
#include "engine/timing/dram/access_queue.h"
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
  Counter activates{*this, "activates", "rows", "Rows opened"};
  Counter turnarounds{*this, "turnarounds", "times", "Changes of the bus between reading and writing"};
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

/// One DRAM channel: a read and a write queue, banks with rows and refresh, and a data bus.
class Channel {
 public:
  struct Data {
    Cycle cycle = 0;
    DramAccess access;
  };

  Channel(const config::GpuConfig& config, unsigned index, PolicyMaker& policies, const DramMetrics& metrics,
          Ledger& ledger);

  /// The check for one miss, which may bring a read, a write-back, and the read that completes a partly written sector.
  bool has_room() const { return reads_.size() < capacity_ && waiting_writes() < write_capacity_; }
  /// The SMs run at this share of their full clock from now on.
  void set_pace(double share);
  void push(DramAccess access, Cycle now);

  Cycle next_event() const { return next_; }
  void step(Cycle now);

  void warm_parts() const {
    returning.warm_head();
    returning.warm_tail();
    if (queued() == 0) return;
    tally_.warm_host_cache();
    banks_.warm_host_cache();
    const std::span<const DramAccess> queue = (batch_left_ > 0 ? writes_ : reads_).all();
    prefetch_bytes(queue.data(), std::min<std::size_t>(queue.size_bytes(), 4_KiB));
  }

  bool holds(KernelSlot kernel) const;
  std::size_t queued() const { return reads_.size() + waiting_writes(); }
  Tally& tally() { return tally_; }
  void serialize(Archive& archive);

  Ring<Data> returning;  ///< In order of cycle.

 private:
  void refresh_until(Ticks now);
  std::size_t waiting_writes() const { return writes_.size() + later_writes_.size(); }
  /// When the channel may next serve something, as far as the queues decide.
  Cycle first_turn() const;
  AccessQueue& queue_in_turn();
  void serve(const DramAccess& access, Ticks earliest);

  const DramMetrics& metrics_;
  Tally tally_;
  CheckedDramScheduler scheduler_;
  std::vector<Instance<DramObserver>> observers_;
  Banks banks_;
  AccessQueue reads_, writes_;
  Ring<DramAccess> later_writes_;  ///< Beyond those that the scheduler sees.
  unsigned capacity_, write_capacity_, write_batch_, bank_count_, refresh_banks_;
  Cycles latency_ = 0;
  Ticks sector_ticks_ = 0, bank_sector_ticks_ = 0, turnaround_ = 0, write_wait_ = 0, refresh_ticks_ = 0,
        refresh_step_ = 0;
  Ticks next_refresh_ = 0;  ///< Channels are out of step with each other.

  Cycle next_ = never, last_return_ = 0;
  Ticks bus_free_ = 0, last_read_ = 0, batch_end_ = 0;
  unsigned next_bank_ = 0;
  unsigned batch_left_ = 0;
  bool bus_writes_ = false;
};

}  // namespace warpsight::timing
