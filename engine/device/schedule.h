#pragma once

#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "engine/base/units.h"

namespace warpsight::device {

/// Operations are numbered from 1 as they are added. 0 stands for one that has always been done.
using OperationId = std::uint64_t;

/// What an operation has to wait for.
struct Placement {
  StreamId stream = 0;
  bool in_stream_order = true;  ///< If not, it is only counted under `stream`, like a graph's node or a child launch.
  std::vector<OperationId> after;
};

/// CUDA's ordering rules, with no notion of time or of what an operation does. Stream 0 exists from the start.
class Schedule {
 public:
  /// A stream that takes turns with a default stream waits for that one's earlier work, and holds up its later work.
  StreamId create_stream(int priority = 0, std::optional<StreamId> takes_turns_with = std::nullopt);
  int priority(StreamId stream) const { return streams_[stream].priority; }

  /// What the next operation in `stream` would wait for.
  std::vector<OperationId> frontier(StreamId stream) const;

  OperationId add(const Placement& placement);
  /// The oldest operation that waits for nothing and has not been taken yet.
  std::optional<OperationId> take_ready();
  void finish(OperationId id);

  bool done(OperationId id) const { return !pending_.contains(id); }
  bool has_ready() const { return !ready_.empty(); }

 private:
  struct Stream {
    int priority = 0;
    std::optional<StreamId> default_stream;
    OperationId last = 0;
    std::set<StreamId> turns_taken;  ///< In a default stream: those that got work after its own last.
  };
  struct Pending {
    std::size_t missing = 0;
    std::vector<OperationId> dependents;
  };

  std::vector<Stream> streams_{1};
  std::unordered_map<OperationId, Pending> pending_;
  std::set<OperationId> ready_;
  OperationId last_id_ = 0;
};

}  // namespace warpsight::device
