#pragma once

#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "engine/base/units.h"

namespace warpsight::device {

/// Operations are numbered from 1 as they are added. See units.h for why it is an enumeration.
enum OperationId : std::uint64_t {};
/// It counts as done, so waiting for it is waiting for nothing.
inline constexpr OperationId no_operation{0};

/// What an operation has to wait for.
struct Ordering {
  StreamId stream{};
  bool in_stream_order = true;  ///< If not, it is only counted under `stream`, like a graph's node or a child launch.
  std::vector<OperationId> after;
  /// Its *prerequisites*, which it may overlap: it can start once they have triggered.
  std::vector<OperationId> overlaps;
  bool overlaps_in_stream = false;  ///< The operation before it in its stream is one.
};

/// CUDA's ordering rules, with no notion of time or of what an operation does. Stream 0 exists from the start.
class Schedule {
 public:
  /// A stream that takes turns with a default stream waits for that one's earlier work, and holds up its later work.
  StreamId create_stream(int priority = 0, std::optional<StreamId> takes_turns_with = std::nullopt);
  int priority(StreamId stream) const { return streams_[stream].priority; }

  /// What the next operation in `stream` would wait for.
  std::vector<OperationId> frontier(StreamId stream) const;

  OperationId add(const Ordering& ordering);
  /// The oldest operation that waits for nothing and has not been taken yet.
  std::optional<OperationId> take_ready();
  bool is_ready(OperationId id) const { return ready_.contains(id); }
  void take(OperationId ready);
  /// For an operation that has been taken: those that may overlap it no longer wait for it.
  void trigger(OperationId id);
  /// For an operation that has been taken but cannot overlap its prerequisites. It is ready again when they are done.
  void put_back(OperationId id);
  /// For an operation that has been taken and has no prerequisites left. Returns the taken ones whose last it was.
  std::vector<OperationId> finish(OperationId id);

  bool done(OperationId id) const { return !pending_.contains(id); }
  bool has_prerequisites(OperationId id) const { return pending_.at(id).prerequisites != 0; }
  bool has_ready() const { return !ready_.empty(); }
  std::size_t unfinished() const { return pending_.size(); }
  /// Whether all that were taken are done, or have been put back.
  bool is_quiet() const { return taken_ == 0; }
  /// The one operation that is ready, if no other is ready or taken; else `no_operation`.
  OperationId lone_ready() const { return is_quiet() && ready_.size() == 1 ? *ready_.begin() : no_operation; }
  /// Whether nothing that has been added can start before this taken one is done.
  bool runs_alone(OperationId id) const { return taken_ == 1 && ready_.empty() && overlappers(id).empty(); }
  /// Those that wait for an unfinished operation, and those that may overlap it.
  const std::vector<OperationId>& dependents(OperationId id) const { return pending_.at(id).dependents; }
  const std::vector<OperationId>& overlappers(OperationId id) const { return pending_.at(id).overlappers; }

 private:
  struct Stream {
    int priority = 0;
    std::optional<StreamId> default_stream;
    OperationId last = no_operation;
    std::set<StreamId> turns_taken;  ///< For a default stream: the streams that got work since it last did.
  };
  struct Pending {
    std::size_t missing = 0;        ///< How many operations keep it from starting.
    std::size_t prerequisites = 0;  ///< How many of those that it may overlap are not done.
    bool triggered = false, taken = false, put_back = false;
    std::vector<OperationId> dependents, overlappers;
  };

  std::vector<Stream> streams_{1};
  std::unordered_map<OperationId, Pending> pending_;
  std::set<OperationId> ready_;
  std::uint64_t operations_added_ = 0, taken_ = 0;
};

}  // namespace warpsight::device
