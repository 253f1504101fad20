#pragma once

#include <functional>
#include <span>
#include <vector>

#include "engine/timing/component.h"
#include "engine/timing/workers.h"

namespace warpsight::timing {

/// Shares the components' parts and shards out among host threads. Which thread runs what changes no result.
class Dispatcher {
 public:
  /// Work of the chip's own at an edge, in shares that may go on beside each other and the components'.
  struct SideJob {
    unsigned shares = 0;
    std::function<void(unsigned share)> run;
  };

  explicit Dispatcher(unsigned threads) : threads_(threads), workers_(threads) {}

  void add(Component& component);

  /// With `shared` false, the caller's thread does all of it.
  void run_parts(const Stretch& stretch, bool shared);
  /// `first` begins before the components' shards, and `last` fills the gaps that they leave. If that has a share for
  /// each thread, each is offered its own first.
  void run_shards(Cycle edge, bool shared, const SideJob& first, const SideJob& last);

  /// See Workers.
  void start_errand(std::function<void()> errand) { workers_.start_errand(std::move(errand)); }
  void finish_errand() { workers_.finish_errand(); }

 private:
  struct Job {
    Component* component;
    unsigned number;
  };

  const unsigned threads_;
  std::vector<Component*> with_parts_;  ///< Those with fewer, and so larger, parts first.
  std::vector<Job> shards_, jobs_;
  std::vector<unsigned> due_;
  std::vector<unsigned> bounds_;  ///< Where each thread's own jobs begin.
  Workers workers_;
};

}  // namespace warpsight::timing
