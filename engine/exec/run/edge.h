#pragma once

#include <set>

#include "engine/exec/state/device_state.h"

namespace warpsight::exec {

/// The first fault and the warnings, gathered from all SMs for the machine's owner.
struct Diagnostics {
  std::optional<Fault> fault;
  std::vector<std::string> warnings;
  std::set<const Op*> warned;  ///< Those that have had their one warning.

  void take_from(Context& context);
};

/// Applies to global memory what the SMs logged during a window: by cycle, and within a cycle by SM. A different SM
/// comes first at each edge, so that none always wins a race.
class EdgeApplier {
 public:
  explicit EdgeApplier(DeviceState& device) : device_(device) {}

  /// Returns the warps that may go on.
  std::span<const isa::Wakeup> settle(Cycle now, Diagnostics& diagnostics);
  /// If the window has nothing but plain stores, applies those to one share of the host's pages, and `settle` none.
  void apply_stores(unsigned share, unsigned shares);

  void serialize(Archive& archive) { archive(edges_); }

 private:
  struct Pending {
    Context* context;
    const WindowLog::Entry* entry;
  };

  /// The SMs that have something for this edge, and their entries.
  struct Order {
    void find_contexts(const DeviceState& device, u64 edge);
    void sort_entries();

    std::vector<Context*> contexts;
    std::vector<u32> cycle_starts;
    std::vector<Pending> entries;
  };

  void wake_dependents();
  void apply_entry(Context& context, const WindowLog::Entry& entry);

  DeviceState& device_;
  u64 edges_ = 0;
  Order order_;
  bool stores_are_applied_ = false;
  std::vector<isa::Wakeup> wakeups_;
};

}  // namespace warpsight::exec
