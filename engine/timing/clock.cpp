#include <algorithm>
#include <atomic>

#include "engine/timing/chip.h"
#include "support/check.h"

namespace warpsight::timing {

/// The first cycle in which any component may have something to do.
Cycle Gpu::Chip::next_activity() const {
  if (scheduler_.blocks_out() != 0 ||
      std::ranges::any_of(admitted_, [](const auto& launch) { return launch->draining; }))
    return now_;
  Cycle next = scheduler_.next_event();
  for (const auto& component : components_) next = std::min(next, component->next_activity());
  return std::max(next, now_);
}

Cycle Gpu::Chip::next_end() const {
  Cycle next = std::max(hub_.next_event(), now_ + 1);
  for (const auto& launch : admitted_) {
    if (!launch->reported) next = std::min(next, launch->end);
  }
  return next;
}

Ended Gpu::Chip::run(Cycle limit) try {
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

    if (now_ == end && hub_.next_event() <= now_) {
      if (now_ > last_sample_end_) note_activity(now_ - 1);
      end_copies(ended);
    }
    if (now_ == end) end_launches(ended);
    if (now_ == sample_end_) emit_sample(now_);
    if (!ended.kernels.empty() || !ended.copies.empty()) break;
  }
  record_sample();
  return ended;
} catch (...) {
  record_sample();  // The caller may now use the sink.
  throw;
}

void Gpu::Chip::skip_to(Cycle cycle) {
  if (clock_.recover_by(cycle)) follow_clock();
  if (sample_end_ < cycle) emit_sample(sample_end_);
  now_ = cycle;
}

void Gpu::Chip::follow_clock() {
  const log::ClockChange& change = clock_.current();
  memory_.set_pace(1 / change.slowness, change.cycle);
  crossbar_.set_pace(1 / change.slowness);
  environment_.set_clock(change.cycle, change.steady_cycle, change.slowness);
}

void Gpu::Chip::advance(Cycle until) {
  WARPSIGHT_CHECK(until > now_ && until - now_ <= window_);
  // Handing out work costs about as much as running a few SMs for a window.
  constexpr std::size_t worth_sharing = 4;
  shared_window_ = ledgers_.size() > 1 && sms_.count_busy(until) >= worth_sharing;
  const bool ends_sample = until == sample_end_;
  sampled_slots_.clear();
  for (std::size_t index = 0; ends_sample && index < admitted_.size(); ++index)
    sampled_slots_.push_back(admitted_[index]->slot);
  dispatcher_.run_parts({until, ends_sample, sampled_slots_}, shared_window_);
  now_ = until;
}

void Gpu::Chip::cross_edge(Ended& ended) {
  // Each share of the stores looks at all of them, so more would gain nothing.
  constexpr unsigned most_shares_of_stores = 5;
  const unsigned threads = shared_window_ ? static_cast<unsigned>(ledgers_.size()) : 1;
  const unsigned of_stores = scheduler_.blocks_out() == 0 ? 0 : std::min(ceil_div(threads, 3U), most_shares_of_stores);
  const unsigned of_counts = threads > 1 && !sampled_slots_.empty() ? threads : 0;
  isa::Environment::Edge edge;
  std::atomic<unsigned> stored = 0;
  const auto apply_stores = [&](unsigned share) {
    if (of_stores > 1) environment_.apply_stores(share, of_stores);
    if (++stored == of_stores) edge = environment_.at_edge(now_);
  };
  const auto list_counts = [&](unsigned thread) {
    for (const auto& launch : admitted_) sampler_.list_instructions(launch->slot, launch->id, thread);
  };
  dispatcher_.run_shards(now_, shared_window_, {of_stores, std::cref(apply_stores)},
                         {of_counts, std::cref(list_counts)});
  for (const auto& component : components_) component->finish_edge(now_);
  ended.needs_attention = edge.needs_attention;
  for (const isa::Wakeup& wakeup : edge.wakeups) sms_.wake(wakeup, now_);
  for (const auto& launch : admitted_) {
    if (!launch->has_edges || launch->grid == nullptr) continue;
    for (const isa::Wakeup& wakeup : static_cast<isa::GridWithEdges&>(*launch->grid).at_edge()) sms_.wake(wakeup, now_);
  }
  if (sms_.take_multiplied() ? clock_.note_products(now_, window_) : clock_.recover_by(now_)) follow_clock();
  collect_blocks();
  scheduler_.run(now_);
  update_launches();
}

