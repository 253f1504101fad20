#include "engine/timing/sm/sm_array.h"

#include <algorithm>

namespace warpsight::timing {
namespace {

template <class T>
void move_all(std::vector<T>& from, std::vector<T>& to) {
  if (from.empty()) return;
  to.insert(to.end(), from.begin(), from.end());
  from.clear();
}

}  // namespace

SmArray::SmArray(const ChipWiring& chip)
    : chip_(chip),
      metrics_(chip.metrics.add_domain(domains::sm, chip.config.sm.count), chip.config),
      next_events_(chip.config.sm.count, never),
      outputs_(chip.ledgers.size()),
      network_(chip.config, chip.topology) {
  const SmWiring wiring{chip.config, chip.topology, chip.buffers, metrics_, chip.policies};
  for (unsigned number = 0; number < chip.config.sm.count; ++number) {
    sms_.push_back(std::make_unique<Sm>(wiring, number, chip.ledgers.front()));
    units_.push_back(chip.sampler.add_unit(domains::sm, number, sms_.back()->tally()));
  }
}

std::vector<Crossbar::Endpoint> SmArray::endpoints() {
  std::vector<Crossbar::Endpoint> ends;
  for (unsigned number = 0; number < sms_.size(); ++number) {
    SmLink& link = sms_[number]->link();
    ends.push_back({&link.outbox, &link.inbox, &next_events_[number], &link.backlog});
  }
  return ends;
}

std::vector<Translator::Endpoint> SmArray::translators() {
  std::vector<Translator::Endpoint> ends;
  ends.reserve(sms_.size());
  for (unsigned number = 0; number < sms_.size(); ++number)
    ends.push_back({&sms_[number]->link().translator, &next_events_[number]});
  return ends;
}

void SmArray::send(unsigned sm, const BlockStart& start) {
  sms_[sm]->arriving.push(start);
  next_events_[sm] = std::min(next_events_[sm], start.cycle);
}

void SmArray::wake(const isa::Wakeup& wakeup, Cycle now) {
  sms_[wakeup.sm]->wake(wakeup, now);
  next_events_[wakeup.sm] = now;
}

bool SmArray::take_multiplied() {
  bool any = false;
  for (ThreadOutput& output : outputs_) any |= std::exchange(output.has_multiplied, false);
  return any;
}

std::size_t SmArray::count_busy(Cycle until) const {
  return static_cast<std::size_t>(std::ranges::count_if(next_events_, [&](Cycle next) { return next < until; }));
}

Cycle SmArray::active_cycles(KernelSlot slot, Cycle now) const {
  Cycle longest = 0;
  for (const auto& sm : sms_) longest = std::max(longest, sm->active_cycles(slot, now));
  return longest;
}

std::uint64_t SmArray::issued() const {
  std::uint64_t sum = 0;
  for (const auto& sm : sms_) sum += sm->issued();
  return sum;
}

void SmArray::record_detail(Cycle from, Cycle to) {
  records_detail_ = true;
  for (const auto& sm : sms_) sm->record_detail(from, to);
}

void SmArray::move_detail_to(log::Detail& detail) {
  if (!records_detail_) return;
  for (const auto& sm : sms_) {
    log::Detail& own = sm->detail;
    for (log::IssueRecord& issue : own.issues)
      issue.first_address += static_cast<std::uint32_t>(detail.addresses.size());
    move_all(own.issues, detail.issues);
    move_all(own.addresses, detail.addresses);
    move_all(own.requests, detail.requests);
  }
}

void SmArray::take_pipelines(std::vector<log::PipelineSpan>& spans) {
  spans.clear();
  for (const auto& sm : sms_) sm->take_pipelines(spans);
}

Cycle SmArray::next_activity() const { return std::ranges::min(next_events_); }

void SmArray::list_due(const Stretch& stretch, unsigned first, unsigned end, std::vector<unsigned>& due) const {
  const Cycle until = stretch.until;
  for (unsigned number = first; number < end; ++number) {
    if (next_events_[number] < until || (stretch.ends_sample && !sms_[number]->empty())) due.push_back(number);
  }
}

void SmArray::run(const Stretch& stretch, std::span<const unsigned> due, unsigned thread) {
  for (std::size_t index = 0; index < std::min<std::size_t>(due.size(), 2); ++index) prefetch_all(*sms_[due[index]]);
  sms_[due.front()]->warm_parts();
  for (std::size_t index = 0; index < due.size(); ++index) {
    if (index + 1 < due.size()) sms_[due[index + 1]]->warm_parts();
    if (index + 2 < due.size()) prefetch_all(*sms_[due[index + 2]]);
    const unsigned number = due[index];
    Sm& sm = *sms_[number];
    sm.tally().use(chip_.ledgers[thread]);
    if (next_events_[number] < stretch.until) {
      next_events_[number] = sm.run(stretch.until);
      outputs_[thread].has_multiplied |= std::exchange(sm.has_multiplied, false);
      move_all(sm.ended, outputs_[thread].block_ends);
      move_all(sm.memory().transfers, outputs_[thread].transfers);
    }
    if (!stretch.ends_sample) continue;
    sm.settle(stretch.until);  // While its warps are in the host's cache.
    chip_.sampler.collect_unit(units_[number], stretch.slots, thread);
  }
}

void SmArray::carry_transfers(Cycle edge) {
  std::vector<SmTransfer>& transfers = outputs_.front().transfers;
  for (ThreadOutput& output : std::span(outputs_).subspan(1)) move_all(output.transfers, transfers);
  if (transfers.empty()) return;
  std::ranges::stable_sort(transfers, {}, [](const SmTransfer& one) { return std::pair{one.cycle, one.asker}; });
  for (const SmTransfer& transfer : transfers) {
    Sm& sm = *sms_[transfer.asker];
    sm.memory().end_transfer(transfer, network_.carry(transfer), edge);
    move_all(sm.ended, ended_blocks());
    next_events_[transfer.asker] = edge;
  }
  transfers.clear();
}

void SmArray::finish_edge(Cycle edge) {
  carry_transfers(edge);
  std::vector<BlockEnd>& ends = ended_blocks();
  for (ThreadOutput& output : outputs_) {
    if (&output.block_ends != &ends) move_all(output.block_ends, ends);
  }
  std::ranges::sort(ends, {}, [](const BlockEnd& end) {
    return std::tuple{end.record.end_cycle, end.record.kernel, end.record.block, end.frees_block};
  });
}

void SmArray::admit(KernelSlot slot) {
  for (const auto& sm : sms_) sm->admit(slot);
}

void SmArray::add_remains(KernelSlot slot, Remains& remains) const {
  for (const auto& sm : sms_) {
    const SmLink::InFlight& in_flight = sm->link().in_flight[slot];
    remains.requests |= in_flight.requests != 0;
    remains.writes |= in_flight.writes != 0;
    remains.last_write = std::max(remains.last_write, in_flight.last_write);
  }
}

void SmArray::clear_caches(Cycle now) {
  for (const auto& sm : sms_) sm->clear_caches(now);
}

void SmArray::settle(Cycle now) {
  for (const auto& sm : sms_) sm->settle(now);
}

void SmArray::describe(log::Snapshot& snapshot) const {
  for (const auto& sm : sms_) sm->describe_warps(snapshot.cycle, snapshot.warps);
  const config::SmConfig& sm = chip_.config.sm;
  const config::L1Config& l1 = chip_.config.l1;
  describe_queue(snapshot, "Memory queue", domains::sm, sm.count, (sm.mio_queue + sm.lg_queue) * sm.schedulers,
                 [&](unsigned unit) { return sms_[unit]->memory().queued(); });
  describe_queue(snapshot, "Bulk copies", domains::sm, sm.count, chip_.config.tma.queue,
                 [&](unsigned unit) { return std::min(sms_[unit]->memory().queued_copies(), chip_.config.tma.queue); });
  describe_queue(snapshot, "L1 MSHRs", domains::sm, sm.count, l1.mshrs,
                 [&](unsigned unit) { return sms_[unit]->memory().l1().mshrs_in_use(); });
  describe_queue(snapshot, "Unacknowledged written sectors", domains::sm, sm.count, l1.write_credits,
                 [&](unsigned unit) { return sms_[unit]->memory().l1().write_buffer().unacknowledged_sectors(); });
}

}  // namespace warpsight::timing
