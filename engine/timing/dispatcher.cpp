#include "engine/timing/dispatcher.h"

#include <algorithm>

namespace warpsight::timing {

void Dispatcher::add(Component& component) {
  // Small jobs at the end of a thread's list even the threads out.
  if (component.parts() != 0)
    with_parts_.insert(std::ranges::upper_bound(with_parts_, component.parts(), {}, &Component::parts), &component);
  for (unsigned shard = 0; shard < component.shards(); ++shard) shards_.push_back({&component, shard});
}

void Dispatcher::run_parts(const Stretch& stretch, bool shared) {
  if (!shared) {
    for (Component* component : with_parts_) {
      due_.clear();
      component->list_due(stretch, 0, component->parts(), due_);
      if (!due_.empty()) component->run(stretch, due_, 0);
    }
    return;
  }
  jobs_.clear();
  bounds_.assign(1, 0);
  for (unsigned thread = 0; thread < threads_; ++thread) {
    for (Component* component : with_parts_) {
      const unsigned parts = component->parts();
      due_.clear();
      component->list_due(stretch, parts * thread / threads_, parts * (thread + 1) / threads_, due_);
      for (const unsigned part : due_) jobs_.push_back({component, part});
    }
    bounds_.push_back(static_cast<unsigned>(jobs_.size()));
  }
  const auto run_job = [&](unsigned thread, unsigned index) {
    const Job& job = jobs_[index];
    job.component->run(stretch, {&job.number, 1}, thread);
  };
  workers_.run(bounds_, std::cref(run_job));
}

void Dispatcher::run_shards(Cycle edge, bool shared, const SideJob& first, const SideJob& last) {
  const auto before_last = static_cast<unsigned>(first.shares + shards_.size()), count = before_last + last.shares;
  const auto run_job = [&](unsigned index) {
    if (index < first.shares) return first.run(index);
    if (index >= before_last) return last.run(index % last.shares);
    const Job& job = shards_[index - first.shares];
    job.component->exchange(job.number, edge, shared);
  };
  if (!shared) {
    for (unsigned index = 0; index < count; ++index) run_job(index);
    return;
  }
  // They are dealt like cards, so that the first begin at once.
  const unsigned each = ceil_div(count, threads_);
  bounds_.clear();
  for (unsigned thread = 0; thread <= threads_; ++thread) bounds_.push_back(thread * each);
  const auto run_dealt = [&](unsigned /*thread*/, unsigned place) {
    if (const unsigned index = place % each * threads_ + place / each; index < count) run_job(index);
  };
  workers_.run(bounds_, std::cref(run_dealt));
}

}  // namespace warpsight::timing
