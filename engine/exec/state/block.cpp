#include "engine/exec/state/block.h"

#include <algorithm>

#include "engine/base/bits.h"
#include "engine/exec/instructions/load_store.h"
#include "engine/exec/instructions/mbarrier.h"
#include "engine/exec/state/device_state.h"
#include "engine/exec/state/launch.h"
#include "engine/exec/state/paths.h"
#include "engine/exec/state/trail.h"
#include "support/check.h"

namespace warpsight::exec {
namespace {

/// Room for one 16-byte access by every lane.
constexpr std::size_t shared_padding_rows = 4;

/// What clocks read in a run with no timing: about the latency of dependent arithmetic.
constexpr Cycle untimed_cycles_per_instruction = 4;

void start_warp(Warp& warp, LaneMask lanes) {
  warp.pc = warp.depth = warp.pending_results = warp.poll_signature = 0;
  warp.lanes = warp.live = lanes;
  warp.join_at = warp.polls_at = nowhere;
  warp.state = Warp::State::Running;
  warp.impatience = warp.last_poll_signature = warp.cluster_arrivals = warp.clock_reads = 0;
  warp.polls_in_vain = warp.always_polls = warp.polls_global = false;
  warp.following = ObservedBlock::Following::No;
  warp.has_met = false;
  warp.tracked_instructions = 0;
  warp.impatient_lanes = 0;
  warp.parked.clear();
  warp.joins.clear();
  warp.predicates[always] = all_lanes;
}

/// `length` instructions from the warp's position, or fewer so as to stop short of the one that leads into its join.
u32 before_join(const Warp& warp, u32 length) { return std::min(length, warp.join_at - warp.pc - 1); }

/// A load's addresses are known some cycles before it issues. These two cover it if they are contiguous.
void warm_loaded_data(const Context& context, const Pointer& pointer, LaneMask lanes) {
  for (const int lane : {std::countr_zero(lanes | lane_bit(warp_size - 1)), 31 - std::countl_zero(lanes | 1)}) {
    if (const Address address = address_in(context, pointer, lane); is_physical(address))
      prefetch(context.host(address));
  }
}

}  // namespace

// The window's log may point at a warp of a block that has ended, so warps never move.
Block::Block(Context& context) : context_(context) { warps_.reserve(most_warps_in_block); }

Block::~Block() { context_.device.rows.exchange(storage_, 0); }

void Block::start(RunningLaunch& owner, u64 index_in_launch, unsigned on_sm) {
  const isa::LaunchShape& shape = owner.shape();
  WARPSIGHT_CHECK(launch == nullptr && index_in_launch < shape.grid.volume());
  WARPSIGHT_CHECK(shape.warps_per_block() <= most_warps_in_block);
  launch = &owner;
  index = index_in_launch;
  sm = on_sm;
  ++context_.block_events;
  code_ = &owner.code();
  // Banks are writable as a type, but no decoded Op has a literal or a parameter as its target.
  literals_ = reinterpret_cast<std::byte*>(const_cast<Row*>(code_->literals.data()));
  parameters_ = reinterpret_cast<std::byte*>(owner.parameter_rows());
  live_warps = warp_count_ = static_cast<u16>(shape.warps_per_block());
  triggered_ = context_.direct;  // An untimed launch lets no dependent start early.
  abandoned_ = owner.abandoned;
  shared_bytes = static_cast<u32>(shape.shared_bytes);
  if (code_->uses_reserved_shared) shared_bytes = round_up(shared_bytes, 128U) + reserved_shared_bytes;
  if (code_->uses_barriers) barriers.fill({});
  if (code_->uses_warpgroups) warpgroups_.assign(ceil_div(warp_count_, warps_in_warpgroup), {});
  local_limit = static_cast<u32>(std::min<Bytes>(owner.local_limit(), UINT32_MAX));
  runtime_errors.clear();

  const std::size_t predicate_rows = ceil_div(code_->predicates, warp_size);
  const std::size_t warp_rows = predicate_rows + code_->register_rows;
  const std::size_t shared_rows = ceil_div(shared_bytes, sizeof(Row)) + 2 * shared_padding_rows;
  const std::size_t all_rows = shared_rows + warp_count_ * warp_rows;
  if (all_rows > storage_.size()) storage_ = context_.device.rows.exchange(storage_, all_rows);
  // What an untimed block finds left over would depend on which thread ran the one before.
  if (context_.direct) std::memset(storage_.data(), 0, all_rows * sizeof(Row));
  warps_.resize(std::max<std::size_t>(warps_.size(), warp_count_));
  shared = reinterpret_cast<std::byte*>(&storage_[shared_padding_rows]);

  first_registers_ = &storage_[shared_rows] + predicate_rows;
  warp_rows_ = static_cast<u32>(warp_rows);
  const u64 threads = shape.block.volume();
  for (u32 i = 0; i < warp_count_; ++i) {
    Warp& warp = warps_[i];
    Row* rows = &storage_[shared_rows + i * warp_rows];
    warp.predicates = reinterpret_cast<LaneMask*>(rows);
    warp.registers = rows + predicate_rows;
    warp.index = static_cast<u8>(i);
    warp.block = this;
    if (context_.direct && !warp.local.empty())
      warp.local.assign(std::min<std::size_t>(warp.local.size(), ceil_div(local_limit, 4U) + 1), Row{});
    const u64 remaining = threads - u64{i} * warp_size;
    start_warp(warp, remaining >= warp_size ? all_lanes : lane_bit(static_cast<unsigned>(remaining)) - 1);
  }
  owner.place(*this);
  if (context_.reporter) start_observer();
}

void Block::start_observer() {
  if (!own_observer_) own_observer_ = context_.device.options.observer->make_block_observer();
  observer = own_observer_->start(*this) ? own_observer_.get() : nullptr;
}

const Launch& Block::observed_launch() const { return *launch; }

void* Block::launch_state() const { return launch->observer_state.get(); }

u32 Block::running_warps() const {
  u32 running = 0;
  for (u32 i = 0; i < warp_count_; ++i) running |= u32{warps_[i].state != Warp::State::Exited} << i;
  return running;
}

unsigned Block::slot_of(const Warp& warp) {
  constexpr unsigned none = ~0U;
  if (context_.draft != nullptr) context_.require_commitment();  // The slot depends on other launches' blocks.
  warp_slots.resize(warps().size(), none);
  if (warp_slots[warp.index] != none) return warp_slots[warp.index];
  std::vector<bool> taken(context_.device.options.warps_per_sm);
  for (const auto& block : context_.blocks()) {
    for (std::size_t number = 0; block->sm == sm && number < block->warp_slots.size(); ++number) {
      const unsigned slot = block->warp_slots[number];
      if (slot != none && block->warps()[number].state != Warp::State::Exited) taken[slot] = true;
    }
  }
  // Only untimed blocks that wait for one another can be more than the SM holds.
  const auto free = std::find(taken.begin(), taken.end(), false);
  return warp_slots[warp.index] = free == taken.end() ? warp.index : static_cast<unsigned>(free - taken.begin());
}

void Block::end() {
  WARPSIGHT_CHECK(launch != nullptr);
  if (context_.has_gathered) context_.reporter->discard();  // Its work is thrown away.
  if (observer != nullptr) std::exchange(observer, nullptr)->end(live_warps == 0 && !abandoned_);
  warp_slots.clear();
  if (cluster) cluster->blocks[rank] = nullptr;
  cluster.reset();
  mbarrier_log = nullptr;
  launch = nullptr;
  woken_ = 0;
  ++reuse_count;
  ++context_.block_events;
  context_.give_back(*this);
}

void Block::trigger() {
  if (!std::exchange(triggered_, true)) launch->count_triggered_block();
}

void Block::abandon() {
  abandoned_ = true;
  if (woken_ == 0) context_.device.woken_blocks.push_back(this);
  for (Warp& warp : warps()) {
    warp.state = Warp::State::Exited;
    woken_ |= lane_bit(warp.index);
  }
}

isa::Position Block::run_ahead(Warp& warp) {
  const u32 pc = warp.pc;
  const u32 count = warp.pending_results != 0 ? 0 : before_join(warp, code_->instructions[pc].pure);
  if (count != 0) {
    context_.run(pc, pc + count);
    warp.pc = pc + count;
  }
  upcoming_[warp.index] = pc + count;
  if (const Code::Instruction& next = code_->instructions[pc + count]; next.loads_global)
    warm_loaded_data(context_, pointer_of(code_->ops[next.first_op]), warp.lanes);
  return {pc, warp.lanes, count};
}

// Thousands of warps take turns, so a warp's state has usually left the host's cache since its last instruction.
void Block::warm_host_cache(unsigned warp) {
  const Row* registers = first_registers_ + std::size_t{warp} * warp_rows_;
  prefetch_bytes(&warps_[warp], 1);
  prefetch_bytes(registers - 1, 1);
  const Code::Instruction& instruction = code_->instructions[upcoming_[warp]];
  for (unsigned i = 0; i < instruction.row_count; ++i) prefetch_all(registers[instruction.rows[i]]);
}

isa::Position Block::position(unsigned warp) {
  if (abandoned_) return {0, all_lanes};
  context_.enter(warps_[warp]);
  return run_ahead(warps_[warp]);
}

void Block::issue(unsigned index_of_warp, Cycle now, isa::Step& step) {
  if (abandoned_) [[unlikely]] {
    step.outcome = isa::Outcome::Exits;
    return;
  }
  warm_host_cache(index_of_warp);
  Warp& warp = warps_[index_of_warp];
  context_.enter(warp);
  context_.now = now;
  context_.step = &step;
  ++warp.steps;
  try {
    const u32 pc = warp.pc++;
    context_.run(pc, pc + 1);
    if (needs_rescheduling(warp)) reschedule(context_, warp);
  } catch (const WarpFaulted&) {
    step.outcome = isa::Outcome::Faults;
    step.access.lanes = 0;
    return;
  }
  if (woken_ != 0) step.woken = take_woken() & ~lane_bit(index_of_warp);
  if (warp.state == Warp::State::Running) {
    step.next = run_ahead(warp);
  } else {
    step.outcome = warp.state == Warp::State::Exited ? isa::Outcome::Exits : isa::Outcome::Waits;
  }
}

u64 Block::run_untimed(Warp& warp, u64 budget) {
  context_.enter(warp);
  context_.spinning = false;
  ++warp.steps;
  Trail* const trail = context_.trail;
  if (trail != nullptr) trail->enter(*this);
  u64 done = 0;
  do {
    const u32 pc = warp.pc;
    const u32 count = before_join(warp, code_->instructions[pc].straight) + 1;
    warp.pc = pc + count;
    done += count;
    if (trail != nullptr) trail->run(warp, pc, count);
    context_.now += count * untimed_cycles_per_instruction;
    context_.run(pc, pc + count);
    if (needs_rescheduling(warp)) reschedule(context_, warp);
  } while (warp.state == Warp::State::Running && done < budget && !context_.spinning);
  return done;
}

isa::WarpMask Block::complete(std::uint32_t completion, Cycle /*now*/) {
  for (const PendingTransfer& transfer : transfers) {
    if (transfer.id != completion || abandoned_) continue;
    if (transfer.signal.at_edge && cluster) {
      context_.cluster_signals.push_back({cluster, transfer.signal});
      context_.ask_for_edge();
    } else {
      deliver(*this, transfer.signal);
    }
  }
  std::erase_if(transfers, [&](const PendingTransfer& transfer) { return transfer.id == completion; });
  return take_woken();
}

void Block::wake(Warp& warp) {
  warp.state = Warp::State::Running;
  if (woken_ == 0 && context_.device.at_edge) context_.device.woken_blocks.push_back(this);
  woken_ |= lane_bit(warp.index);
}

void Block::wake_suspended() {
  for (Warp& warp : warps()) {
    if (warp.state == Warp::State::Suspended) wake(warp);
  }
}

FaultSite Block::site(const Warp& warp, unsigned lane, u32 instruction, std::string cause) const {
  return {.launch = launch->request().id,
          .kernel = launch->kernel().display_name(),
          .block = id,
          .thread = coordinates(warp.index * warp_size + lane, launch->shape().block),
          .sm = sm,
          .warp = warp.index,
          .instruction = instruction,
          .line = launch->kernel().line_of(instruction),
          .cause = std::move(cause)};
}

}  // namespace warpsight::exec
