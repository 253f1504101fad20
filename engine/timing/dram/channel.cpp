#include "engine/timing/dram/channel.h"

#include <algorithm>
#include <utility>

namespace warpsight::timing {

DramMetrics::DramMetrics(MetricRegistry& all, const config::GpuConfig& config)
    : MetricGroup(all, domains::dram_channel, "dram"), gpu(config) {}

std::vector<std::string> DramMetrics::bank_names(unsigned banks) {
  std::vector<std::string> names;
  for (unsigned bank = 0; bank < banks; ++bank) names.push_back(std::to_string(bank));
  return names;
}

Channel::Channel(const config::GpuConfig& config, unsigned index, PolicyMaker& policies, const DramMetrics& metrics,
                 Ledger& ledger)
    : metrics_(metrics),
      tally_(ledger),
      scheduler_{policies.make<DramScheduler>(config.dram.scheduler, {domains::dram_channel, index, tally_})},
      observers_(policies.make_observers<DramObserver>({domains::dram_channel, index, tally_})),
      layout_(config.dram),
      parts_(layout_.pseudo_channels.value(),
             {.banks{ceil_div(layout_.banks, layout_.pseudo_channels.value()), layout_.groups.value()}}),
      capacity_(config.dram.queue),
      write_capacity_(config.dram.write_queue),
      refresh_banks_(config.dram.refresh_banks),
      seen_writes_(ceil_div(capacity_, layout_.pseudo_channels.value())),
      write_batch_(std::max(std::min(config.dram.write_batch, write_capacity_) / layout_.pseudo_channels.value(), 1U)),
      recorder_(index, layout_, rules_, policies.launches()) {
  set_pace(1);
  // Each channel is at its own moment of the round of refreshes, so a tile whose lines lie in the same few banks of all
  // channels still nearly always meets one, as on the card.
  constexpr std::uint32_t moments = 1 << 16;
  const Ticks step = rules_.refresh_step;
  const unsigned sets = ceil_div(layout_.banks, refresh_banks_);
  const Ticks begun = sets * step * scatter(std::uint64_t{config.seed} << 32 | index, moments) / moments;
  const Ticks past = ceil_div(begun, step);
  next_refresh_ = past * step - begun;
  next_bank_ = static_cast<unsigned>(past % sets) * refresh_banks_;
}

void Channel::set_pace(double share) {
  rules_ = DramRules{metrics_.gpu, share};
  for (PseudoChannel& part : parts_) {
    part.banks.set_timing(rules_.banks);
    part.bus.set_rules(rules_);
  }
}

void Channel::push(DramAccess access, Cycle now) {
  const BankLayout::Position position = layout_.of(access.address.bank);
  PseudoChannel& part = parts_[position.pseudo_channel];
  access.arrival = ticks_at(now);
  access.bank = position.bank;
  access.group = position.group;
  ++(access.write ? writes_ : reads_);
  if (!access.write) {
    part.reads.push(access);
  } else if (part.writes.size() < seen_writes_) {
    part.writes.push(access);
  } else {
    part.later_writes.push(access);
  }
  part.next = std::min(part.next, std::max(now, first_turn(part)));
  next_ = std::min(next_, part.next);
}

/// Turning the bus is dear, so writes wait for a whole batch or for a pause in the reads. Then all that wait go
/// together.
Cycle Channel::first_turn(const PseudoChannel& part) const {
  if (part.reads.empty() && part.writes.empty()) return never;
  const bool gathering = part.reads.empty() && part.batch_left == 0 && part.waiting_writes() < write_batch_;
  return cycle_of(std::max(part.bus.free(), gathering ? part.last_read + rules_.write_wait : 0));
}

void Channel::warm_parts() const {
  returning.warm_head();
  returning.warm_tail();
  if (queued() == 0) return;
  tally_.warm_host_cache();
  for (const PseudoChannel& part : parts_) {
    part.banks.warm_host_cache();
    const std::span<const DramAccess> queue = (part.batch_left > 0 ? part.writes : part.reads).all();
    prefetch_bytes(queue.data(), std::min<std::size_t>(queue.size_bytes(), 2_KiB));
  }
}

bool Channel::holds(KernelSlot kernel) const {
  const auto is_its = [&](const DramAccess& access) { return access.origin.kernel == kernel; };
  return std::ranges::any_of(parts_, [&](const PseudoChannel& part) {
    for (std::uint32_t index = 0; index < part.later_writes.size(); ++index) {
      if (is_its(part.later_writes[index])) return true;
    }
    return std::ranges::any_of(part.reads.all(), is_its) || std::ranges::any_of(part.writes.all(), is_its);
  });
}

std::vector<log::DramCommand> Channel::take_commands(Cycle now) {
  if (recorder_.covers(next_refresh_, ticks_at(now))) refresh_until(ticks_at(now));
  return std::exchange(recorder_.commands, {});
}

/// Sets of banks take turns. An idle channel catches up when it is next used. Two rounds leave it as any more would:
/// the first closes its rows.
void Channel::refresh_until(Ticks now) {
  if (rules_.banks.refresh == 0) return;
  const Ticks round = ceil_div(layout_.banks, refresh_banks_) * rules_.refresh_step;
  if (next_refresh_ + 3 * round < now) next_refresh_ += ((now - next_refresh_) / round - 2) * round;
  for (; next_refresh_ <= now; next_refresh_ += rules_.refresh_step) {
    const unsigned end = std::min(next_bank_ + refresh_banks_, layout_.banks);
    Ticks start = 0;
    for (unsigned bank = next_bank_; bank < end; ++bank) {
      const BankLayout::Position at = layout_.of(bank);
      start = std::max(start, parts_[at.pseudo_channel].banks.closed_by(at.bank, next_refresh_));
    }
    for (; next_bank_ < end; ++next_bank_) {
      const BankLayout::Position at = layout_.of(next_bank_);
      const Banks::Preparation made = parts_[at.pseudo_channel].banks.refresh(at.bank, next_refresh_, start);
      if (recorder_.on()) recorder_.refreshed(next_bank_, made, start);
    }
    if (next_bank_ == layout_.banks) next_bank_ = 0;
  }
}

AccessQueue& Channel::queue_in_turn(PseudoChannel& part) const {
  // After a batch the reads that waited for it get their turn, however many writes have come since.
  const bool owes_reads = !part.reads.empty() && part.reads.all().front().arrival < part.batch_end;
  if (part.batch_left == 0 && (part.reads.empty() || (part.waiting_writes() >= write_batch_ && !owes_reads)))
    part.batch_left = static_cast<unsigned>(std::min<std::size_t>(part.waiting_writes(), write_batch_));
  return part.batch_left > 0 ? part.writes : part.reads;
}

void Channel::step(Cycle now) {
  if (next_refresh_ <= ticks_at(now)) refresh_until(ticks_at(now));
  next_ = never;
  for (PseudoChannel& part : parts_) {
    if (part.next <= now) step(part, now);
    next_ = std::min(next_, part.next);
  }
}

void Channel::step(PseudoChannel& part, Cycle now) {
  const Ticks cycle_end = ticks_at(now + 1) - 1;
  while ((part.next = first_turn(part)) <= now) {
    AccessQueue& queue = queue_in_turn(part);
    const std::size_t index = scheduler_.pick(queue.all(), part.banks, cycle_end);
    const DramAccess& chosen = queue.all()[index];
    const Ticks ready = part.banks.ready(chosen);
    if (ready > cycle_end) {
      part.next = cycle_of(ready);
      return;
    }
    serve(part, chosen, std::max(ready, ticks_at(now)));
    queue.remove(index);
    if (&queue == &part.writes && !part.later_writes.empty()) {
      part.writes.push(part.later_writes.front());
      part.later_writes.pop();
    }
  }
}

void Channel::serve(PseudoChannel& part, const DramAccess& access, Ticks earliest) {
  if (access.write != part.bus.writes()) tally_.add(metrics_.turnarounds, access.origin.kernel);
  const unsigned sectors = count_sectors(access.sectors);
  const Ticks first = part.bus.book(earliest, sectors, access.write, rules_);
  const Ticks last = first + (sectors - 1) * rules_.stride, end = last + rules_.burst;
  const Banks::Preparation made = part.banks.use(access, last);
  if (made.activate) {
    const Ticks next = *made.activate + rules_.activate_interval + (access.write ? rules_.write_interval : 0);
    for (PseudoChannel& any : parts_) any.banks.hold_activates(next);
  }
  count(access, made, first);

  if (access.write) {
    --writes_;
    if (part.batch_left > 0 && --part.batch_left == 0) part.batch_end = end;
    return;
  }
  --reads_;
  part.last_read = end;
  if (access.way == 0 && access.request == nullptr) return;
  const Data data{cycle_of(end) + rules_.latency, access};
  returning.push(data);
  std::uint32_t at = returning.size() - 1;
  for (; at > 0 && returning[at - 1].cycle > data.cycle; --at) returning[at] = returning[at - 1];
  returning[at] = data;
}

void Channel::count(const DramAccess& access, const Banks::Preparation& made, Ticks first) {
  const KernelSlot kernel = access.origin.kernel;
  tally_.add(made.activate ? metrics_.activates : metrics_.row_hits, access.origin);
  if (made.conflict) tally_.add(metrics_.row_conflicts, kernel);
  tally_.add(access.write ? metrics_.writes : metrics_.reads, kernel);
  tally_.add(access.write ? metrics_.write_bytes : metrics_.read_bytes, access.origin,
             count_sectors(access.sectors) * config::sector_bytes);
  tally_.add(metrics_.bank_accesses[access.address.bank], kernel);
  tally_.add(metrics_.queue_cycles, kernel, cycle_of(first - access.arrival));
  for (const Instance<DramObserver>& one : observers_)
    one.ask([&](DramObserver& observer) { observer.served(access, !made.activate, cycle_of(first)); });
  if (recorder_.on()) recorder_.served(access, made, first);
}

}  // namespace warpsight::timing
