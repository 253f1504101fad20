#include "engine/timing/block_scheduler.h"

#include <algorithm>

#include "support/check.h"

namespace warpsight::timing {

BlockScheduler::BlockScheduler(const ChipWiring& chip, Tally& tally, Send send, Admit admit)
    : config_(chip.config),
      topology_(chip.topology),
      placement_{chip.policies.make<Placement>(config_.launch.placement, {domains::chip, 0, tally})},
      send_(std::move(send)),
      admit_(std::move(admit)),
      loads_(config_.sm.count, {.blocks_of = {0}, .warps_of = {0}}) {}

BlockScheduler::Likeness BlockScheduler::likeness(const ChipLaunch& kernel) {
  const config::Occupancy& block = kernel.occupancy;
  return {kernel.priority,       kernel.latency,           kernel.blocks_in_cluster, block.blocks_per_sm,
          block.warps_per_block, block.registers_per_warp, block.shared_per_block};
}

void BlockScheduler::add(ChipLaunch& kernel) {
  next_try_ = std::min(next_try_, kernel.dispatchable);
  note_stream(kernel.stream, 1);
  Queue& queue = queues_[likeness(kernel)];
  if (queue.waiting == config_.launch.max_kernels) return queue.behind.push_back(&kernel);
  ++queue.waiting;
  let_wait(kernel);
}

void BlockScheduler::let_wait(ChipLaunch& kernel) {
  const auto precedence = [](const ChipLaunch* one) { return std::pair{one->priority, one->order}; };
  waiting_.insert(std::ranges::upper_bound(waiting_, precedence(&kernel), {}, precedence), &kernel);
}

void BlockScheduler::leave_queue(const ChipLaunch& kernel) {
  const auto found = queues_.find(likeness(kernel));
  Queue& queue = found->second;
  if (!queue.behind.empty()) {
    let_wait(*queue.behind.front());
    queue.behind.pop_front();
  } else if (--queue.waiting == 0) {
    queues_.erase(found);
  }
}

void BlockScheduler::block_ended(const BlockEnd& end) {
  freed_.push({end.record.end_cycle + config_.launch.dispatch_latency, end.kernel, end.record.sm, end.frees_block,
               end.frees_warps});
}

Cycle BlockScheduler::next_event() const { return std::min(next_try_, freed_.empty() ? never : freed_.front().cycle); }

void BlockScheduler::note_stream(StreamId stream, int launches) {
  const auto place = std::ranges::lower_bound(busy_streams_, stream);
  int& count = launches_of_stream_[stream];
  if (count == 0) busy_streams_.insert(place, stream);
  count += launches;
  if (count != 0) return;
  busy_streams_.erase(place);
  launches_of_stream_.erase(stream);
}

void BlockScheduler::run(Cycle until) {
  for (now_ = next_event(); now_ < until; now_ = next_event()) {
    take_room_back();
    dispatch_ready();
    if (next_try_ == never && blocks_out_ == 0 && !waiting_.empty()) {
      refuse_answer(*placement_.entry,
                    "places no block of launch " + std::to_string(waiting_.front()->id) + ", though the chip is empty");
    }
  }
}

void BlockScheduler::take_room_back() {
  for (; !freed_.empty() && freed_.front().cycle <= now_; freed_.pop()) {
    ChipLaunch& kernel = *freed_.front().kernel;
    if (freed_.front().warps) book_warps(freed_.front().sm, kernel, -1);
    if (!freed_.front().block) continue;
    book_blocks(freed_.front().sm, kernel, -1);
    --blocks_out_;
    if (++kernel.freed < kernel.blocks) continue;
    --resident_kernels_;
    note_stream(kernel.stream, -1);
  }
}

/// Places blocks until its port is busy or no launch's block finds an SM.
void BlockScheduler::dispatch_ready() {
  refused_.clear();
  for (bool placed = true; placed;) {
    next_try_ = never;
    ready_.clear();
    for (const ChipLaunch* kernel : waiting_) {
      if (std::ranges::find(refused_, kernel) != refused_.end()) continue;
      const Cycle earliest = std::max(kernel->dispatchable, port_.free_cycle());
      if (earliest > now_) {
        next_try_ = std::min(next_try_, earliest);
      } else if (kernel->dispatched != 0 || resident_kernels_ < config_.launch.max_kernels) {
        ready_.push_back(kernel);
      } else {
        refused_.push_back(kernel);
      }
    }
    for (placed = false; !placed && !ready_.empty();) {
      placing_ = nullptr;
      const auto chosen = ready_.begin() + static_cast<std::ptrdiff_t>(placement_.next_launch(*this, ready_));
      const auto waiter = std::ranges::find(waiting_, *chosen);
      ChipLaunch& kernel = **waiter;
      placed = dispatch(kernel);
      if (!placed) refused_.push_back(&kernel);
      if (kernel.dispatched == kernel.blocks) std::erase(waiting_, &kernel);
      ready_.erase(chosen);
    }
  }
}

const LaunchState& BlockScheduler::launch() const {
  if (placing_ == nullptr)
    throw std::logic_error("it asked about the block that is being placed, but there is none yet");
  return *placing_;
}

unsigned BlockScheduler::resident_blocks(unsigned sm, const LaunchState& launch) const {
  return loads_.at(sm).blocks_of.at(launch.slot);
}

bool BlockScheduler::fits(unsigned sm) const {
  const SmLoad& load = loads_.at(sm);
  const unsigned own_blocks = load.blocks_of[launch().slot];
  const config::Occupancy& block = placing_->occupancy;
  // The carve-out changes only while the SM is empty.
  const bool has_room =
      load.blocks == 0 ||
      (load.warps_of[launch().slot] < block.blocks_per_sm * block.warps_per_block &&
       own_blocks < (block.limited_by == "barriers" ? block.blocks_per_sm : config_.sm.max_blocks) &&
       load.blocks < config_.sm.max_blocks && load.warps + block.warps_per_block <= config_.sm.max_warps &&
       load.registers + block.registers_per_warp * block.warps_per_block <= config_.sm.registers &&
       load.shared + block.shared_per_block <= load.carveout);
  return has_room && own_blocks < placement_.quota(*this, sm);
}

void BlockScheduler::book(unsigned sm, const ChipLaunch& kernel, int blocks) {
  book_blocks(sm, kernel, blocks);
  book_warps(sm, kernel, blocks);
}

void BlockScheduler::book_blocks(unsigned sm, const ChipLaunch& kernel, int blocks) {
  SmLoad& load = loads_[sm];
  if (load.blocks == 0) load.carveout = kernel.occupancy.carveout;
  load.blocks += blocks;
  load.blocks_of[kernel.slot] += blocks;
  load.shared += blocks * kernel.occupancy.shared_per_block;
  WARPSIGHT_CHECK(load.blocks <= config_.sm.max_blocks);
}

void BlockScheduler::book_warps(unsigned sm, const ChipLaunch& kernel, int blocks) {
  SmLoad& load = loads_[sm];
  const unsigned warps = blocks * kernel.occupancy.warps_per_block;
  load.warps += warps;
  load.warps_of[kernel.slot] += warps;
  load.registers += warps * kernel.occupancy.registers_per_warp;
  WARPSIGHT_CHECK(load.warps <= config_.sm.max_warps);
}

/// Books a place for each block of a cluster on `sms`, spread over them from `first_sm` on, or none.
bool BlockScheduler::reserve_cluster(std::span<const unsigned> sms, unsigned first_sm) {
  chosen_.clear();
  auto next = std::ranges::lower_bound(sms, first_sm);
  for (std::size_t refusals = 0; chosen_.size() < placing_->blocks_in_cluster && refusals < sms.size(); ++next) {
    if (next == sms.end()) next = sms.begin();
    if (fits(*next)) {
      book(*next, *placing_, 1);
      chosen_.push_back(*next);
      refusals = 0;
    } else {
      ++refusals;
    }
  }
  if (chosen_.size() == placing_->blocks_in_cluster) return true;
  for (const unsigned sm : chosen_) book(sm, *placing_, -1);
  return false;
}

bool BlockScheduler::dispatch(ChipLaunch& kernel) {
  placing_ = &kernel;
  const std::optional<unsigned> first = placement_.place(*this, kernel.dispatched);
  if (!first) return false;
  if (kernel.slot == 0) {
    admit_(kernel);
    for (SmLoad& load : loads_) {
      load.blocks_of.resize(std::max<std::size_t>(load.blocks_of.size(), kernel.slot + 1));
      load.warps_of.resize(load.blocks_of.size());
    }
  }
  bool reserved = false;
  auto& gpcs = sms_for_clusters_[kernel.blocks_in_cluster];
  if (gpcs.empty()) gpcs = config::sms_for_clusters(config_.sm, kernel.blocks_in_cluster);
  for (unsigned tried = 0; !reserved && tried < gpcs.size(); ++tried)
    reserved = reserve_cluster(gpcs[(topology_.cluster_of(*first) + tried) % gpcs.size()], tried == 0 ? *first : 0);
  if (!reserved) return false;

  const Cycle arrival = now_ + config_.launch.dispatch_latency;
  if (kernel.dispatched == 0) {
    ++resident_kernels_;
    kernel.first_block = arrival;
    leave_queue(kernel);
  }
  ClusterSms cluster_sms{};
  std::copy_n(chosen_.begin(), std::min(chosen_.size(), cluster_sms.size()), cluster_sms.begin());
  for (const unsigned sm : chosen_) {
    port_.take(now_, ticks_of(config_.launch.block_interval));
    send_(sm, {arrival, &kernel, kernel.dispatched++, loads_[sm].carveout, cluster_sms});
    ++blocks_out_;
  }
  return true;
}

}  // namespace warpsight::timing
