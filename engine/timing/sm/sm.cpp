#include "engine/timing/sm/sm.h"

#include <algorithm>
#include <numeric>

#include "engine/timing/sm/stalls.h"
#include "support/check.h"

namespace warpsight::timing {
namespace {

LineNumber code_line(const isa::Program& program, std::uint64_t instruction) {
  return line_of(program.code_address) + instruction / instructions_in_line;
}

}  // namespace

Sm::Sm(const SmWiring& wiring, unsigned index, Ledger& ledger)
    : config_(wiring.config),
      metrics_(wiring.metrics),
      index_(static_cast<std::uint16_t>(index)),
      cluster_(static_cast<std::uint16_t>(wiring.topology.cluster_of(index))),
      tally_(ledger),
      link_(index, wiring.config, wiring.topology, wiring.policies, wiring.metrics.link, tally_, next_message_),
      cores_(config_.sm.schedulers),
      warps_(round_up(config_.sm.max_warps, config_.sm.schedulers)),
      extras_(warps_.size()),
      instructions_(config_.icache),
      memory_(wiring, index, tally_, link_, *this),
      blocks_(config_.sm.max_blocks),
      observers_(wiring.policies.make_observers<WarpObserver>({domains::sm, index, tally_})) {
  CachePolicies& l1 = memory_.l1().policies();
  for (unsigned number = 0; number < cores_.size(); ++number) {
    SubCore& core = cores_[number];
    core.policy = {
        wiring.policies.make<WarpPolicy>(config_.sm.scheduler, {domains::sm, index, tally_, &l1.view(), number})};
    core.warps = &warps_[number];
    core.view.directory = this;
    core.view.sub_core = number;
    l1.watch(core.policy);
    if (config_.sm.register_banks == 0) continue;
    const PolicySite site{domains::sm, index, tally_, nullptr, number};
    collectors_.emplace_back(config_.sm, wiring.policies.make<RegisterMapping>(config_.sm.register_mapping, site));
  }
  record_detail(never, 0);
  for (std::size_t slot = 0; slot < warps_.size(); ++slot) {
    warps_[slot].slot = static_cast<std::uint16_t>(slot);
    warps_[slot].sub_core = static_cast<std::uint8_t>(slot % cores_.size());
    warps_[slot].id = static_cast<std::uint8_t>(slot / cores_.size());
  }
}

void Sm::take_messages(Cycle now) {
  if (link_.translator.next_event() <= now) [[unlikely]] {
    link_.step(now);
    memory_.resume(now);
  }
  for (; !link_.inbox.empty() && link_.inbox.front().cycle <= now; link_.inbox.pop()) {
    receive(link_.inbox.front().reply(), now);
  }
  while (!events_.empty() && events_.top().cycle <= now) {
    const Event event = events_.top();
    events_.pop();
    if (event.operation != 0) {
      end_operation(event.operation, now);
    } else {
      cores_[warps_[event.warp].sub_core].wake_at(warps_[event.warp].id, now);
    }
  }
  for (; !arriving.empty() && arriving.front().cycle <= now; arriving.pop()) start_block(arriving.front(), now);
  find_next_message();
}

[[gnu::always_inline]] inline void Sm::receive(SentRequest& reply, Cycle now) {
  if (reply.kind == Request::Kind::Instruction) {
    receive_instructions(reply.line, now);
  } else {
    if (const Cycle issued = reply.issue_cycle(now); issued >= detail_from_ && issued < detail_to_)
      record_request(reply, now);
    memory_.receive(reply, now);
  }
  link_.retire(reply, now);
}

void Sm::admit(KernelSlot slot) {
  if (slot >= kernels_.size()) {
    kernels_.resize(slot + 1);
    link_.in_flight.resize(slot + 1);
  }
  kernels_[slot] = {};
  link_.in_flight[slot] = {};
}

Cycle Sm::active_cycles(KernelSlot slot, Cycle now) const {
  const KernelOnSm& kernel = kernels_[slot];
  return kernel.active + (kernel.blocks != 0 ? now - kernel.since : 0);
}

void Sm::clear_caches(Cycle now) {
  instructions_.clear();
  memory_.clear_caches(now);
}

/// They are no larger than the resident kernels need, since the host fetches them over and over.
void Sm::fit_scoreboards(std::size_t registers) {
  const std::size_t size = round_up(registers, 64 / sizeof(Mark));
  if (size == scoreboard_size_ || (size < scoreboard_size_ && !blocks_by_age_.empty())) return;
  std::vector<Mark> resized(warps_.size() * size);
  for (Warp& warp : warps_) {
    if (warp.source == nullptr) continue;
    std::copy_n(warp.scoreboard, scoreboard_size_, &resized[warp.slot * size]);
    warp.scoreboard = &resized[warp.slot * size];
  }
  scoreboards_.swap(resized);
  scoreboard_size_ = size;
}

/// The next sub-core in turn that has no more warps than any other.
Warp& Sm::place_warp() {
  const auto load = [&](unsigned core) { return count_bits(cores_[core].view.resident); };
  unsigned best = next_core_;
  for (unsigned core = best, tried = 1; tried < cores_.size(); ++tried) {
    if (++core == cores_.size()) core = 0;
    if (load(core) < load(best)) best = core;
  }
  next_core_ = best + 1 == cores_.size() ? 0 : best + 1;
  return warps_[std::countr_one(cores_[best].view.resident) * cores_.size() + best];
}

[[gnu::noinline]] void Sm::start_block(const BlockStart& start, Cycle now) {
  ChipLaunch& kernel = *start.kernel;
  KernelOnSm& here = kernels_[kernel.slot];
  // An SM that runs nothing may have been given another carve-out since it last ran this kernel.
  if (!here.started || start.carveout != carveout_) memory_.l1().start_kernel(carveout_ = start.carveout, now);
  if (!here.started) {
    const isa::Program& program = *kernel.program->source;
    here.code = {code_line(program, 0), code_line(program, std::max<std::size_t>(program.instructions.size(), 1) - 1),
                 now + 2 * config_.xbar.latency + config_.l2.latency};
    instructions_.launch(here.code);
  }
  here.started = true;
  fit_scoreboards(kernel.program->registers);
  if (here.blocks++ == 0) here.since = now;
  count_active(now);
  tally_.add(metrics_.core.blocks_started, kernel.slot);

  const auto is_free = [](const ResidentBlock& block) { return block.kernel == nullptr; };
  const auto place = std::find_if(blocks_.begin(), blocks_.end(), is_free);
  WARPSIGHT_CHECK(place != blocks_.end());
  const auto index = static_cast<std::uint8_t>(place - blocks_.begin());
  blocks_by_age_.push_back(index);
  ResidentBlock& block = *place;
  block = {&kernel, &kernel.grid->start_block(start.index, index_), start.index, now, kernel.occupancy.warps_per_block};
  block.cluster_sms = start.cluster_sms;
  if (start.index == 0 || here.followed) follow(block, now);

  for (unsigned number = 0; number < kernel.occupancy.warps_per_block; ++number) {
    const isa::Position first = block.source->position(number);
    if (first.instruction >= kernel.program->code.size()) {  // A trace may list a warp with no instructions.
      --block.live_warps;
      ++here.exited[number % cores_.size()];
      continue;
    }
    Warp& warp = place_warp();
    cores_[warp.sub_core].add(warp.id, warps_started_++, kernel.slot);
    block.warps[number] = warp.slot;

    // What an earlier warp left in the scoreboard may still lie ahead: results that nothing read.
    warp.scoreboard = &scoreboards_[warp.slot * scoreboard_size_];
    std::fill_n(warp.scoreboard, kernel.program->registers, Mark{});
    extras_[warp.slot].open_group = {};
    warp.last_issue = now - 1;
    warp.spare = static_cast<isa::Register>(kernel.program->registers - 1);
    warp.code = kernel.program->code.data();
    warp.fetched_line = Warp::no_line;
    warp.has_parameters = false;
    warp.kernel = kernel.slot;
    warp.in_block = static_cast<std::uint8_t>(number);
    warp.block = index;
    warp.source = block.source;
    warp.program = kernel.program->source;
    warp.counted_until = warp.wait_until = now;
    warp.hold = Stall::NoInstruction;
    warp.hold_until = warp_starter_.take(now, ticks_at(config_.sm.warp_start_interval));
    warp.move_to(first);
    block.running |= isa::WarpMask{1} << number;
    warp.is_ideal = kernel.ideal != nullptr;
    if (warp.is_ideal) start_ideal(warp, now);
    prepare(warp, now);
  }
  if (block.live_warps == 0) end_block(index, now + 1);
}

void Sm::retire(Warp& warp, Cycle now) {
  WARPSIGHT_CHECK(warp.operations == 0 && extras_[warp.slot].unfinished.empty());
  count_states(warp, now + 1);
  cores_[warp.sub_core].view.resident &= ~only(warp.id);
  warp.blocked = Warp::Blocked::No;
  warp.source = nullptr;
  ResidentBlock& block = blocks_[warp.block];
  ChipLaunch& kernel = *block.kernel;
  KernelOnSm& here = kernels_[kernel.slot];
  ++here.exited[warp.sub_core];
  if (--block.live_warps == 0) return end_block(warp.block, now + 1);
  if (kernel.dispatched == kernel.blocks || !free_warps(kernel, false)) return;
  ++here.freed_early;
  ended.push_back({&kernel, {kernel.id, index_, block.index, block.start, now + 1}, false, true});
}

/// Takes a block's worth from the warps that have exited. A block needs its share of every sub-core.
bool Sm::free_warps(const ChipLaunch& kernel, bool must) {
  const std::span exited = std::span(kernels_[kernel.slot].exited).first(cores_.size());
  const int warps = static_cast<int>(kernel.occupancy.warps_per_block), share = warps / static_cast<int>(cores_.size());
  if (!must && (!config_.launch.frees_warps_early || std::ranges::min(exited) < share ||
                std::reduce(exited.begin(), exited.end(), 0) < warps))
    return false;
  for (std::int16_t& count : exited) count = static_cast<std::int16_t>(count - share);
  for (int left = warps - share * static_cast<int>(cores_.size()); left > 0; --left)
    --*std::ranges::max_element(exited);
  return true;
}

void Sm::end_block(unsigned index, Cycle end) {
  ResidentBlock& block = blocks_[index];
  ChipLaunch& kernel = *block.kernel;
  count_active(end);
  std::erase(blocks_by_age_, index);
  KernelOnSm& here = kernels_[kernel.slot];
  if (--here.blocks == 0) here.active += end - here.since;
  tally_.add(metrics_.core.blocks_completed, kernel.slot);
  kernel.grid->end_block(*block.source);
  if (block.follower) stop_following(block, end);
  const bool frees_warps = free_warps(kernel, here.freed_early == 0);
  if (!frees_warps) --here.freed_early;
  ended.push_back({&kernel, {kernel.id, index_, block.index, block.start, end}, true, frees_warps});
  block.kernel = nullptr;
}

void Sm::count_active(Cycle now) {
  if (now <= active_counted_until_) return;
  if (!blocks_by_age_.empty()) {
    tally_.add(metrics_.core.active_cycles, blocks_[blocks_by_age_.front()].kernel->slot, now - active_counted_until_);
  }
  active_counted_until_ = now;
}

void Sm::settle(Cycle now) {
  if (blocks_by_age_.empty()) return;
  const auto each_warp = [&](auto&& visit) {
    for (const SubCore& core : cores_)
      for_each_bit(core.view.resident, [&](WarpId id) { visit(core.warps[id * cores_.size()]); });
  };
  each_warp([](const Warp& warp) { prefetch_all(warp); });
  count_active(now);
  settle_waiters(now);
  each_warp([&](Warp& warp) { count_states(warp, now); });
}

void Sm::wake(const isa::Wakeup& wakeup, Cycle now) {
  const auto is_it = [&](const ResidentBlock& block) {
    return block.kernel != nullptr && block.source == wakeup.block;
  };
  const auto block = std::find_if(blocks_.begin(), blocks_.end(), is_it);
  if (block == blocks_.end()) return;
  for_each_bit(wakeup.warps, [&](unsigned number) {
    // What another SM did takes effect at the edge, and the waiter makes up for the time that the news takes.
    // An arrival goes one way, where a load goes there and back. A transfer has had its time.
    const Warp& warp = warps_[block->warps[number]];
    const Cycles late = warp.source != block->source  ? 0
                        : warp.hold == Stall::Barrier ? config_.shared.cluster_barrier_latency
                        : warp.code[warp.instruction].mbarrier && !wakeup.by_transfer
                            ? config_.shared.remote_latency / 2
                            : 0;
    wake_warps(*block, isa::WarpMask{1} << number, now + late, now);
  });
}

/// Returns whether it is known when the warp's next instruction is there.
bool Sm::fetch(Warp& warp, Cycle now) {
  const InstructionCache::Code& code = kernels_[warp.kernel].code;
  const std::uint32_t line = warp.instruction / instructions_in_line;
  const Cycle ready = instructions_.fetch(code.first + line, code, now, [&](LineNumber wanted) {
    link_.send(link_.make(Request::Kind::Instruction, wanted, all_sectors, origin_of(warp), now), now);
  });
  if (ready > std::max(now, warp.hold_until)) [[unlikely]] {
    tally_.add(metrics_.fetch.misses, warp.kernel);
    if (ready == never) return false;
    warp.hold = Stall::NoInstruction;
    warp.hold_until = ready;
  }
  warp.fetched_line = line;
  return true;
}

/// A kernel's first instructions read its parameters, which an SM has to get first.
void Sm::await_parameters(Warp& warp, Cycle now) {
  Cycle& parameters = kernels_[warp.kernel].parameters_ready;
  if (parameters == never) parameters = std::max(now, warp.hold_until) + config_.launch.parameter_latency;
  warp.has_parameters = true;
  warp.writer = Warp::no_writer;
  warp.dependence = Stall::ConstantMiss;
  warp.dependence_until = parameters;
}

void Sm::receive_instructions(LineNumber line, Cycle now) {
  instructions_.receive(line, now);
  for (Warp& warp : warps_) {
    if (warp.blocked != Warp::Blocked::Fetch || code_line(*warp.program, warp.instruction) != line) continue;
    count_states(warp, now);
    warp.fetched_line = warp.instruction / instructions_in_line;
    prepare(warp, now);
  }
}

}  // namespace warpsight::timing
