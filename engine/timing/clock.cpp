#include <algorithm>

#include "engine/timing/chip.h"

namespace warpsight::timing {
namespace {

void move_detail(log::Detail& from, log::Detail& to) {
  for (log::IssueRecord& issue : from.issues) issue.first_address += static_cast<std::uint32_t>(to.addresses.size());
  to.issues.insert(to.issues.end(), from.issues.begin(), from.issues.end());
  to.addresses.insert(to.addresses.end(), from.addresses.begin(), from.addresses.end());
  to.requests.insert(to.requests.end(), from.requests.begin(), from.requests.end());
  from = {};
}

}  // namespace

/// The first cycle in which any component may have something to do.
Cycle Gpu::Chip::next_activity() const {
  if (scheduler_.blocks_out() != 0 || !crossbar_->idle()) return now_;
  const bool draining =
      std::any_of(kernels_.begin(), kernels_.end(), [](const auto& kernel) { return kernel->draining; });
  if (draining) return now_;
  Cycle next = scheduler_.next_event();
  for (const Cycle cycle : sm_next_) next = std::min(next, cycle);
  for (const Cycle cycle : partition_next_) next = std::min(next, cycle);
  return std::max(next, now_);
}

Cycle Gpu::Chip::next_end() const {
  Cycle next = copies_.next_end();
  for (const auto& kernel : kernels_) {
    if (!kernel->reported) next = std::min(next, kernel->end);
  }
  return next;
}

Ended Gpu::Chip::run(Cycle limit) {
  Ended ended;
  while (now_ < limit && !ended.needs_attention) {
    const Cycle edge = (now_ | (window_ - 1)) + 1;
    const Cycle end = next_end();
    const Cycle activity = busy_in_window_ ? now_ : next_activity();
    if (std::min(activity, end) == never && limit == never) break;

    const Cycle stop = std::min(limit, end);
    if (activity > now_) {
      skip_to(std::min(activity, stop));
    } else {
      note_activity(now_);
      advance(std::min({edge, stop, sample_end_}));
      busy_in_window_ = now_ != edge;
      if (now_ == edge) cross_edge(ended);
    }

    if (now_ == end) {
      if (copies_.next_end() == now_ && now_ > last_sample_end_) note_activity(now_ - 1);
      end_copies(ended);
      end_kernels(ended);
    }
    if (now_ == sample_end_) emit_sample(now_);
    if (now_ == end) break;
  }
  return ended;
}

void Gpu::Chip::skip_to(Cycle cycle) {
  if (sample_end_ < cycle) emit_sample(sample_end_);
  now_ = cycle;
}

void Gpu::Chip::advance(Cycle until) {
  until_ = until;
  const auto is_due = [&](Cycle next) { return next < until; };
  // Handing out work costs about as much as running a few SMs for a window.
  constexpr std::ptrdiff_t worth_sharing = 4;
  shared_window_ = shares_.size() > 1 && std::count_if(sm_next_.begin(), sm_next_.end(), is_due) >= worth_sharing;
  if (shared_window_) {
    workers_.run([this](unsigned share) { run_share(share); });
  } else {
    for (unsigned share = 0; share < shares_.size(); ++share) run_share(share);
  }
  now_ = until;
}

void Gpu::Chip::run_share(unsigned index) {
  Share& share = shares_[index];
  const bool settles = until_ == sample_end_;
  for (unsigned number = share.first_sm; number < share.end_sm; ++number) {
    Sm& sm = *sms_[number];
    if (sm_next_[number] < until_) {
      sm_next_[number] = sm.run(until_);
      share.block_ends.insert(share.block_ends.end(), sm.ended.begin(), sm.ended.end());
      sm.ended.clear();
      std::vector<PageTable::Walk>& walks = sm.link().translator.begun;
      share.walks.insert(share.walks.end(), walks.begin(), walks.end());
      walks.clear();
    }
    if (settles) sm.settle(until_);  // While its warps are in the host's cache.
  }
  for (unsigned number = share.first_partition; number < share.end_partition; ++number) {
    if (partition_next_[number] < until_) partition_next_[number] = partitions_[number]->run(until_);
  }
}

/// The jobs of an edge that share no state.
isa::Environment::Edge Gpu::Chip::exchange() {
  isa::Environment::Edge edge;
  constexpr unsigned jobs = 4;
  const auto run_job = [&](unsigned job) {
    if (job == 0 && scheduler_.blocks_out() != 0) edge = environment_.at_edge(now_);
    if (job == 1) crossbar_->forward_requests(now_);
    if (job == 2) crossbar_->forward_replies(now_);
    if (job == 3 && now_ == sample_end_) collect_counts();
  };
  if (shared_window_) {
    workers_.run([&](unsigned share) {
      for (std::size_t job = share; job < jobs; job += shares_.size()) run_job(static_cast<unsigned>(job));
    });
  } else {
    for (unsigned job = 0; job < jobs; ++job) run_job(job);
  }
  return edge;
}

void Gpu::Chip::cross_edge(Ended& ended) {
  const isa::Environment::Edge edge = exchange();
  for (Share& share : shares_) {
    for (const PageTable::Walk& walk : share.walks) pages_.add(walk);
    share.walks.clear();
  }
  if (l2_prefetches_) hand_over_prefetches();
  ended.needs_attention = edge.needs_attention;
  for (const isa::Wakeup& wakeup : edge.wakeups) {
    sms_[wakeup.sm]->wake(wakeup, now_);
    sm_next_[wakeup.sm] = now_;
  }
  collect_blocks();
  scheduler_.run(now_);
  update_kernels();
}

void Gpu::Chip::hand_over_prefetches() {
  for (unsigned index = 0; index < config_.l2_slices(); ++index) {
    for (const L2Slice::Hint& hint : std::exchange(slice(index).hints, {})) {
      const Place place = mapping_->place(hint.line);
      partitions_[place.channel]->slices[place.slice]->prefetch(hint, now_);
      partition_next_[place.channel] = now_;
    }
  }
}

void Gpu::Chip::collect_blocks() {
  std::vector<BlockEnd>& ends = shares_.front().block_ends;
  for (std::size_t index = 1; index < shares_.size(); ++index) {
    ends.insert(ends.end(), shares_[index].block_ends.begin(), shares_[index].block_ends.end());
    shares_[index].block_ends.clear();
  }
  const auto order = [](const BlockEnd& end) {
    return std::tie(end.record.end_cycle, end.record.kernel, end.record.block);
  };
  std::sort(ends.begin(), ends.end(), [&](const BlockEnd& a, const BlockEnd& b) { return order(a) < order(b); });
  for (const BlockEnd& end : ends) {
    scheduler_.block_ended(end);
    ++end.kernel->done;
    end.kernel->last_done = end.record.end_cycle;
    if (sink_ != nullptr) block_records_.push_back(end.record);
  }
  ends.clear();
}

/// A kernel ends when its blocks have, and L2 has acknowledged its writes. It keeps its slot until nothing of it is
/// left anywhere: write-backs that it caused, and fetches that nobody waited for.
void Gpu::Chip::update_kernels() {
  for (const auto& kernel : kernels_) {
    if (kernel->done < kernel->blocks || (kernel->end != never && !kernel->draining)) continue;
    Cycle last = kernel->last_done + config_.launch.end_latency;
    std::uint64_t requests = 0, writes = 0;
    for (const auto& sm : sms_) {
      const SmLink::InFlight& in_flight = sm->link().in_flight[kernel->slot];
      requests += in_flight.requests;
      writes += in_flight.writes;
      last = std::max(last, in_flight.last_write);
    }
    if (kernel->end == never && writes == 0) kernel->end = last + config_.launch.dispatch_latency + 1;
    const auto holds_it = [&](const auto& partition) { return partition->channel.holds(kernel->slot); };
    kernel->draining = requests != 0 || kernel->freed < kernel->blocks ||
                       std::any_of(partitions_.begin(), partitions_.end(), holds_it);
  }
  release_slots();
}

void Gpu::Chip::end_kernels(Ended& ended) {
  for (const auto& kernel : kernels_) {
    if (kernel->reported || kernel->end > now_) continue;
    kernel->reported = true;
    kernel->launch.grid.reset();
    ended.kernels.push_back(report(*kernel));
  }
}

void Gpu::Chip::release_slots() {
  std::erase_if(kernels_, [&](const auto& kernel) {
    if (!kernel->reported || kernel->draining) return false;
    sampler_.collect(kernel->slot, kernel->launch.id, kernel->launch.stream);
    if (sink_ == nullptr) sampler_.start_next();
    free_slots_.push_back(kernel->slot);
    return true;
  });
}

/// Starts a sample for what is about to be counted. The idle stretch before it becomes one sample.
void Gpu::Chip::note_activity(Cycle cycle) {
  if (sink_ == nullptr || sample_end_ != never) return;
  const Cycle start = cycle / sink_->interval() * sink_->interval();
  if (start > last_sample_end_) emit_sample(start);
  sample_end_ = (cycle / sink_->interval() + 1) * sink_->interval();
}

void Gpu::Chip::count_copy(CopyEngines::Transfer& transfer, Cycle now) {
  const Bytes bytes = transfer.take_progress(now);
  if (bytes == 0 || sink_ == nullptr) return;
  tally_.add(copy_metrics_.bytes, copy_slot, bytes);
  sampler_.collect(copy_slot, log::none, transfer.copy.stream);
}

void Gpu::Chip::collect_counts() {
  for (const auto& kernel : kernels_) sampler_.collect(kernel->slot, kernel->launch.id, kernel->launch.stream);
}

void Gpu::Chip::emit_sample(Cycle end) {
  for (CopyEngines::Transfer& transfer : copies_.transfers) count_copy(transfer, end);
  collect_counts();
  log::Sample& sample = sampler_.finish(end);
  if (records_detail_) {
    for (const auto& sm : sms_) move_detail(sm->detail, sample.detail);
  }
  sink_->record(sample, block_records_);
  sampler_.start_next();
  block_records_.clear();
  last_sample_end_ = end;
  sample_end_ = never;
}

void Gpu::Chip::flush_sample() {
  if (sink_ == nullptr || now_ == last_sample_end_) return;
  for (const auto& sm : sms_) sm->settle(now_);
  emit_sample(now_);
}

}  // namespace warpsight::timing
