#include "engine/timing/dispatcher.h"

#include <algorithm>

namespace warpsight::timing {

void Dispatcher::add(Component& component) {
  // Small jobs at the end of a thread's list even the threads out.
  if (component.parts() != 0)
    with_parts_.insert(std::ranges::upper_bound(with_parts_, component.parts(), {}, &Component::parts), &component);
  for (unsigned shard = 0; shard < component.shards(); ++shard) shards_.push_back({&component, shard});
}

void Dispatcher::run_parts(const Stretch& stretch, bool shared, const SideJob& beside) {
  if (!shared) {
    beside();
    for (Component* component : with_parts_) {
      due_.clear();
      component->list_due(stretch, 0, component->parts(), due_);
      if (!due_.empty()) component->run(stretch, due_, 0);
    }
    return;
  }
  jobs_.assign(1, {nullptr, 0});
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
    job.component == nullptr ? beside() : job.component->run(stretch, {&job.number, 1}, thread);
  };
  workers_.run(bounds_, std::cref(run_job));
}

void Dispatcher::run_shards(Cycle edge, bool shared, std::span<const SideJob> beside) {
  const auto count = static_cast<unsigned>(beside.size() + shards_.size());
  const auto run_job = [&](unsigned /*thread*/, unsigned index) {
    if (index < beside.size()) return beside[index]();
    const Job& job = shards_[index - beside.size()];
    job.component->exchange(job.number, edge, shared);
  };
  if (!shared) {
    for (unsigned index = 0; index < count; ++index) run_job(0, index);
    return;
  }
  bounds_.clear();
  for (unsigned thread = 0; thread <= threads_; ++thread)
    bounds_.push_back(std::min(thread * ceil_div(count, threads_), count));
  workers_.run(bounds_, std::cref(run_job));
}

}  // namespace warpsight::timing
