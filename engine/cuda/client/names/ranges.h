#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/cuda/client/connection.h"

// The ranges that are open as a thread queues work. The simulator hears only of those that hold some.

namespace warpsight::cuda::client {

struct CallingLine {
  std::string file;
  std::uint32_t line = 0;
};

/// Counts up with each call, to tell which of two ranges was opened first.
std::uint64_t next_opening();

/// One call of an NVTX range, a layer or an operator.
struct NamedRange {
  RangeKind kind = RangeKind::Marked;
  std::string name, detail;
  CallingLine caller;
  std::uint64_t opened = next_opening();
  std::uint64_t python_call = 0;         ///< A layer's number for this call.
  std::shared_ptr<NamedRange> backward;  ///< A layer's twin, once the backward pass has reached it.
  bool was_sent = false;
};

/// The outermost comes first.
using RangePath = std::vector<std::shared_ptr<NamedRange>>;

/// A tensor: a part of an allocation that is to count as a buffer of its own.
struct MemoryName {
  Address address = 0;
  Bytes bytes = 0;
  std::string name;
};

/// Where in the program a launch, copy or fill comes from.
struct Provenance {
  RangePath path;
  CallingLine caller;             ///< For a launch from Python that no operator made.
  std::vector<MemoryName> names;  ///< They hold from this work on.
};

/// What one host thread has open.
struct ThreadRanges {
  /// One push, which may stand for several ranges or for none.
  struct Entry {
    const void* domain = nullptr;
    RangePath ranges;
  };

  static ThreadRanges& own();

  RangePath path() const;
  /// The layers that Python was last seen in, but for those that an entry has already.
  RangePath new_layers() const;
  bool is_in_operator() const;
  /// These return the depth of the entry in its domain, from 0; `pop` gives -1 if there is none.
  int push(const void* domain, RangePath ranges);
  int pop(const void* domain);

  std::vector<Entry> entries;
  std::map<const void*, int> depths;
  RangePath layers;
  CallingLine caller;
  std::vector<MemoryName> names;
};

/// A range that holds the work of all threads, and need not nest. Returns its handle.
std::uint64_t start_process_range(std::string name, std::string detail);
void end_process_range(std::uint64_t handle);

/// Guards what the threads share of ranges. It is never held during a call to the simulator or to Python.
std::unique_lock<std::mutex> lock_ranges();

/// Of the work that this thread is queueing. Null if there is nothing to say.
std::shared_ptr<const Provenance> take_provenance(bool of_launch);
/// The same for a graph's node, which keeps only the ranges that were opened after its capture began.
std::shared_ptr<const Provenance> take_captured_provenance(bool of_launch, std::uint64_t capture_began);

/// One launch of a graph. It repeats the ranges of the capture, as new calls within those that are open now.
class ReplayedRanges {
 public:
  std::shared_ptr<const Provenance> of_node(const Provenance* captured);

 private:
  std::shared_ptr<const Provenance> now_ = take_provenance(true);
  bool is_first_ = true;
  std::map<const NamedRange*, std::shared_ptr<NamedRange>> calls_;
};

/// Keeps the simulator's idea of the open ranges up to date.
class RangeSender {
 public:
  /// Call it just before the work is sent.
  void send(Connection& connection, const Provenance* provenance);

 private:
  RangePath sent_;
  bool warned_ = false;
};

}  // namespace warpsight::cuda::client
