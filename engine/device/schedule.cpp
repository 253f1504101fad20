#include "engine/device/schedule.h"

#include <utility>

#include "support/check.h"

namespace warpsight::device {

StreamId Schedule::create_stream(int priority, std::optional<StreamId> takes_turns_with) {
  WARPSIGHT_CHECK(!takes_turns_with || *takes_turns_with < streams_.size());
  streams_.push_back({.priority = priority, .default_stream = takes_turns_with});
  return static_cast<StreamId>(streams_.size() - 1);
}

std::vector<OperationId> Schedule::frontier(StreamId id) const {
  const Stream& stream = streams_[id];
  std::vector<OperationId> operations{stream.last};
  if (stream.default_stream) operations.push_back(streams_[*stream.default_stream].last);
  for (const StreamId other : stream.turns_taken) operations.push_back(streams_[other].last);
  return operations;
}

OperationId Schedule::add(const Ordering& ordering) {
  WARPSIGHT_CHECK(ordering.stream < streams_.size());
  const OperationId id{++operations_added_};
  Pending added;
  const auto follow = [&](OperationId earlier, bool overlaps) {
    WARPSIGHT_CHECK(earlier < id);  // So that no operations wait for each other in a circle.
    const auto found = pending_.find(earlier);
    if (found == pending_.end()) return;
    (overlaps ? found->second.overlappers : found->second.dependents).push_back(id);
    if (overlaps) ++added.prerequisites;
    if (!overlaps || !found->second.triggered) ++added.missing;
  };
  for (const OperationId earlier : ordering.after) follow(earlier, false);
  for (const OperationId earlier : ordering.overlaps) follow(earlier, true);
  if (ordering.in_stream_order) {
    Stream& stream = streams_[ordering.stream];
    for (const OperationId earlier : frontier(ordering.stream))
      follow(earlier, ordering.overlaps_in_stream && earlier == stream.last);
    stream.last = id;
    stream.turns_taken.clear();
    if (stream.default_stream) streams_[*stream.default_stream].turns_taken.insert(ordering.stream);
  }
  if (added.missing == 0) ready_.insert(id);
  pending_[id] = std::move(added);
  return id;
}

std::optional<OperationId> Schedule::take_ready() {
  if (ready_.empty()) return std::nullopt;
  const OperationId id = *ready_.begin();
  take(id);
  return id;
}

void Schedule::take(OperationId ready) {
  ready_.erase(ready);
  pending_.at(ready).taken = true;
  ++taken_;
}

void Schedule::trigger(OperationId id) {
  Pending& operation = pending_.at(id);
  WARPSIGHT_CHECK(operation.taken);
  if (std::exchange(operation.triggered, true)) return;
  for (const OperationId later : operation.overlappers) {
    if (--pending_.at(later).missing == 0) ready_.insert(later);
  }
}

void Schedule::put_back(OperationId id) {
  Pending& operation = pending_.at(id);
  WARPSIGHT_CHECK(operation.taken && operation.prerequisites != 0);
  operation.taken = false;
  --taken_;
  operation.put_back = true;
}

std::vector<OperationId> Schedule::finish(OperationId id) {
  trigger(id);
  const Pending finished = std::move(pending_.extract(id).mapped());
  WARPSIGHT_CHECK(finished.prerequisites == 0);
  --taken_;
  for (const OperationId dependent : finished.dependents) {
    if (--pending_.at(dependent).missing == 0) ready_.insert(dependent);
  }
  std::vector<OperationId> freed;
  for (const OperationId later : finished.overlappers) {
    Pending& overlapper = pending_.at(later);
    if (--overlapper.prerequisites != 0) continue;
    if (overlapper.taken) freed.push_back(later);
    if (overlapper.put_back) ready_.insert(later);
  }
  return freed;
}

}  // namespace warpsight::device
