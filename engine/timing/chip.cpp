#include "engine/timing/chip.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "engine/timing/memory_chart.h"
#include "engine/timing/policy_catalog.h"
#include "support/check.h"

namespace warpsight::timing {
namespace {

Cycles window_of(const config::GpuConfig& config) {
  constexpr Cycles longest = 64;  // The crossbar sorts a window's packets with one 64-bit mask.
  const Cycles between_partitions = config.l2.partitions > 1 ? config.l2.partition_latency : longest;
  return std::bit_floor(
      std::min({longest, Crossbar::shortest_delay(config), config.launch.dispatch_latency, between_partitions}));
}

Cycles latency_of(const config::LaunchConfig& config, const LaunchRoute& route, bool profiled) {
  const Cycles from_host = config.kernel_latency + (profiled ? config.profiler_latency : 0);
  Cycles latency = route.from_device ? config.device_latency : from_host;
  if (route.follows_in_graph) latency = std::min(latency, config.graph_latency);
  return route.starts_early ? std::min(latency, config.dependent_latency) : latency;
}

config::Occupancy occupancy_of(const config::GpuConfig& config, const isa::LaunchShape& shape, const IdealPlan* ideal) {
  if (ideal != nullptr && ideal->has(IdealPlan::Kind::MoreBlocks))
    return config::occupancy(config, {shape.block.volume()});
  return config::occupancy(config, {shape.block.volume(), shape.registers, shape.shared_bytes,
                                    shape.preferred_carveout_percent, shape.barriers});
}

const config::GpuConfig& with_known_policies(const config::GpuConfig& config) {
  checked_policies(config);
  return config;
}

}  // namespace

template <class Kind, class... Arguments>
Kind& Gpu::Chip::add(Arguments&&... arguments) {
  auto component = std::make_unique<Kind>(std::forward<Arguments>(arguments)...);
  Kind& added = *component;
  components_.push_back(std::move(component));
  dispatcher_.add(added);
  return added;
}

Gpu::Chip::Chip(const config::GpuConfig& config, const GpuOptions& options, isa::Environment& environment)
    : config_(with_known_policies(config)),
      options_(options),
      environment_(environment),
      window_(window_of(config_)),
      largest_gpc_(static_cast<unsigned>(config::sms_for_clusters(config_.sm, 1).front().size())),
      ledgers_(std::clamp(options.threads, 1U, config_.sm.count)),
      sampler_(metrics_.add_domain(domains::chip, 1), ledgers_),
      tally_(ledgers_.front()),
      policies_(config_, metrics_, by_slot_),
      topology_(config_, {policies_.make<AddressMapping>(config_.dram.mapping, {domains::chip, 0, tally_}), config_}),
      addresses_(options.address_maps, metrics_, ledgers_, buffers_),
      wiring_{config_, metrics_, policies_, sampler_, ledgers_, topology_, buffers_, ideals_},
      decoder_(config_),
      dispatcher_(static_cast<unsigned>(ledgers_.size())),
      sms_(add<SmArray>(wiring_)),
      memory_(add<MemorySystem>(wiring_, window_)),
      crossbar_(add<Crossbar>(config_, topology_, window_, sms_.endpoints(), memory_.endpoints())),
      scheduler_(
          wiring_, tally_, [this](unsigned sm, const BlockStart& start) { sms_.send(sm, start); },
          [this](ChipLaunch& launch) { admit(launch); }),
      hub_(add<Hub>(wiring_, Hub::Surroundings{tally_, clock_, now_, window_, options_, sms_.translators(),
                                               memory_.hub_endpoints(),
                                               [this](StreamId stream) { collect_for_no_launch(stream); }})) {
  describe_memory(config_, metrics_);
  metrics_.seal();
  sampler_.add_unit(domains::chip, 0, tally_);
  sampler_.open_slot(copy_slot, 1);
}

Cycle Gpu::Chip::launch(KernelLaunch request) {
  const isa::Program& program = request.grid->program();
  const isa::LaunchShape& shape = request.grid->shape();
  auto decoded = programs_.find(&program);
  if (decoded == programs_.end()) decoded = programs_.emplace(&program, decoder_.decode(program)).first;

  const config::Occupancy fit = occupancy_of(config_, shape, request.ideal.get());
  const unsigned room = fit.blocks_per_sm * largest_gpc_;
  if (shape.cluster.volume() > room) {
    throw InputError(fmt::format("a cluster of {} blocks does not fit: a GPC has room for {}, for lack of {}",
                                 shape.cluster.volume(), room, fit.limited_by));
  }
  const LaunchState state{.id = request.id,
                          .stream = request.stream,
                          .priority = request.priority,
                          .name = std::move(request.name),
                          .code_address = program.code_address,
                          .blocks = shape.grid.volume(),
                          .blocks_in_cluster = static_cast<std::uint32_t>(shape.cluster.volume()),
                          .warps_per_block = fit.warps_per_block,
                          .blocks_per_sm = fit.blocks_per_sm};
  Cycle latency =
      latency_of(config_.launch, request.route, options_.cold_caches) + config_.launch.block_latency * state.blocks;
  if (request.route.follows_in_graph) {  // The chip prepares one node at a time.
    latency += std::max(graph_node_ready_, now_) - now_;
    graph_node_ready_ = now_ + latency;
  }
  if (request.ideal != nullptr && request.ideal->has(IdealPlan::Kind::Fused)) latency = 0;
  auto launch = std::make_unique<ChipLaunch>(
      ChipLaunch{state, std::move(request.grid), launches_++, &decoded->second, fit, latency, now_ + latency});
  launch->end_latency = request.route.follows_in_graph ? 0 : config_.launch.end_latency;
  launch->ideal = std::move(request.ideal);
  launch->has_edges = dynamic_cast<isa::GridWithEdges*>(launch->grid.get()) != nullptr;

  launch->window = shape.window;
  launch->window.start = line_of(shape.window.start) * config::line_bytes;
  if (shape.persistence) memory_.set_persistence(*shape.persistence);
  if (options_.cold_caches && !has_launches()) {
    for (const auto& component : components_) component->clear_caches(now_);
  }
  warm_copied();

  release_slots();
  energy_.begin({launch->id, launch->stream}, clock_.steady_at(now_));
  scheduler_.add(*launch);
  queued_[launch->order].swap(launch);
  hub_.set_beside_kernels(true);
  return now_ + latency;
}

/// A slot takes rows of counters in every unit, so a launch goes without until it has a block to run.
void Gpu::Chip::admit(ChipLaunch& launch) {
  if (free_slots_.empty()) free_slots_.push_back(static_cast<KernelSlot>(admitted_.size() + 1));
  launch.slot = free_slots_.back();
  free_slots_.pop_back();
  WARPSIGHT_CHECK(by_slot_[launch.slot].id == log::none);
  by_slot_.set(launch.slot, &launch);
  ideals_.set(launch.slot, launch.ideal);
  sampler_.open_slot(launch.slot, launch.grid->program().instructions.size());
  energy_.admit(KernelId{launch.id}, *launch.program);
  for (const auto& component : components_) component->admit(launch.slot);
  const auto later = std::ranges::upper_bound(admitted_, launch.order, {}, [](const auto& one) { return one->order; });
  admitted_.insert(later, std::move(queued_.extract(launch.order).mapped()));
}

bool Gpu::Chip::has_launches() const {
  return !queued_.empty() || std::ranges::any_of(admitted_, [](const auto& launch) { return !launch->reported; });
}

void Gpu::Chip::copy(const Copy& copy) {
  note_activity(now_);
  record_sample();
  energy_.begin({.stream = copy.stream}, clock_.steady_at(now_));
  hub_.copy(copy);
}

void Gpu::Chip::end_copies(Ended& ended) {
  const Hub::Ends ends = hub_.take_event();
  for (const AddressRange& range : ends.written_in_bulk) {
    const Bytes tail = std::min<Bytes>(range.bytes, config_.l2.size);
    copied_.push_back({range.address + range.bytes - tail, tail});
  }
  for (const Copy& copy : ends.copies) {
    energy_.end({.stream = copy.stream}, clock_.steady_at(now_));
    ended.copies.push_back(copy.id);
  }
  if (has_launches()) warm_copied();
}

/// L2 could hold nothing of the earlier ones.
std::size_t Gpu::Chip::first_copied_that_counts() const {
  std::size_t first = copied_.size();
  for (Bytes later = 0; first > 0 && later < 2 * config_.l2.size;) later += copied_[--first].second;
  return first;
}

/// Only as much as L2 could still hold.
std::vector<std::pair<Address, Bytes>> Gpu::Chip::take_copied() {
  auto first = copied_.end();
  for (Bytes later = 0; first != copied_.begin() && later < 2 * config_.l2.size;) later += (--first)->second;
  copied_.erase(copied_.begin(), first);
  return std::exchange(copied_, {});
}

/// Put off until a kernel can tell.
void Gpu::Chip::warm_copied() {
  for (const auto& [address, bytes] : take_copied()) memory_.warm(address, bytes, now_);
}

KernelEnd Gpu::Chip::report(const ChipLaunch& launch) const {
  return {launch.id, Moment{std::min(launch.first_block, now_)},
          launch.slot == 0 ? 0 : sms_.active_cycles(launch.slot, now_), ByteCount{launch.occupancy.carveout}};
}

std::vector<KernelProgress> Gpu::Chip::progress() const {
  std::vector<const ChipLaunch*> running;
  for (const auto& launch : admitted_) {
    if (!launch->reported) running.push_back(launch.get());
  }
  const auto admitted = std::ssize(running);
  for (const auto& entry : queued_) running.push_back(entry.second.get());
  std::ranges::inplace_merge(running, running.begin() + admitted, {}, &ChipLaunch::order);
  std::vector<KernelProgress> all;
  all.reserve(running.size());
  for (const ChipLaunch* launch : running) all.push_back({report(*launch), launch->done, launch->blocks});
  return all;
}

log::Snapshot Gpu::Chip::snapshot() const {
  log::Snapshot snapshot{.cycle = now_};
  for (const auto& component : components_) component->describe(snapshot);
  return snapshot;
}

Gpu::Gpu(const config::GpuConfig& config, const GpuOptions& options, isa::Environment& environment)
    : chip_(std::make_unique<Chip>(config, options, environment)) {}
Gpu::~Gpu() = default;

const log::Schema& Gpu::schema() const { return chip_->metrics_.schema(); }
void Gpu::set_sink(SampleSink& sink) { chip_->sink_ = &sink; }
Moment Gpu::launch(KernelLaunch launch) { return Moment{chip_->launch(std::move(launch))}; }
void Gpu::copy(const Copy& copy) { chip_->copy(copy); }
void Gpu::forget(const isa::Program& program) { chip_->programs_.erase(&program); }
Ended Gpu::run(Moment limit) { return chip_->run(limit); }
void Gpu::flush_sample() { chip_->flush_sample(); }
log::Snapshot Gpu::snapshot() const { return chip_->snapshot(); }
Moment Gpu::now() const { return Moment{chip_->now_}; }
double Gpu::steady_now() const { return chip_->clock_.steady_at(chip_->now_); }

void Gpu::slow_clock(double slowness, Moment until) {
  if (chip_->clock_.lower(chip_->now_, slowness, until)) chip_->follow_clock();
}

void Gpu::replay_time(Moment now, double steady_now) {
  chip_->run(now);
  chip_->clock_.set_time(now, steady_now);
}

std::vector<KernelProgress> Gpu::progress() const { return chip_->progress(); }
void Gpu::set_detail(Moment from, Moment to) {
  chip_->sms_.record_detail(from, to);
  chip_->memory_.record_commands(from, to);
}
std::uint64_t Gpu::warp_instructions() const { return chip_->sms_.issued(); }

void Gpu::map_buffer(BufferId id, DeviceAddress address, ByteCount bytes) {
  chip_->buffers_.add(id, address, bytes);
  chip_->addresses_.forget_places();
}

void Gpu::allocate(Residence residence, BufferId id, DeviceAddress address, ByteCount bytes) {
  chip_->hub_.allocate(residence, id, address, bytes);
}

void Gpu::free(DeviceAddress address) { chip_->hub_.free(address); }
ManagedMemory& Gpu::managed() { return chip_->hub_.managed(); }

}  // namespace warpsight::timing
