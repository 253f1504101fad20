#include "engine/timing/dram/channel.h"

#include <algorithm>
#include <cmath>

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
      banks_(config.dram.banks, {}),
      capacity_(config.dram.queue),
      write_capacity_(config.dram.write_queue),
      write_batch_(std::min(config.dram.write_batch, write_capacity_)),
      bank_count_(config.dram.banks),
      refresh_banks_(config.dram.refresh_banks) {
  set_pace(1);
  next_refresh_ = refresh_step_ * index / config.dram.channels;
  // A seed starts the run at another moment of the round of refreshes. The channels keep their distances.
  constexpr std::uint32_t moments = 1 << 16;
  const unsigned groups = ceil_div(bank_count_, refresh_banks_);
  const Ticks begun = groups * refresh_step_ * scatter(config.seed, moments) / moments;
  const Ticks past = begun > next_refresh_ ? ceil_div(begun - next_refresh_, refresh_step_) : 0;
  next_refresh_ += past * refresh_step_ - begun;
  next_bank_ = static_cast<unsigned>(past % groups) * refresh_banks_;
}

void Channel::set_pace(double share) {
  const config::DramConfig& dram = metrics_.gpu.dram;
  const double core_mhz = metrics_.gpu.clock.core_mhz * share;
  const auto nanoseconds = [&](double count) { return ticks_of(count * core_mhz / 1e3); };
  banks_.set_timing({.activate = nanoseconds(dram.activate_ns),
                     .precharge = nanoseconds(dram.precharge_ns),
                     .row_cycle = nanoseconds(dram.row_cycle_ns),
                     .activate_interval = nanoseconds(dram.activate_interval_ns),
                     .write_interval = nanoseconds(dram.write_interval_ns),
                     .row_idle = nanoseconds(dram.row_idle_ns)});
  latency_ = static_cast<Cycles>(std::lround(dram.latency * share));
  sector_ticks_ = ticks_of(core_mhz / metrics_.gpu.clock.dram_mhz * config::sector_bytes / dram.bytes_per_clock);
  bank_sector_ticks_ = static_cast<Ticks>(static_cast<double>(sector_ticks_) * dram.banks_to_fill_bus);
  turnaround_ = nanoseconds(dram.turnaround_ns);
  write_wait_ = nanoseconds(dram.write_wait_ns);
  refresh_ticks_ = nanoseconds(dram.refresh_ns);
  refresh_step_ = std::max<Ticks>(nanoseconds(dram.refresh_interval_ns) / ceil_div(bank_count_, refresh_banks_), 1);
}

void Channel::push(DramAccess access, Cycle now) {
  access.arrival = ticks_at(now);
  if (!access.write) {
    reads_.push(access);
  } else if (writes_.size() < capacity_) {
    writes_.push(access);
  } else {
    later_writes_.push(access);
  }
  next_ = std::min(next_, std::max(now, first_turn()));
}

/// Turning the bus is dear, so writes wait for a whole batch or for a pause in the reads. Then all that wait go
/// together.
Cycle Channel::first_turn() const {
  if (queued() == 0) return never;
  const bool gathering = reads_.empty() && batch_left_ == 0 && waiting_writes() < write_batch_;
  return cycle_of(std::max(bus_free_, gathering ? last_read_ + write_wait_ : 0));
}

bool Channel::holds(KernelSlot kernel) const {
  const auto is_its = [&](const DramAccess& access) { return access.origin.kernel == kernel; };
  for (std::uint32_t index = 0; index < later_writes_.size(); ++index) {
    if (is_its(later_writes_[index])) return true;
  }
  return std::ranges::any_of(reads_.all(), is_its) || std::ranges::any_of(writes_.all(), is_its);
}

/// Groups of banks take turns. An idle channel catches up when it is next used, and only the last round matters then.
void Channel::refresh_until(Ticks now) {
  if (refresh_ticks_ == 0 || next_refresh_ > now) return;
  const unsigned groups = ceil_div(bank_count_, refresh_banks_);
  const Ticks round = groups * refresh_step_;
  if (now - next_refresh_ > round) next_refresh_ += ((now - next_refresh_) / round - 1) * round;
  for (; next_refresh_ <= now; next_refresh_ += refresh_step_) {
    const unsigned end = std::min(next_bank_ + refresh_banks_, bank_count_);
    for (; next_bank_ < end; ++next_bank_) banks_.refresh(next_bank_, next_refresh_, refresh_ticks_);
    if (next_bank_ == bank_count_) next_bank_ = 0;
  }
}

AccessQueue& Channel::queue_in_turn() {
  // After a batch the reads that waited for it get their turn, however many writes have come since.
  const bool owes_reads = !reads_.empty() && reads_.all().front().arrival < batch_end_;
  if (batch_left_ == 0 && (reads_.empty() || (waiting_writes() >= write_batch_ && !owes_reads)))
    batch_left_ = static_cast<unsigned>(std::min<std::size_t>(waiting_writes(), write_batch_));
  return batch_left_ > 0 ? writes_ : reads_;
}

void Channel::step(Cycle now) {
  const Ticks cycle_end = ticks_at(now + 1) - 1;
  refresh_until(ticks_at(now));
  while (first_turn() <= now) {
    AccessQueue& queue = queue_in_turn();
    const std::size_t index = scheduler_.pick(queue.all(), banks_, cycle_end);
    const DramAccess& chosen = queue.all()[index];
    const Ticks ready = banks_.ready(chosen);
    if (ready > cycle_end) {
      next_ = cycle_of(ready);
      return;
    }
    serve(chosen, std::max(ready, ticks_at(now)));
    queue.remove(index);
    if (&queue == &writes_ && !later_writes_.empty()) {
      writes_.push(later_writes_.front());
      later_writes_.pop();
    }
  }
  next_ = first_turn();
}

void Channel::serve(const DramAccess& access, Ticks earliest) {
  const KernelSlot kernel = access.origin.kernel;
  if (access.write != bus_writes_) {
    bus_writes_ = access.write;
    bus_free_ += turnaround_;
    tally_.add(metrics_.turnarounds, kernel);
  }
  const unsigned sectors = count_sectors(access.sectors);
  const Ticks start = std::max(earliest, bus_free_);
  bus_free_ = start + sectors * sector_ticks_;

  tally_.add(banks_.row_is_open(access) ? metrics_.row_hits : metrics_.activates, kernel);
  tally_.add(access.write ? metrics_.writes : metrics_.reads, kernel);
  tally_.add(access.write ? metrics_.write_bytes : metrics_.read_bytes, access.origin, sectors * config::sector_bytes);
  tally_.add(metrics_.bank_accesses[access.address.bank], kernel);
  tally_.add(metrics_.queue_cycles, kernel, cycle_of(start - access.arrival));
  for (const Instance<DramObserver>& one : observers_)
    one.ask([&](DramObserver& observer) { observer.served(access, banks_.row_is_open(access), cycle_of(start)); });
  const Ticks done = start + sectors * bank_sector_ticks_;
  banks_.use(access, start, done);

  if (access.write) {
    if (batch_left_ > 0 && --batch_left_ == 0) batch_end_ = bus_free_;
    return;
  }
  last_read_ = bus_free_;
  if (access.way != 0 || access.request != nullptr) {
    last_return_ = std::max(last_return_, cycle_of(done) + latency_);
    returning.push({last_return_, access});
  }
}

}  // namespace warpsight::timing
