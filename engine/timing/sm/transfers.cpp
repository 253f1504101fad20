// The memory pipeline's bulk copies, and what it exchanges with the other SMs of a cluster.

#include <algorithm>

#include "engine/base/bits.h"
#include "engine/timing/sm/memory_pipeline.h"

namespace warpsight::timing {

void MemoryPipeline::start_bulk(OperationIndex id, const isa::Step& step, const Adviser& adviser,
                                std::span<const std::uint16_t> cluster) {
  using Action = Operation::Action;
  using Route = isa::BulkCopy::Route;
  const isa::BulkCopy& copy = step.bulk;
  Operation& operation = operations[id];
  operation.path = Operation::Path::Bulk;
  operation.action = copy.route == Route::Load       ? Action::Read
                     : copy.route == Route::Prefetch ? Action::Prefetch
                                                     : Action::Write;
  operation.caching = isa::Caching::BypassL1;
  operation.latency = copy.route == Route::Store           ? config_.tma.store_latency
                      : copy.route == Route::BetweenBlocks ? config_.shared.remote_latency
                                                           : 1;  // It passes by L1's pipeline.
  operation.passes = 1;
  operation.multicast = copy.route == Route::Load && copy.receivers != 0;
  if (!copy.ranges.empty()) operation.origin.buffer = buffers_.find(line_of(copy.ranges.front().address)).id;
  for (const isa::BulkRange& range : copy.ranges) {
    const Address end = range.address + range.bytes;
    for (Address address = range.address; address < end; ++operation.lines) {
      const LineAccess line = LineAccess::take_line(address, end, [](Address, Address) { return LaneMask{0}; });
      bulk_.lines.push(line).advice = adviser.at(line.line);
    }
  }
  tally_.add(metrics_.tma.copies, operation.origin);
  enqueue(bulk_, id);

  const bool from_l2 = copy.route == Route::Load;
  const Cycle earliest = operation.issued + (from_l2 ? 2 * config_.xbar.latency + config_.l2.latency : 0);
  for_each_bit(copy.receivers, [&](unsigned rank) {
    if (rank >= cluster.size()) return;
    if (from_l2 && cluster[rank] != operation.origin.sm)
      tally_.add(metrics_.tma.multicast_bytes, operation.origin, copy.bytes);
    send_between_sms({earliest, id, copy.bytes, operation.origin.sm, operation.origin.sm, cluster[rank], from_l2});
  });
}

/// A store is over for its warp when its last line has left the SM, and holds the unit until then.
Cycle MemoryPipeline::leave_copy_unit(const Operation& operation, Cycle started, Cycle now) {
  const Cycle left = operation.action == Operation::Action::Write ? std::max(now, link_.drained()) : now;
  tally_.add(metrics_.tma.busy_cycles, operation.origin, now + 1 - started);
  tally_.add(metrics_.tma.queue_cycles, operation.origin, started - operation.issued - 1);
  listener_.left_copy_queue(now);
  return left;
}

void MemoryPipeline::start_remote(OperationIndex id, const isa::Access& access,
                                  std::span<const std::uint16_t> cluster) {
  const Operation& operation = operations[id];
  const std::uint16_t own = operation.origin.sm, other = access.rank < cluster.size() ? cluster[access.rank] : own;
  const bool reads = operation.action == Operation::Action::Read;
  const std::uint32_t bytes = round_up(count_bits(access.lanes) * access.bytes, config::sector_bytes);
  tally_.add(metrics_.shared.remote_accesses, operation.origin);
  send_between_sms({operation.issued + 1, id, bytes, own, reads ? other : own, reads ? own : other});
}

void MemoryPipeline::send_between_sms(const SmTransfer& transfer) {
  Operation& operation = operations[transfer.operation];
  ++operation.awaited;
  if (!transfer.from_l2) tally_.add(metrics_.shared.remote_bytes, operation.origin, transfer.bytes);
  transfers.push_back(transfer);
}

void MemoryPipeline::end_transfer(const SmTransfer& transfer, SmNetwork::Passage passage, Cycle now) {
  const Operation& operation = operations[transfer.operation];
  if (!transfer.from_l2) tally_.add(metrics_.shared.remote_wait_cycles, operation.origin, passage.waited);
  // Nothing else bounds a stream of stores, so the queue stops while the network holds more than a round trip's worth.
  if (operation.path == Operation::Path::OnChip && passage.waited > config_.shared.remote_latency) {
    queue_.free = std::max(queue_.free, transfer.cycle + passage.waited - config_.shared.remote_latency);
    if (queue_.next != never) queue_.next = std::max(queue_.next, queue_.free);
  }
  part_done(transfer.operation, std::max(passage.done + operation.latency, now + 1) - operation.latency, now);
}

}  // namespace warpsight::timing
