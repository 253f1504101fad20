#include "engine/timing/block_scheduler.h"

#include <algorithm>

namespace warpsight::timing {

BlockScheduler::BlockScheduler(const config::GpuConfig& config, const Topology& topology, PolicyMaker& policies,
                               Tally& tally, Send send, Admit admit)
    : config_(config),
      topology_(topology),
      placement_(policies.make<Placement>(config.launch.placement, Domain::Chip, tally)),
      send_(std::move(send)),
      admit_(std::move(admit)),
      books_(config.sm.count, {.blocks_of = {0}}) {}

BlockScheduler::Likeness BlockScheduler::likeness(const Kernel& kernel) {
  const config::Occupancy& block = kernel.occupancy;
  return {kernel.launch.priority, kernel.latency,           kernel.blocks_in_cluster, block.blocks_per_sm,
          block.warps_per_block,  block.registers_per_warp, block.shared_per_block};
}

void BlockScheduler::add(Kernel& kernel) {
  next_try_ = std::min(next_try_, kernel.dispatchable);
  Line& line = lines_[likeness(kernel)];
  if (line.waiting == config_.launch.max_kernels) return line.behind.push_back(&kernel);
  ++line.waiting;
  let_wait(kernel);
}

void BlockScheduler::let_wait(Kernel& kernel) {
  const auto precedence = [](const Kernel* one) { return std::pair{one->launch.priority, one->order}; };
  waiting_.insert(std::ranges::upper_bound(waiting_, precedence(&kernel), {}, precedence), &kernel);
}

void BlockScheduler::leave_line(const Kernel& kernel) {
  const auto found = lines_.find(likeness(kernel));
  Line& line = found->second;
  if (!line.behind.empty()) {
    let_wait(*line.behind.front());
    line.behind.pop_front();
  } else if (--line.waiting == 0) {
    lines_.erase(found);
  }
}

void BlockScheduler::block_ended(const BlockEnd& end) {
  freed_.push({end.record.end_cycle + config_.launch.dispatch_latency, end.kernel, end.record.sm});
}

Cycle BlockScheduler::next_event() const { return std::min(next_try_, freed_.empty() ? never : freed_.front().cycle); }

void BlockScheduler::run(Cycle until) {
  for (Cycle now = next_event(); now < until; now = next_event()) {
    for (; !freed_.empty() && freed_.front().cycle <= now; freed_.pop()) {
      Kernel& kernel = *freed_.front().kernel;
      book(freed_.front().sm, kernel, -1);
      --blocks_out_;
      if (++kernel.freed == kernel.blocks) --resident_kernels_;
    }
    next_try_ = never;
    for (std::size_t index = 0; index < waiting_.size();) {
      Kernel& kernel = *waiting_[index];
      const Cycle earliest = std::max(kernel.dispatchable, port_.free_cycle());
      if (earliest > now) {
        next_try_ = std::min(next_try_, earliest);
        ++index;
      } else if (!dispatch(kernel, now)) {
        ++index;
      } else if (kernel.dispatched == kernel.blocks) {
        waiting_.erase(waiting_.begin() + static_cast<std::ptrdiff_t>(index));
      }
    }
  }
}

bool BlockScheduler::fits(unsigned sm) const {
  const Books& books = books_[sm];
  const config::Occupancy& block = placing_->occupancy;
  // The carve-out changes only while the SM is empty.
  return books.blocks == 0 ||
         (books.blocks_of[placing_->slot] < block.blocks_per_sm && books.blocks < config_.sm.max_blocks &&
          books.warps + block.warps_per_block <= config_.sm.max_warps &&
          books.registers + block.registers_per_warp * block.warps_per_block <= config_.sm.registers &&
          books.shared + block.shared_per_block <= books.carveout);
}

void BlockScheduler::book(unsigned sm, const Kernel& kernel, int blocks) {
  Books& books = books_[sm];
  const config::Occupancy& block = kernel.occupancy;
  if (books.blocks == 0) books.carveout = block.carveout;
  books.blocks += blocks;
  books.blocks_of[kernel.slot] += blocks;
  books.warps += blocks * block.warps_per_block;
  books.registers += blocks * block.registers_per_warp * block.warps_per_block;
  books.shared += blocks * block.shared_per_block;
}

/// Books a place for each block of a cluster in one GPC, spread over its SMs, or none.
bool BlockScheduler::reserve_cluster(unsigned first_sm) {
  chosen_.clear();
  unsigned refusals = 0;
  const unsigned gpc_sms = ceil_div(count(), config_.sm.clusters);
  for (unsigned sm = first_sm; chosen_.size() < placing_->blocks_in_cluster && refusals < gpc_sms;) {
    if (fits(sm)) {
      book(sm, *placing_, 1);
      chosen_.push_back(sm);
      refusals = 0;
    } else {
      ++refusals;
    }
    sm += config_.sm.clusters;
    if (sm >= count()) sm = topology_.cluster_of(sm);
  }
  if (chosen_.size() == placing_->blocks_in_cluster) return true;
  for (const unsigned sm : chosen_) book(sm, *placing_, -1);
  return false;
}

bool BlockScheduler::dispatch(Kernel& kernel, Cycle now) {
  if (kernel.dispatched == 0 && resident_kernels_ >= config_.launch.max_kernels) return false;
  placing_ = &kernel;
  const std::optional<unsigned> first = placement_->place(*this, kernel.dispatched);
  if (!first) return false;
  if (kernel.slot == 0) {
    admit_(kernel);
    for (Books& books : books_) books.blocks_of.resize(std::max<std::size_t>(books.blocks_of.size(), kernel.slot + 1));
  }
  bool reserved = false;
  const unsigned gpcs = std::min(config_.sm.clusters, count());
  for (unsigned tried = 0; !reserved && tried < gpcs; ++tried) {
    reserved = reserve_cluster(tried == 0 ? *first : (topology_.cluster_of(*first) + tried) % gpcs);
  }
  if (!reserved) return false;

  const Cycle arrival = now + config_.launch.dispatch_latency;
  if (kernel.dispatched == 0) {
    ++resident_kernels_;
    kernel.first_block = arrival;
    leave_line(kernel);
  }
  for (const unsigned sm : chosen_) {
    port_.take(now, ticks_of(config_.launch.block_interval));
    send_(sm, {arrival, &kernel, kernel.dispatched++, books_[sm].carveout});
    ++blocks_out_;
  }
  return true;
}

}  // namespace warpsight::timing
