#include <algorithm>

#include "engine/timing/chip.h"

namespace warpsight::timing {
namespace {

template <class T>
void move_all(std::vector<T>& from, std::vector<T>& to) {
  if (from.empty()) return;
  to.insert(to.end(), from.begin(), from.end());
  from.clear();
}

void move_detail(log::Detail& from, log::Detail& to) {
  for (log::IssueRecord& issue : from.issues) issue.first_address += static_cast<std::uint32_t>(to.addresses.size());
  move_all(from.issues, to.issues);
  move_all(from.addresses, to.addresses);
  move_all(from.requests, to.requests);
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
  record_sample();
  return ended;
}

void Gpu::Chip::skip_to(Cycle cycle) {
  if (sample_end_ < cycle) emit_sample(sample_end_);
  now_ = cycle;
}

void Gpu::Chip::advance(Cycle until) {
  until_ = until;
  const auto sm_is_due = [&](Cycle next) { return next < until; };
  // Handing out work costs about as much as running a few SMs for a window.
  constexpr std::ptrdiff_t worth_sharing = 4;
  shared_window_ = news_.size() > 1 && std::count_if(sm_next_.begin(), sm_next_.end(), sm_is_due) >= worth_sharing;
  if (shared_window_) {
    due_jobs_.clear();
    due_bounds_.assign(1, 0);
    for (std::size_t thread = 0; thread < news_.size(); ++thread) {
      for (unsigned job = job_bounds_[thread]; job < job_bounds_[thread + 1]; ++job) {
        if (is_due(jobs_[job])) due_jobs_.push_back(jobs_[job]);
      }
      due_bounds_.push_back(static_cast<unsigned>(due_jobs_.size()));
    }
    workers_.run(due_bounds_, [this](unsigned thread, unsigned job) { run_job(thread, due_jobs_[job]); });
  } else {
    for (const Job& job : jobs_) {
      if (is_due(job)) run_job(0, job);
    }
  }
  now_ = until;
}

inline bool Gpu::Chip::is_due(const Job& job) const {
  if (job.kind == Job::Kind::Sm)
    return sm_next_[job.first] < until_ || (until_ == sample_end_ && !sms_[job.first]->empty());
  if (job.kind == Job::Kind::Record) return unrecorded_ != nullptr;
  return std::min(partition_next_[job.first], partition_next_[std::min(job.first + 1, config_.dram.channels - 1)]) <
         until_;
}

void Gpu::Chip::run_job(unsigned thread, const Job& job) {
  if (job.kind == Job::Kind::Record) return record_sample();
  if (job.kind == Job::Kind::Partitions) {
    for (unsigned number = job.first; number < std::min(job.first + 2, config_.dram.channels); ++number) {
      if (partition_next_[number] < until_)
        partition_next_[number] = partitions_[number]->run(until_, ledgers_[thread]);
    }
    return;
  }
  Sm& sm = *sms_[job.first];
  sm.tally().use(ledgers_[thread]);
  if (sm_next_[job.first] < until_) {
    sm_next_[job.first] = sm.run(until_);
    move_all(sm.ended, news_[thread].block_ends);
    move_all(sm.link().translator.begun, news_[thread].walks);
  }
  if (until_ == sample_end_) sm.settle(until_);  // While its warps are in the host's cache.
}

/// The jobs of an edge that share no state.
isa::Environment::Edge Gpu::Chip::exchange() {
  isa::Environment::Edge edge;
  const auto run_edge_job = [&](unsigned /*thread*/, unsigned job) {
    if (job == 0 && scheduler_.blocks_out() != 0) edge = environment_.at_edge(now_);
    if (job == 1) crossbar_->forward_requests(now_, shared_window_);
    if (job == 2) crossbar_->forward_replies(now_, shared_window_);
    if (job == 3 && now_ == sample_end_) collect_counts();
  };
  if (shared_window_) {
    workers_.run(edge_bounds_, run_edge_job);
  } else {
    for (unsigned job = 0; job < edge_jobs; ++job) run_edge_job(0, job);
  }
  return edge;
}

void Gpu::Chip::cross_edge(Ended& ended) {
  const isa::Environment::Edge edge = exchange();
  for (News& news : news_) {
    for (const PageTable::Walk& walk : news.walks) pages_.add(walk);
    news.walks.clear();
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
  std::vector<BlockEnd>& ends = news_.front().block_ends;
  for (std::size_t thread = 1; thread < news_.size(); ++thread) move_all(news_[thread].block_ends, ends);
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
    record_sample();
    sampler_.collect(kernel->slot, kernel->launch.id, kernel->launch.stream);
    if (sink_ == nullptr) sampler_.start_next();
    free_slots_.push_back(kernel->slot);
    return true;
  });
}

/// Starts a sample for what is about to be counted. The idle stretch before it becomes one sample.
void Gpu::Chip::note_activity(Cycle cycle) {
  if (sink_ == nullptr || sample_end_ != never) return;
  if (interval_ == 0) interval_ = sink_->interval();
  const Cycle start = cycle / interval_ * interval_;
  if (start > last_sample_end_) emit_sample(start);
  sample_end_ = (cycle / interval_ + 1) * interval_;
}

void Gpu::Chip::count_copy(CopyEngines::Transfer& transfer, Cycle now) {
  const Bytes bytes = transfer.take_progress(now);
  if (bytes == 0 || sink_ == nullptr) return;
  record_sample();
  tally_.add(copy_metrics_.bytes, copy_slot, bytes);
  sampler_.collect(copy_slot, log::none, transfer.copy.stream);
}

void Gpu::Chip::collect_counts() {
  for (const auto& kernel : kernels_) sampler_.collect(kernel->slot, kernel->launch.id, kernel->launch.stream);
}

void Gpu::Chip::emit_sample(Cycle end) {
  record_sample();
  interval_ = sink_->interval();
  for (CopyEngines::Transfer* transfer : copies_.moving(end)) count_copy(*transfer, end);
  collect_counts();
  log::Sample& sample = sampler_.finish(end);
  if (records_detail_) {
    for (const auto& sm : sms_) move_detail(sm->detail, sample.detail);
  }
  unrecorded_ = &sample;
  sample_blocks_.swap(block_records_);
  block_records_.clear();
  last_sample_end_ = end;
  sample_end_ = never;
}

/// Must come before anything is collected for the next sample.
void Gpu::Chip::record_sample() {
  if (unrecorded_ == nullptr) return;
  sink_->record(*std::exchange(unrecorded_, nullptr), sample_blocks_);
  sampler_.start_next();
}

void Gpu::Chip::flush_sample() {
  if (sink_ == nullptr || now_ == last_sample_end_) return;
  for (const auto& sm : sms_) sm->settle(now_);
  emit_sample(now_);
  record_sample();
}

}  // namespace warpsight::timing
