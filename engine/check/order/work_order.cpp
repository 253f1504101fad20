#include "engine/check/order/work_order.h"

namespace warpsight::check {

void WorkOrder::add(u64 id, std::span<const u64> after, std::span<const u64> overlaps) {
  Work work{.before = host_};
  work.before.join(times_of({after}));
  work.at_start = work.before;
  for (const u64 overlapped : overlaps) {
    const Work* earlier = find(overlapped);
    if (earlier == nullptr) continue;
    work.before.join(earlier->before);
    Times without_it = earlier->before;
    without_it.set(earlier->stamp.strand, earlier->stamp.time - 1);
    work.at_start.join(without_it);
  }
  auto chain = static_cast<u32>(chain_ends_.size());
  for (u32 other = chain; other-- > 0;) {
    if (chain_ends_[other] <= work.before[other]) chain = other;
    if (chain_ends_[other] > work.at_start[other]) work.has_rivals = true;
  }
  for (auto other = open_.rbegin(); work.has_rivals && other != open_.rend(); ++other)
    other->second.has_rivals |= !work.follows(other->second.stamp);
  if (chain == chain_ends_.size()) chain_ends_.push_back(0);
  work.stamp = {chain, ++chain_ends_[chain]};
  work.before.set(chain, work.stamp.time);
  open_[id] = std::move(work);
}

Times WorkOrder::times_of(const Chosen& chosen) const {
  Times times;
  for (const u64 id : chosen.operations) {
    if (const Work* work = find(id)) times.join(work->before);
  }
  for (auto work = open_.begin(); work != open_.end() && work->first <= chosen.through; ++work)
    times.join(work->second.before);
  return times;
}

void WorkOrder::host_learns(const Chosen& chosen) {
  const Times learnt = times_of(chosen);
  if (host_.covers(learnt)) return;
  host_.join(learnt);
  std::erase_if(open_, [&](const auto& entry) { return host_knows(entry.second.stamp); });
}

const Work* WorkOrder::find(u64 id) const {
  const auto found = open_.find(id);
  return found == open_.end() ? nullptr : &found->second;
}

bool WorkOrder::is_alone(const Work& work) const {
  return !work.has_rivals && work.stamp.time <= awaited_[work.stamp.strand];
}

bool WorkOrder::all_follow(Stamp stamp) const {
  return host_knows(stamp) &&
         std::ranges::all_of(open_, [&](const auto& entry) { return entry.second.follows(stamp); });
}

}  // namespace warpsight::check
