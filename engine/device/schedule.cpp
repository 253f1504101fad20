#include "engine/device/schedule.h"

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
  std::size_t missing = 0;
  const auto wait_for = [&](const std::vector<OperationId>& operations) {
    for (const OperationId earlier : operations) {
      WARPSIGHT_CHECK(earlier < id);  // So that no operations wait for each other in a circle.
      const auto found = pending_.find(earlier);
      if (found == pending_.end()) continue;
      found->second.dependents.push_back(id);
      ++missing;
    }
  };
  wait_for(ordering.after);
  if (ordering.in_stream_order) {
    wait_for(frontier(ordering.stream));
    Stream& stream = streams_[ordering.stream];
    stream.last = id;
    stream.turns_taken.clear();
    if (stream.default_stream) streams_[*stream.default_stream].turns_taken.insert(ordering.stream);
  }
  pending_[id].missing = missing;
  if (missing == 0) ready_.insert(id);
  return id;
}

std::optional<OperationId> Schedule::take_ready() {
  if (ready_.empty()) return std::nullopt;
  return ready_.extract(ready_.begin()).value();
}

void Schedule::finish(OperationId id) {
  const auto finished = pending_.extract(id);
  WARPSIGHT_CHECK(!finished.empty() && finished.mapped().missing == 0 && !ready_.contains(id));
  for (const OperationId dependent : finished.mapped().dependents) {
    if (--pending_.at(dependent).missing == 0) ready_.insert(dependent);
  }
}

}  // namespace warpsight::device
