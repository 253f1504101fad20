#include "engine/timing/chip.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "engine/timing/policy_catalog.h"

namespace warpsight::timing {
namespace {

Cycles window_of(const config::GpuConfig& config) {
  constexpr Cycles longest = 64;  // The crossbar sorts a window's packets with one 64-bit mask.
  const Cycles between_partitions = config.l2.partitions > 1 ? config.l2.partition_latency : longest;
  return std::bit_floor(
      std::min({longest, Crossbar::shortest_delay(config), config.launch.dispatch_latency, between_partitions}));
}

const config::GpuConfig& with_known_policies(const config::GpuConfig& config) {
  checked_policies(config);
  return config;
}

}  // namespace

Gpu::Chip::Chip(const config::GpuConfig& config, const GpuOptions& options, isa::Environment& environment)
    : config_(with_known_policies(config)),
      options_(options),
      environment_(environment),
      window_(window_of(config_)),
      metrics_({config_.sm.count, config_.l2_slices(), config_.dram.channels, 1}),
      sm_metrics_(metrics_, config_),
      l2_metrics_(metrics_),
      dram_metrics_(metrics_, config_),
      copy_metrics_(metrics_),
      news_(std::clamp(options.threads, 1U, config_.sm.count)),
      ledgers_(news_.size()),
      tally_(ledgers_.front()),
      policies_(config_, metrics_),
      mapping_(policies_.make<AddressMapping>(config_.dram.mapping, Domain::Chip, tally_)),
      topology_(config_, *mapping_),
      pages_(config_.tlb),
      decoder_(config_),
      sm_next_(config_.sm.count, never),
      partition_next_(config_.dram.channels, never),
      scheduler_(
          config_, topology_, policies_, tally_,
          [this](unsigned sm, const BlockStart& start) {
            sms_[sm]->arriving.push(start);
            sm_next_[sm] = std::min(sm_next_[sm], start.cycle);
          },
          [this](Kernel& kernel) { admit(kernel); }),
      copies_(config_),
      sampler_(metrics_, ledgers_),
      workers_(static_cast<unsigned>(news_.size())) {
  build_components();
  deal_jobs();
  sampler_.add_unit(Domain::Chip, 0, tally_);
  sampler_.open_slot(copy_slot, 0);
}

void Gpu::Chip::build_components() {
  const SmWiring sm_wiring{config_, topology_, pages_, buffers_, sm_metrics_, policies_};
  const L2Slice::Wiring slice_wiring{config_, topology_, buffers_, l2_metrics_, policies_};
  std::vector<Crossbar::Endpoint> sm_ends, slice_ends;
  Ledger& ledger = ledgers_.front();
  for (unsigned number = 0; number < config_.sm.count; ++number) {
    Sm& sm = *sms_.emplace_back(std::make_unique<Sm>(sm_wiring, number, ledger));
    sm_ends.push_back({&sm.link().outbox, &sm.link().inbox, &sm_next_[number], &sm.link().jammed});
    sampler_.add_unit(Domain::Sm, number, sm.tally());
  }
  for (unsigned number = 0; number < config_.dram.channels; ++number) {
    partitions_.push_back(std::make_unique<MemoryPartition>(slice_wiring, dram_metrics_, number, ledger));
    sampler_.add_unit(Domain::Channel, number, partitions_.back()->channel.tally());
    for (const auto& one : partitions_.back()->slices) {
      sampler_.add_unit(Domain::Slice, static_cast<unsigned>(slice_ends.size()), one->tally());
      slice_ends.push_back({&one->outbox, &one->inbox, &partition_next_[number]});
    }
  }
  for (unsigned channel = 0; topology_.has_twin(channel); ++channel) {
    for (unsigned index = 0; index < config_.l2.slices_per_channel; ++index) {
      partitions_[channel]->slices[index]->set_twin(*partitions_[channel ^ 1]->slices[index],
                                                    partition_next_[channel ^ 1]);
    }
  }
  crossbar_ = std::make_unique<Crossbar>(config_, topology_, window_, std::move(sm_ends), std::move(slice_ends));
}

/// The larger jobs come first in each thread's list, which leaves small ones to even out the end.
void Gpu::Chip::deal_jobs() {
  const auto threads = static_cast<unsigned>(news_.size());
  const unsigned pairs = ceil_div(config_.dram.channels, 2U), sms = config_.sm.count;
  job_bounds_ = edge_bounds_ = {0};
  for (unsigned thread = 0; thread < threads; ++thread) {
    if (thread == 0) jobs_.push_back({Job::Kind::Record, 0});
    for (unsigned pair = pairs * thread / threads; pair < pairs * (thread + 1) / threads; ++pair)
      jobs_.push_back({Job::Kind::Partitions, 2 * pair});
    for (unsigned sm = ceil_div(sms * thread, threads); sm < ceil_div(sms * (thread + 1), threads); ++sm)
      jobs_.push_back({Job::Kind::Sm, sm});
    job_bounds_.push_back(static_cast<unsigned>(jobs_.size()));
    edge_bounds_.push_back(std::min((thread + 1) * ceil_div(edge_jobs, threads), edge_jobs));
  }
}

L2Slice& Gpu::Chip::slice(unsigned index) const {
  return *partitions_[index / config_.l2.slices_per_channel]->slices[index % config_.l2.slices_per_channel];
}

void Gpu::Chip::clear_caches() {
  for (const auto& sm : sms_) sm->clear_caches();
  for (unsigned index = 0; index < config_.l2_slices(); ++index) slice(index).clear();
}

void Gpu::Chip::warm(Address address, Bytes bytes) {
  if (bytes == 0) return;
  for (LineNumber line = line_of(address); line <= line_of(address + bytes - 1); ++line) {
    const Place place = mapping_->place(line);
    partitions_[place.channel]->slices[place.slice]->warm(line, place);
  }
}

void Gpu::Chip::launch(KernelLaunch launch) {
  const isa::Program& program = launch.grid->program();
  const isa::LaunchShape& shape = launch.grid->shape();
  auto decoded = programs_.find(&program);
  if (decoded == programs_.end()) decoded = programs_.emplace(&program, decoder_.decode(program)).first;

  auto kernel = std::make_unique<Kernel>();
  kernel->program = &decoded->second;
  kernel->occupancy = config::occupancy(config_, {shape.block.volume(), shape.registers, shape.shared_bytes,
                                                  shape.preferred_carveout_percent, shape.barriers});
  kernel->blocks = shape.grid.volume();
  kernel->blocks_in_cluster = static_cast<std::uint32_t>(shape.cluster.volume());
  const unsigned room = kernel->occupancy.blocks_per_sm * ceil_div(config_.sm.count, config_.sm.clusters);
  if (kernel->blocks_in_cluster > room) {
    throw InputError(fmt::format("a cluster of {} blocks does not fit: a GPC has room for {}, for lack of {}",
                                 kernel->blocks_in_cluster, room, kernel->occupancy.limited_by));
  }
  const config::LaunchConfig& latencies = config_.launch;
  kernel->latency = (launch.from_device ? latencies.device_latency : latencies.kernel_latency) +
                    latencies.block_latency * kernel->blocks;
  kernel->dispatchable = now_ + kernel->latency;
  kernel->launch = std::move(launch);
  kernel->order = launches_++;

  if (options_.cold_caches && !has_kernels()) clear_caches();
  warm_copied();

  release_slots();
  scheduler_.add(*kernel);
  queued_[kernel->order].swap(kernel);
}

/// A slot takes rows of counters in every unit, so a kernel goes without until it has a block to run.
void Gpu::Chip::admit(Kernel& kernel) {
  if (free_slots_.empty()) free_slots_.push_back(static_cast<KernelSlot>(kernels_.size() + 1));
  kernel.slot = free_slots_.back();
  free_slots_.pop_back();
  sampler_.open_slot(kernel.slot, kernel.launch.grid->program().instructions.size());
  for (const auto& sm : sms_) sm->admit(kernel.slot);
  const auto later = std::ranges::upper_bound(kernels_, kernel.order, {}, [](const auto& one) { return one->order; });
  kernels_.insert(later, std::move(queued_.extract(kernel.order).mapped()));
}

bool Gpu::Chip::has_kernels() const {
  return !queued_.empty() || std::ranges::any_of(kernels_, [](const auto& kernel) { return !kernel->reported; });
}

void Gpu::Chip::copy(const Copy& copy) {
  note_activity(now_);
  record_sample();
  copies_.start(copy, now_);
}

void Gpu::Chip::end_copies(Ended& ended) {
  for (CopyEngines::Transfer& transfer : copies_.take_ended(now_)) {
    count_copy(transfer, now_);
    const Copy& copy = transfer.copy;
    if (copy.direction != Copy::Direction::ToHost && !options_.cold_caches) {
      const Bytes tail = std::min(copy.bytes, config_.l2.size);
      copied_.push_back({copy.destination + copy.bytes - tail, tail});
      const PageTable::Region last = pages_.region_of(line_of(copy.destination + std::max<Bytes>(copy.bytes, 1) - 1));
      for (auto region = pages_.region_of(line_of(copy.destination)); region <= last; ++region)
        pages_.add({region, now_});
    }
    ended.copies.push_back(copy.id);
  }
  if (has_kernels()) warm_copied();
}

/// Put off until a kernel can tell, and only for as much as L2 could still hold.
void Gpu::Chip::warm_copied() {
  std::size_t first = copied_.size();
  for (Bytes later = 0; first > 0 && later < 2 * config_.l2.size;) later += copied_[--first].second;
  for (; first < copied_.size(); ++first) warm(copied_[first].first, copied_[first].second);
  copied_.clear();
}

KernelEnd Gpu::Chip::report(const Kernel& kernel) const {
  KernelEnd end{kernel.launch.id, std::min(kernel.first_block, now_), 0, kernel.occupancy.carveout};
  if (kernel.slot == 0) return end;
  for (const auto& sm : sms_) end.active_cycles = std::max(end.active_cycles, sm->active_cycles(kernel.slot, now_));
  return end;
}

std::vector<KernelProgress> Gpu::Chip::progress() const {
  std::vector<const Kernel*> running;
  for (const auto& kernel : kernels_) {
    if (!kernel->reported) running.push_back(kernel.get());
  }
  const auto admitted = std::ssize(running);
  for (const auto& entry : queued_) running.push_back(entry.second.get());
  std::ranges::inplace_merge(running, running.begin() + admitted, {}, &Kernel::order);
  std::vector<KernelProgress> all;
  all.reserve(running.size());
  for (const Kernel* kernel : running) all.push_back({report(*kernel), kernel->done, kernel->blocks});
  return all;
}

log::Snapshot Gpu::Chip::snapshot() const {
  log::Snapshot snapshot{.cycle = now_};
  const auto add = [&](const char* name, const char* domain, std::uint32_t capacity, std::uint32_t units, auto fill) {
    snapshot.queues.push_back({name, domain, capacity, {}});
    for (unsigned unit = 0; unit < units; ++unit)
      snapshot.queues.back().fill.push_back(static_cast<std::uint32_t>(fill(unit)));
  };
  for (const auto& sm : sms_) sm->describe_warps(now_, snapshot.warps);
  const config::SmConfig& sm = config_.sm;
  add("Memory queue", "SM", (sm.mio_queue + sm.lg_queue) * sm.schedulers, sm.count,
      [&](unsigned unit) { return sms_[unit]->memory().queued(); });
  add("L1 MSHRs", "SM", config_.l1.mshrs, sm.count,
      [&](unsigned unit) { return sms_[unit]->memory().l1().mshrs_in_use(); });
  add("Unacknowledged written sectors", "SM", config_.l1.write_credits, sm.count,
      [&](unsigned unit) { return sms_[unit]->memory().l1().write_buffer().unacknowledged_sectors(); });
  add("L2 MSHRs", "L2 slice", config_.l2.mshrs * config_.l2.partitions, config_.l2_slices(),
      [&](unsigned unit) { return slice(unit).waiting_requests(); });
  add("DRAM queues", "DRAM channel", config_.dram.queue + config_.dram.write_queue, config_.dram.channels,
      [&](unsigned unit) { return partitions_[unit]->channel.queued(); });
  return snapshot;
}

Gpu::Gpu(const config::GpuConfig& config, const GpuOptions& options, isa::Environment& environment)
    : chip_(std::make_unique<Chip>(config, options, environment)) {}
Gpu::~Gpu() = default;

const log::Schema& Gpu::schema() const { return chip_->metrics_.schema(); }
void Gpu::set_sink(SampleSink& sink) { chip_->sink_ = &sink; }
void Gpu::launch(KernelLaunch launch) { chip_->launch(std::move(launch)); }
void Gpu::copy(const Copy& copy) { chip_->copy(copy); }
void Gpu::forget(const isa::Program& program) { chip_->programs_.erase(&program); }
void Gpu::map_buffer(BufferId id, Address address, Bytes bytes) { chip_->buffers_.add(id, address, bytes); }
Ended Gpu::run(Cycle limit) { return chip_->run(limit); }
void Gpu::flush_sample() { chip_->flush_sample(); }
log::Snapshot Gpu::snapshot() const { return chip_->snapshot(); }
Cycle Gpu::now() const { return chip_->now_; }
std::vector<KernelProgress> Gpu::progress() const { return chip_->progress(); }

void Gpu::set_detail(Cycle from, Cycle to) {
  chip_->records_detail_ = true;
  for (const auto& sm : chip_->sms_) sm->record_detail(from, to);
}

std::uint64_t Gpu::warp_instructions() const {
  std::uint64_t sum = 0;
  for (const auto& sm : chip_->sms_) sum += sm->issued();
  return sum;
}

}  // namespace warpsight::timing
