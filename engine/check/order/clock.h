#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "engine/check/types.h"

// Happens-before, by vector clocks. Each *strand* counts its own time from 1: a warp, one kind of its asynchronous
// batches, or an mbarrier's phases. An access has a strand and a time, and comes before whoever knows that time.

namespace warpsight::check {

/// A time for each strand of a cluster.
class Times {
 public:
  u32 operator[](std::size_t strand) const { return strand < times_.size() ? times_[strand] : 0; }
  bool empty() const { return times_.empty(); }
  void clear() { times_.clear(); }

  void set(std::size_t strand, u32 time) {
    if (strand >= times_.size()) times_.resize(strand + 1);
    times_[strand] = time;
  }
  void raise(std::size_t strand, u32 time) {
    if (time > (*this)[strand]) set(strand, time);
  }
  void join(const Times& other) {
    if (!other.empty()) join_each(other);
  }
  bool covers(const Times& other) const;

 private:
  void join_each(const Times& other);

  std::vector<u32> times_;
};

/// The Times of any number of clusters. Copies share their parts, so a join costs only as much as the two differ, and
/// a counter that every block adds to is cheap.
class Knowledge {
 public:
  Knowledge() = default;
  Knowledge(u32 cluster, const Times& times);

  bool empty() const { return root_ == nullptr; }
  u32 time(u32 cluster, u32 strand) const;
  void join(const Knowledge& other) {
    if (!other.empty()) root_ = joined(root_, other.root_);
  }

 private:
  struct Node;
  using Tree = std::shared_ptr<const Node>;

  static Tree joined(const Tree& one, const Tree& other);

  Tree root_;
};

/// What a warp knows, or what one leaves for others at a barrier or a flag.
struct Clock {
  Times known;
  /// The parts of that which a fence has followed: of any scope, of the device's, and of the asynchronous proxy.
  Times fenced, flushed, proxied;
  /// Of other clusters. A flag that was only `seen` orders no load that could hit in L1.
  Knowledge acquired, seen;
  bool follows_prerequisites = false;

  void join(const Clock& other) {
    known.join(other.known);
    join_all_but_known(other);
  }
  void join_all_but_known(const Clock& other);
  /// It keeps its room.
  void clear();
};

}  // namespace warpsight::check
