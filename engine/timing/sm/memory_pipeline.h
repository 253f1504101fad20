#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/base/pool.h"
#include "engine/base/ring.h"
#include "engine/isa/grid.h"
#include "engine/timing/buffer_map.h"
#include "engine/timing/cache/adviser.h"
#include "engine/timing/cache/l1_cache.h"
#include "engine/timing/cache/read_only_cache.h"
#include "engine/timing/network/sm_network.h"
#include "engine/timing/sm/coalescer.h"
#include "engine/timing/sm/operation.h"

namespace warpsight::timing {

/// What every part of an SM is built from.
struct SmWiring {
  const config::GpuConfig& config;
  const Topology& topology;
  const BufferMap& buffers;
  const SmMetrics& metrics;
  PolicyMaker& policies;
};

/// An SM's way to memory. Shared, global, local and texture instructions, shuffles and special registers pass through
/// one queue in order, so whatever holds up its head holds up all. Bulk copies and constants have ways of their own.
class MemoryPipeline {
 public:
  MemoryPipeline(const SmWiring& wiring, unsigned sm, Tally& tally, SmLink& link, OperationListener& listener);

  /// Each takes an operation with its origin, time and gate filled in, in the cycle of its issue.
  void start_on_chip(OperationIndex id, const Decoded& decoded);
  void start_access(OperationIndex id, const Decoded& decoded, const isa::Instruction& instruction,
                    const isa::Access& access, const Adviser& adviser);
  /// For a load that an IdealPlan makes hit in L1.
  void start_hit(OperationIndex id, const isa::Access& access);
  void start_bulk(OperationIndex id, const isa::Step& step, const Adviser& adviser,
                  std::span<const std::uint16_t> cluster);
  /// After `start_access`. `cluster` is the SM of each of its blocks.
  void start_remote(OperationIndex id, const isa::Access& access, std::span<const std::uint16_t> cluster);
  /// Returns when the sub-core has room for another.
  Cycle start_constant(OperationIndex id, const Decoded& decoded, const isa::Access& access);

  Cycle next_event() const {
    return std::min({returned_.empty() ? queue_.next : queue_.free, bulk_.next, l1_.write_buffer().next_event()});
  }
  void step(Cycle now);
  /// A miss's data, a store's and an arrival at a barrier each get in the way of the queue for a part of a cycle.
  void disturb_banks();
  void receive(const SentRequest& reply, Cycle now);

  /// Goes on after a wait for translation.
  void resume(Cycle now);

  void end_transfer(const SmTransfer& transfer, SmNetwork::Passage passage, Cycle now);

  /// Until then, `wgmma` reads its operands in that share of the banks' time.
  void lend_banks(Cycle until, double share) {
    banks_lent_until_ = std::max(banks_lent_until_, until);
    lent_share_ = share;
  }

  void clear_caches(Cycle now);
  /// Both levels hold what loads of these sectors would have brought.
  void warm_constants(LineNumber line, Sectors sectors);
  void list_contents(CacheContents::OnSm& contents) const;
  void fill(const CacheContents::OnSm& contents);
  void serialize(Archive& archive);
  L1Cache& l1() { return l1_; }
  const L1Cache& l1() const { return l1_; }
  std::uint32_t queued() const { return queue_.operations.size(); }
  /// The youngest instruction that the warp in this slot has in a queue.
  std::optional<std::uint32_t> last_queued_by(unsigned warp);
  const BufferMap& buffers() const { return buffers_; }
  std::uint32_t queued_copies() const { return bulk_.operations.size(); }

  /// Two steps of Sm::warm_host_cache.
  void warm_parts() const;
  void warm_lookups(Cycle until);

  /// Calls `visit` with the operations that may leave the queue before `until`.
  template <class Visit>
  void each_due(Cycle until, Visit&& visit) {
    constexpr std::uint32_t most = 32;
    const std::uint32_t count = queue_.next < until ? std::min(queue_.operations.size(), most) : 0;
    for (std::uint32_t index = 0; index < count; ++index) visit(operations[queue_.operations[index]]);
  }

  Table<Operation> operations;
  std::vector<SmTransfer> transfers;  ///< Of this window. The edge takes them.
  log::Detail* detail = nullptr;      ///< If set, lookups that hit are recorded in it.
  Cycle detail_from = 0, detail_to = 0;

 private:
  struct Queue {
    Ring<OperationIndex> operations;
    Ring<LineAccess> lines;
    Cycle next = never;  ///< When the head is next looked at; `never` if there is none, or until a reply comes.
    Cycle free = 0;
    Cycle head_since = never;
    std::optional<L1Cache::Lack> lack;
    Cycle lacking_since = 0;
    bool behind_miss = false;  ///< Its last request has to wait for translation, and so has its next instruction.
  };

  struct ConstantWaiter {
    LineNumber line;
    OperationIndex operation;
  };

  void start_shared(Operation& operation, const Decoded& decoded, const isa::Access& access);
  bool overtakes_store(const LineAccess& load) const;
  void count_request(Operation& operation, const isa::Access& access, unsigned sectors);
  void send_between_sms(const SmTransfer& transfer);
  Cycle leave_copy_unit(const Operation& operation, Cycle started, Cycle now);
  void enqueue(Queue& queue, OperationIndex id);
  void advance(Queue& queue, Cycle now);
  /// Returns whether any line is left.
  bool look_up_lines(Queue& queue, OperationIndex id, Cycle now);
  L1Cache::Result look_up(const LineAccess& line, Operation& operation, OperationIndex id, Cycle now);
  void count_lookup(const Operation& operation, Sectors sectors, Sectors hits);
  void part_done(OperationIndex id, Cycle ready, Cycle now);
  void read_returned(Cycle now);
  void count_miss_stages(const SentRequest& reply, Cycle now);
  void receive_constants(LineNumber line, Cycle now);

  const config::GpuConfig& config_;
  const SmMetrics& metrics_;
  const BufferMap& buffers_;
  Tally& tally_;
  SmLink& link_;
  OperationListener& listener_;
  Queue queue_, bulk_;
  Ring<OperationIndex> returned_;  ///< Loads that missed, whose data are now in the banks.
  unsigned passed_over_ = 0;       ///< How many of the queue's turns their first has waited.
  Ticks lost_ = 0;                 ///< What `disturb_banks` has not yet taken of the queue.
  std::vector<Port> ways_back_;    ///< To each sub-core. Only wide loads can fill one.
  Port bulk_loads_;                ///< Into shared memory.
  Cycle banks_lent_until_ = 0;
  double lent_share_ = 0;
  L1Cache l1_;
  ReadOnlyCache constants_, second_constants_;
  Port constant_port_, second_constant_port_;
  std::uint64_t last_refilled_ = 0;  ///< A hash of the lines that the last constant load to miss wanted.
  Cycle last_refill_end_ = 0;
  std::vector<ConstantWaiter> constant_waiters_;
  /// The lines of the last access, if that was a store to many places of local memory.
  std::vector<LineAccess> scattered_store_;
  static constinit inline thread_local Coalescer coalescer_;  ///< Scratch, like Sm::step_.
};

}  // namespace warpsight::timing
