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
  /// Work of the chip's own that may go on beside the components'.
  using SideJob = std::function<void()>;

  explicit Dispatcher(unsigned threads) : threads_(threads), workers_(threads) {}

  void add(Component& component);

  /// With `shared` false, the caller's thread does all of it.
  void run_parts(const Stretch& stretch, bool shared, const SideJob& beside);
  void run_shards(Cycle edge, bool shared, std::span<const SideJob> beside);

 private:
  struct Job {
    Component* component;  ///< Null for a side job.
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