void Gpu::Chip::collect_blocks() {
  for (const BlockEnd& end : sms_.ended_blocks()) {
    WARPSIGHT_CHECK(end.kernel->done < end.kernel->dispatched);
    scheduler_.block_ended(end);
    if (!end.frees_block) continue;
    ++end.kernel->done;
    end.kernel->last_done = end.record.end_cycle;
    if (sink_ != nullptr) block_records_.push_back(end.record);
  }
  sms_.ended_blocks().clear();
}

/// A launch ends when its blocks have, and L2 has acknowledged its writes. It keeps its slot until nothing of it is
/// left anywhere: write-backs that it caused, and fetches that nobody waited for.
void Gpu::Chip::update_launches() {
  for (const auto& launch : admitted_) {
    if (launch->done < launch->blocks || (launch->end != never && !launch->draining)) continue;
    Remains remains;
    for (const auto& component : components_) component->add_remains(launch->slot, remains);
    const Cycle last = std::max(launch->last_done + launch->end_latency, remains.last_write);
    if (launch->end == never && launch->is_ideal_in(IdealPlan::Kind::Fused)) launch->end = now_ + 1;
    if (launch->end == never && !remains.writes) launch->end = last + config_.launch.dispatch_latency + 1;
    launch->draining = remains.requests || launch->freed < launch->blocks;
  }
  release_slots();
}

void Gpu::Chip::end_launches(Ended& ended) {
  for (const auto& launch : admitted_) {
    if (launch->reported || launch->end > now_) continue;
    launch->reported = true;
    launch->grid.reset();
    energy_.end({launch->id, launch->stream}, clock_.steady_at(now_));
    ended.kernels.push_back(report(*launch));
  }
  if (!ended.kernels.empty()) hub_.set_beside_kernels(has_launches());
}

void Gpu::Chip::release_slots() {
  std::erase_if(admitted_, [&](const auto& launch) {
    if (!launch->reported || launch->draining) return false;
    WARPSIGHT_CHECK(launch->freed == launch->blocks);
    sampler_.collect(launch->slot, launch->id, launch->stream);
    if (sink_ == nullptr) {
      sampler_.finish(now_);
      energy_.end_sample(clock_.steady_at(now_));
      sampler_.recycle();
      clock_.take_changes();
    }
    by_slot_.set(launch->slot, nullptr);
    free_slots_.push_back(launch->slot);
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

void Gpu::Chip::collect_for_no_launch(StreamId stream) {
  if (sink_ != nullptr) sampler_.collect(copy_slot, KernelId{log::none}, stream);
}

void Gpu::Chip::collect_counts() {
  for (const auto& launch : admitted_) sampler_.collect(launch->slot, launch->id, launch->stream);
  collect_for_no_launch(StreamId{0});
}

void Gpu::Chip::emit_sample(Cycle end) {
  record_sample();
  interval_ = sink_->interval();
  std::vector<log::AddressFrame> residence;
  hub_.end_sample(end, residence);
  collect_counts();
  log::Sample& sample = sampler_.finish(end);
  sms_.move_detail_to(sample.detail);
  memory_.take_commands(end, sample.detail.commands);
  sms_.take_pipelines(sample.pipeline);
  addresses_.end_sample();
  energy_.end_sample(clock_.steady_at(end));
  sample_blocks_.swap(block_records_);
  block_records_.clear();
  last_sample_end_ = end;
  sample_end_ = never;
  dispatcher_.start_errand([this, &sample, changes = clock_.take_changes(), residence = std::move(residence)] {
    for (const log::ClockChange& change : changes) sink_->clock_changed(change);
    sampler_.merge_lists();
    energy_.price(sample);
    addresses_.drain(sample.addresses);
    sample.addresses.insert(sample.addresses.end(), residence.begin(), residence.end());
    sink_->record(sample, sample_blocks_);
    sampler_.recycle();
  });
  if (!shared_window_) record_sample();
}

/// The sink gets a sample beside the following windows. This waits until it has.
void Gpu::Chip::record_sample() { dispatcher_.finish_errand(); }

void Gpu::Chip::flush_sample() {
  if (sink_ == nullptr || now_ == last_sample_end_) return;
  for (const auto& component : components_) component->settle(now_);
  emit_sample(now_);
  record_sample();
}

}  // namespace warpsight::timing
