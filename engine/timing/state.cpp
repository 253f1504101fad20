// All that outlives a launch, for checkpoints. A member that is not listed here is fixed by the configuration, is
// scratch, or is empty while the chip is at rest. It is always loaded into a chip that has run nothing.

#include <algorithm>

#include "engine/timing/chip.h"
#include "support/check.h"

namespace warpsight::timing {
namespace {

template <class T, class Test>
bool all_in_ring(const Ring<T>& ring, Test&& test) {
  for (std::uint32_t index = 0; index < ring.size(); ++index) {
    if (!test(ring[index])) return false;
  }
  return true;
}

/// Counts that no sample has yet.
struct PendingCount {
  std::uint64_t row, column, count;
};

void pass_rows(Archive& archive, Sheet& to, std::span<Sheet* const> from) {
  std::vector<PendingCount> counts;
  for (Sheet* sheet : from) {
    for (std::size_t row = sheet->next_touched(0); row < sheet->rows(); row = sheet->next_touched(row))
      sheet->drain(row, [&](std::size_t column, std::uint64_t count) { counts.push_back({row, column, count}); });
  }
  archive(counts);
  for (const PendingCount& pending : counts) to.row(pending.row)[pending.column] += pending.count;
}

}  // namespace

// Caches

void CachePolicies::serialize(Archive& archive) {
  archive(now_, sets_);
  if (archive.loading()) resize(sets_);
}

void TagArray::serialize(Archive& archive) {
  archive(policies_, persisting_ways_, used_, any_persist_);
  if (used_) archive.items(std::span{lines_.get(), lines().size()});
  if (!archive.exchange(written_.get() != nullptr)) return;
  if (archive.loading()) written_ = ZeroedArray<ByteMasks>(most_lines_);
  archive.items(std::span{written_.get(), most_lines_});
}

void ReadOnlyCache::serialize(Archive& archive) {
  if ((used_ = archive.exchange(used_))) archive(tags_);
}

void InstructionCache::serialize(Archive& archive) { archive(first_, second_, used_); }

void WriteBuffer::serialize(Archive& archive) { archive(next_, lacks_credit_); }

void L1Cache::serialize(Archive& archive) { archive(tags_, write_buffer_); }

// SMs

void SmLink::serialize(Archive& archive) { archive(in_flight, translator, port_); }

void SmNetwork::serialize(Archive& archive) { archive(sms_, gpcs_); }

void MemoryPipeline::serialize(Archive& archive) {
  for (Queue* queue : {&queue_, &bulk_})
    archive(queue->next, queue->free, queue->head_since, queue->lack, queue->lacking_since);
  // The numbers that operations get decide the order of those that end in one cycle.
  archive(operations, lost_, ways_back_, bulk_loads_, banks_lent_until_, lent_share_, l1_, constants_,
          second_constants_, constant_port_, second_constant_port_, last_refilled_, last_refill_end_, scattered_store_);
}

void SubCore::serialize(Archive& archive) {
  archive(next, blocked_until, owed, register_ports, write_port, tensor, occupied, closed_gates, ready, on_wheel, wheel,
          gates, queues, last_users);
  archive(view.now, view.ready, view.at_barrier, view.on_memory, view.older_than, view.age_rank, view.kernel);
}

bool Sm::at_rest() const {
  return empty() && events_.empty() && arriving.empty() && memory_.queued() == 0 && memory_.queued_copies() == 0 &&
         std::ranges::all_of(link_.in_flight, [](const SmLink::InFlight& kernel) { return kernel.requests == 0; });
}

void Sm::serialize(Archive& archive) {
  for (SubCore& core : cores_) archive(core);
  for (Warp& warp : warps_) {
    archive(warp);
    warp.code = nullptr;
    warp.scoreboard = nullptr;
    warp.program = nullptr;
  }
  for (WarpExtras& extras : extras_) archive(extras.open_group, extras.product_ends, extras.waiting_in);
  archive(link_, issued_, barrier_unit_, warp_starter_, instructions_, memory_, kernels_, warps_started_, next_core_,
          carveout_, active_counted_until_, idle_since_, issued_before_idling_);
  archive.items(std::span{collectors_});
  archive(detail.issues, detail.addresses, detail.requests, pipeline_);
}

bool SmArray::at_rest() const {
  return std::ranges::all_of(sms_, [](const auto& sm) { return sm->at_rest(); }) &&
         std::ranges::all_of(outputs_, [](const ThreadOutput& output) {
           return output.block_ends.empty() && output.transfers.empty();
         });
}

void SmArray::serialize(Archive& archive) {
  for (const auto& sm : sms_) archive(*sm);
  archive(next_events_, network_);
  records_detail_ |= archive.exchange(records_detail_);
}

// L2, DRAM and the crossbar

bool L2Slice::at_rest() const {
  return inbox.empty() && outbox.empty() && queue_.empty() && asks_.empty() && waiting_requests() == 0 &&
         passed_on_ == 0 && all_in_ring(answers_, [](const Answer& answer) { return answer.request == nullptr; });
}

void L2Slice::serialize(Archive& archive) {
  archive(hints, tags_, port_, input_, data_, follows_read_, answers_, from_sms_, from_twin_, last_stores_,
          last_atomic_line_, last_atomic_sectors_, first_leaving_, first_crossing_);
}

void Channel::PseudoChannel::serialize(Archive& archive) {
  archive(next, last_read, batch_end, batch_left, reads, writes, later_writes, banks, bus);
}

void Channel::serialize(Archive& archive) {
  for (PseudoChannel& part : parts_) archive(part);
  archive(returning, reads_, writes_, next_, next_refresh_, next_bank_, recorder_.commands);
}

void MemoryPartition::serialize(Archive& archive) {
  archive(channel, link_, first_);
  for (const auto& slice : slices) archive(*slice);
}

bool MemorySystem::at_rest() const {
  return std::ranges::all_of(slices_, [](const L2Slice* slice) { return slice->at_rest(); });
}

void MemorySystem::serialize(Archive& archive) {
  for (const auto& partition : partitions_) archive(*partition);
  archive(persistence_);
  archive.items(std::span{next_events_});
  any_hints_ = archive.exchange(any_hints_.load());
}

void Crossbar::serialize(Archive& archive) {
  for (Cluster& cluster : clusters_)
    archive(cluster.out.turn, cluster.out.requests, cluster.out.data_out, cluster.back.data);
  for (ToSm& way : to_sm_) archive(way.port);
}

// The chip

void PolicyMaker::require_serializable() const {
  for (const auto& [policy, entry] : made_) {
    if (entry->serializable) continue;
    refuse_answer(*entry,
                  "cannot be saved in a checkpoint: give it a `void serialize(Archive& archive) override` that "
                  "lists its state, or an empty one if it has none; see docs/checkpoints.md");
  }
}

void PolicyMaker::serialize(Archive& archive) {
  for (const auto& made : made_) {
    const std::string saved = archive.loading() ? archive.exchange(std::string{}) : "";
    Archive own = archive.loading() ? Archive{saved} : Archive{};
    guarded(*made.second, [&] { made.first->serialize(own); });
    if (!own.at_end()) refuse_answer(*made.second, "loads less of its state than it saved");
    if (!archive.loading()) archive.exchange(own.take());
  }
}

/// All threads' counts come back as the first's, so a run may be resumed with any number.
void Sampler::serialize(Archive& archive) {
  for (std::size_t slot = 0, slots = archive.exchange(slots_); slot < slots; ++slot) {
    const std::size_t instructions = slot < slots_ ? ledgers_.front().instructions[slot].rows() : 0;
    open_slot(static_cast<KernelSlot>(slot), archive.exchange(instructions));
    std::vector<Sheet*> sheets;
    std::vector<PendingCount> by_buffer;
    for (Ledger& ledger : ledgers_) {
      sheets.push_back(&ledger.instructions[slot]);
      ledger.buffers[slot].drain([&](BufferId buffer, std::size_t column, std::uint64_t count) {
        by_buffer.push_back({buffer, column, count});
      });
    }
    pass_rows(archive, *sheets.front(), sheets);
    archive(by_buffer);
    for (const PendingCount& pending : by_buffer)
      ledgers_.front().buffers[slot].row(static_cast<BufferId>(pending.row))[pending.column] += pending.count;
  }
  for (const Unit& unit : units_) pass_rows(archive, unit.tally->kernels(), std::array{&unit.tally->kernels()});
  archive(sample_.values, sample_.instructions, sample_.buffers);
  sample_.kernels.resize(archive.exchange(sample_.kernels.size()));
  for (log::KernelCounts& counts : sample_.kernels) archive(counts.kernel, counts.stream, counts.columns);
}

void BlockScheduler::serialize(Archive& archive, const std::function<ChipLaunch*(KernelSlot)>& launch_in) {
  for (SmLoad& load : loads_)
    archive(load.blocks, load.warps, load.registers, load.shared, load.carveout, load.blocks_of, load.warps_of);
  archive(freed_);
  for (std::uint32_t index = 0; index < freed_.size(); ++index)
    freed_[index].kernel = launch_in(archive.exchange(archive.loading() ? KernelSlot{} : freed_[index].kernel->slot));
  archive(port_, now_, next_try_, launches_of_stream_, busy_streams_, blocks_out_, resident_kernels_);
}

/// Of one that has ended, but still has its slot.
void ChipLaunch::serialize(Archive& archive) {
  archive(id, stream, priority, slot, name, code_address, blocks, dispatched, done, blocks_in_cluster, warps_per_block,
          blocks_per_sm);
  archive(order, occupancy, latency, dispatchable, freed, first_block, last_done, end_latency, end, draining, reported);
  occupancy.limited_by = {};
}

bool Gpu::Chip::at_rest() const {
  return !has_launches() &&
         std::ranges::all_of(components_, [](const auto& component) { return component->at_rest(); });
}

void Gpu::Chip::serialize(Archive& archive) {
  WARPSIGHT_CHECK(at_rest() && (!archive.loading() || launches_ == 0));
  admitted_.resize(archive.exchange(admitted_.size()));
  for (std::unique_ptr<ChipLaunch>& launch : admitted_) {
    if (archive.loading()) launch = std::make_unique<ChipLaunch>();
    archive(*launch);
    by_slot_.set(launch->slot, launch.get());
  }
  scheduler_.serialize(archive, [&](KernelSlot slot) {
    return std::ranges::find(admitted_, slot, [](const auto& launch) { return launch->slot; })->get();
  });
  archive(clock_, energy_);
  if (archive.loading()) follow_clock();
  for (const auto& component : components_) archive(*component);
  archive(policies_, sampler_, buffers_, addresses_, copied_, launches_, free_slots_, block_records_, interval_,
          graph_node_ready_, now_, last_sample_end_, sample_end_, busy_in_window_);
}

bool Gpu::at_rest() const { return chip_->at_rest(); }
void Gpu::require_serializable() const { chip_->policies_.require_serializable(); }
void Gpu::serialize(Archive& archive) { chip_->serialize(archive); }

}  // namespace warpsight::timing
