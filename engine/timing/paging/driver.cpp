#include "engine/timing/paging/driver.h"

#include <algorithm>

namespace warpsight::timing {

PagingDriver::PagingDriver(const HubWiring& hub, ManagedMemory& memory, CopyEngines& engines,
                           std::function<void(Cycle)> replay)
    : hub_(hub),
      config_(hub.config.managed),
      memory_(memory),
      metrics_(memory.metrics()),
      engines_(engines),
      replay_(std::move(replay)),
      migration_(hub.policies.make<Migration>(config_.migration, {domains::chip, 0, hub.tally})) {}

void PagingDriver::fault(LineNumber line, bool writes, const Origin& origin, Cycle now) {
  hub_.tally.add(metrics_.raised_faults, origin.kernel);
  if (now < replayed_) return;  // It was in the buffer when that was emptied.
  faults_.push_back({line, writes, origin, now});
  woken_ = std::min(woken_, hub_.clock.at(now) + hub_.clock.of_ns(config_.wake_ns));
  next_ = std::min(next_, next_batch());
}

void PagingDriver::note_remote_access(LineNumber line, Cycle now) {
  const Address address = line * config::line_bytes;
  Block* const block = memory_.block_at(address);
  if (block == nullptr) return;
  ++block->remote_accesses;
  const auto page = static_cast<std::uint32_t>((address - block->address) / block->page_bytes);
  migration_.ask([&](Migration& policy) { policy.reached(*block, page, wanted_); });
  if (wanted_.empty()) return;
  woken_ = std::min(woken_, hub_.clock.at(now) + hub_.clock.of_ns(config_.wake_ns));
  next_ = std::min(next_, next_batch());
}

void PagingDriver::prefetch(const Copy& call, Cycle now) {
  Task& task = calls_.emplace_back(Task{.call = call});
  const Wish wish = call.direction == Copy::Direction::PrefetchToDevice ? Wish::Come : Wish::Leave;
  memory_.each_block({call.destination, call.bytes}, [&](Block& block, std::uint32_t first, std::uint32_t end) {
    Step& step = task.steps.emplace_back(Step{memory_.name_of(block), std::vector<Wish>(block.pages.size())});
    std::fill(step.wishes.begin() + first, step.wishes.begin() + end, wish);
  });
  free_ = std::max(free_, hub_.clock.at(now));
  spend(config_.prefetch_ns);
  next_ = std::min(next_, free_);
}

Steady PagingDriver::next_batch() const { return batch_ ? no_time : std::max(woken_, free_); }

/// A batch goes first, and its thread waits for its moves.
PagingDriver::Task* PagingDriver::task_in_turn() {
  if (making_room_ != nullptr) return making_room_;
  if (batch_) return batch_->steps.empty() ? nullptr : &*batch_;
  const auto call = std::ranges::find_if(calls_, [](const Task& task) { return !task.steps.empty(); });
  return call == calls_.end() ? nullptr : &*call;
}

void PagingDriver::run(Cycle now) {
  while (hub_.clock.cycle_of(free_) <= now) {
    free_ = std::max(free_, hub_.clock.at(now));
    end_tasks(now);
    if (hub_.clock.cycle_of(next_batch()) <= now) {
      begin_batch();
    } else if (Task* const task = task_in_turn(); task == nullptr || !take_step(*task, now)) {
      next_ = next_batch();
      return;
    }
  }
  next_ = free_;
}

void PagingDriver::end_tasks(Cycle now) {
  const auto is_over = [](const Task& task) { return task.steps.empty() && task.moves == 0; };
  for (; !calls_.empty() && is_over(calls_.front()); calls_.pop_front()) prefetched_.push_back(*calls_.front().call);
  if (!batch_ || !is_over(*batch_)) return;
  for (const auto& [slot, first] : batch_->first_faults) hub_.tally.add(metrics_.fault_cycles, slot, now - first);
  batch_.reset();
  // Most faults that have come meanwhile are for pages that are there now, so the card's driver drops them all.
  faults_.clear();
  if (wanted_.empty()) woken_ = no_time;
  replayed_ = now;
  replay_(now);
}

void PagingDriver::begin_batch() {
  faults_.resize(std::min<std::size_t>(faults_.size(), config_.batch_faults));
  std::vector<Fault> faults = std::exchange(faults_, {});
  woken_ = no_time;
  Task& task = batch_.emplace(Task{.slot = faults.empty() ? KernelSlot{0} : faults.front().origin.kernel});
  hub_.tally.add(metrics_.batches, task.slot);
  if (!std::exchange(has_served_, true)) spend(config_.first_ns);
  spend(config_.batch_ns + config_.fault_ns * static_cast<double>(faults.size()));
  for (const Fault& fault : faults) task.first_faults.try_emplace(fault.origin.kernel, fault.cycle);

  const auto block_of = [&](const Fault& fault) { return memory_.block_at(fault.line * config::line_bytes); };
  std::erase_if(faults, [&](const Fault& fault) { return block_of(fault) == nullptr; });
  std::ranges::stable_sort(faults, {}, [&](const Fault& fault) {
    return std::pair{block_of(fault)->owner, fault.line * config::line_bytes / config_.page_bytes};
  });
  Plan plan;
  for (auto first = faults.begin(), end = first; first != faults.end(); first = end) {
    end = std::find_if(first, faults.end(), [&](const Fault& fault) { return block_of(fault) != block_of(*first); });
    plan_faults(*block_of(*first), {first, end}, plan);
  }
  plan_ranges(std::exchange(wanted_, {}), plan);
  // Blocks that warps wait for get room before those that are only wanted.
  for (auto& [block, wishes] : plan) task.steps.push_back({block, std::move(wishes)});
  std::stable_partition(task.steps.begin(), task.steps.end(), [](const Step& step) {
    return std::ranges::any_of(step.wishes, [](Wish wish) { return wish != Wish::None && wish != Wish::Come; });
  });
}

void PagingDriver::plan_faults(Block& block, std::span<const Fault> faults, Plan& plan) {
  std::vector<PageFault> distinct;
  for (const Fault& fault : faults) {
    const auto page = static_cast<std::uint32_t>((fault.line * config::line_bytes - block.address) / block.page_bytes);
    if (ManagedMemory::reach_of(block.pages[page], fault.writes) != ManagedMemory::Reach::None) continue;
    if (distinct.empty() || distinct.back().page != page) distinct.push_back({page, false, fault.origin});
    distinct.back().writes |= fault.writes;
  }
  if (distinct.empty()) return;

  std::vector<AddressRange> wanted;
  migration_.ask([&](Migration& policy) { policy.faulted(block, distinct, wanted); });
  plan_ranges(wanted, plan);
  std::vector<Wish>& wishes = plan.try_emplace(memory_.name_of(block), block.pages.size()).first->second;
  for (const PageFault& fault : distinct) {
    hub_.tally.add(metrics_.page_faults, fault.origin);
    memory_.note_fault(block, fault.page);
    const bool comes = wishes[fault.page] == Wish::Come || block.pages[fault.page].on_device;
    wishes[fault.page] = !comes ? Wish::Stay : fault.writes ? Wish::ComeToBeWritten : Wish::ComeToBeRead;
  }
}

void PagingDriver::plan_ranges(std::span<const AddressRange> ranges, Plan& plan) {
  for (const AddressRange& range : ranges) {
    memory_.each_block(range, [&](Block& block, std::uint32_t first, std::uint32_t end) {
      std::vector<Wish>* wishes = nullptr;
      for (std::uint32_t index = first; index < end; ++index) {
        if (block.pages[index].on_device || block.pages[index].prefers_host) continue;
        if (wishes == nullptr) wishes = &plan.try_emplace(memory_.name_of(block), block.pages.size()).first->second;
        if ((*wishes)[index] <= Wish::Stay) (*wishes)[index] = Wish::Come;
      }
    });
  }
}

bool PagingDriver::take_step(Task& task, Cycle now) {
  Block* const block = memory_.find(task.steps.front().block);
  if (block != nullptr && block->moving) return false;
  const std::vector<Wish>& wishes = task.steps.front().wishes;
  const bool leaves = std::ranges::count(wishes, Wish::Leave) != 0;
  const bool needs_room = !leaves && std::ranges::max(wishes) >= Wish::Come;
  if (block != nullptr && needs_room && memory_.lacks_room_for(*block)) {
    if (std::ranges::any_of(moves_, [](const auto& entry) { return entry.second.evicts; })) return false;
    Block* const victim = memory_.choose_victim(
        [&](const Block& one) { return !one.moving && !task.served.contains(memory_.name_of(one)); });
    making_room_ = victim != nullptr || !moves_.empty() ? &task : nullptr;
    if (victim != nullptr) evict(*victim, task, now);
    if (making_room_ == nullptr) task.steps.pop_front();  // It faults again after the replay.
    return victim != nullptr || making_room_ == nullptr;
  }
  making_room_ = nullptr;
  Step step = std::move(task.steps.front());
  task.steps.pop_front();
  if (block == nullptr) return true;
  if (!task.call) task.served.insert(step.block);
  if (needs_room) {
    if (!block->has_room && block->evictions != 0) hub_.tally.add(metrics_.returns, task.slot);
    memory_.give_room(*block);
  }
  if (leaves) {
    send_back(*block, std::move(step), task, false, now);
  } else {
    bring(*block, std::move(step), task, now);
  }
  return true;
}

void PagingDriver::evict(Block& victim, Task& task, Cycle now) {
  Step step{memory_.name_of(victim), std::vector<Wish>(victim.pages.size())};
  for (std::size_t index = 0; index < victim.pages.size(); ++index) {
    if (victim.pages[index].on_device) step.wishes[index] = Wish::Leave;
  }
  ++victim.evictions;
  hub_.tally.add(metrics_.evictions, task.slot);
  send_back(victim, std::move(step), task, true, now);
}

/// The pages are the GPU's when the move ends.
void PagingDriver::bring(Block& block, Step step, Task& task, Cycle now) {
  std::vector<bool> crossing(block.pages.size());
  std::size_t mapped = 0, unasked = 0;
  for (std::size_t index = 0; index < block.pages.size(); ++index) {
    const Page page = block.pages[index];
    const Wish wish = step.wishes[index];
    if (wish == Wish::None || (page.on_device && wish != Wish::ComeToBeWritten)) continue;
    crossing[index] = wish != Wish::Stay && page.on_host && !page.on_device;
    unasked += wish == Wish::Come && !task.call;
    ++mapped;
  }
  hub_.tally.add(metrics_.unasked, task.slot, unasked * block.page_bytes);
  spend(config_.block_ns);
  if (mapped * block.page_bytes != config_.block_bytes) spend(config_.page_ns * static_cast<double>(mapped));
  if (memory_.set_up(block) && !std::exchange(task.has_set_up, true)) spend(config_.setup_ns);
  const auto from_host = std::ranges::count(crossing, true);
  if (!task.call) spend(config_.page_ns * static_cast<double>(from_host));
  const bool unmaps = from_host != 0 && std::exchange(block.mapped_by_host, false);
  if (unmaps && !(task.call && std::exchange(task.has_unmapped, true))) spend(config_.unmap_ns);
  start_move(block, {std::move(step), &task, false}, crossing, Copy::Direction::ToDevice, now);
}

/// The GPU loses the pages at once.
void PagingDriver::send_back(Block& block, Step step, Task& task, bool evicts, Cycle now) {
  std::vector<bool> crossing(block.pages.size());
  Bytes new_on_host = 0;
  memory_.change(block, [&](std::span<Page> pages) {
    for (std::size_t index = 0; index < pages.size(); ++index) {
      if (step.wishes[index] != Wish::Leave) continue;
      Page& page = pages[index];
      crossing[index] = page.on_device && !page.on_host;
      new_on_host += page.on_host ? 0 : block.page_bytes;
      page.on_host = true;
      if (evicts || !page.read_mostly || !page.on_device) ManagedMemory::leave_device(page);
    }
  });
  block.mapped_by_host |= !evicts;
  spend(config_.block_ns + config_.host_page_ns * static_cast<double>(new_on_host) / 4_KiB);
  start_move(block, {std::move(step), &task, evicts}, crossing, Copy::Direction::ToHost, now);
}

/// Each run of pages is a job. The engine keeps their order, so a last, empty one stands for the whole move.
void PagingDriver::start_move(Block& block, Move move, const std::vector<bool>& crossing, Copy::Direction direction,
                              Cycle now) {
  Task& task = *move.task;
  CopyEngines::Job job{.copy = {.stream = task.call ? task.call->stream : StreamId{0}, .direction = direction},
                       .migrates = true,
                       .slot = task.slot,
                       .earliest = free_ + hub_.clock.of_ns(hub_.config.link.latency_ns)};
  for (auto first = std::find(crossing.begin(), crossing.end(), true); first != crossing.end();) {
    const auto end = std::find(first, crossing.end(), false);
    const AddressRange run =
        block.range(static_cast<std::size_t>(first - crossing.begin()), static_cast<std::size_t>(end - first));
    job.copy.source = job.copy.destination = DeviceAddress{run.address};
    job.copy.bytes = ByteCount{run.bytes};
    engines_.start(job, now);
    hub_.tally.add(direction == Copy::Direction::ToDevice ? metrics_.migrated_in : metrics_.migrated_out, task.slot,
                   run.bytes);
    first = std::find(end, crossing.end(), true);
  }
  job.copy.id = CopyId{++last_move_};
  job.copy.bytes = {};
  engines_.start(job, now);
  block.moving = true;
  ++task.moves;
  moves_.emplace(last_move_, std::move(move));
}

void PagingDriver::moved(const CopyEngines::Job& job, Cycle now) {
  const auto ended = moves_.extract(job.copy.id);
  if (!ended) return;
  const Step& step = ended.mapped().step;
  --ended.mapped().task->moves;
  Block* const block = memory_.find(step.block);
  if (block == nullptr) return;
  block->moving = false;
  if (job.copy.direction == Copy::Direction::ToDevice) {
    const std::uint32_t before = block->pages_on_device;
    memory_.change(*block, [&](std::span<Page> pages) {
      for (std::size_t index = 0; index < pages.size(); ++index) {
        Page& page = pages[index];
        const Wish wish = step.wishes[index];
        if (wish == Wish::None || (wish == Wish::Stay && page.on_device)) continue;
        page.on_device = wish != Wish::Stay;
        page.remote = wish == Wish::Stay;
        page.on_host = page.remote || (page.on_host && page.read_mostly && wish != Wish::ComeToBeWritten);
      }
    });
    if (block->pages_on_device != before) {
      block->last_migration = block->last_use = now;
      block->remote_accesses = 0;
    }
  }
  memory_.trim(*block);
}

}  // namespace warpsight::timing
