#pragma once

#include <set>

#include "engine/exec/state/chip.h"

namespace warpsight::exec {

/// What the SMs' contexts have to tell the machine's owner.
struct Findings {
  std::optional<Fault> fault;
  std::vector<std::string> warnings;
  std::set<const Op*> warned;

  void take_from(Context& context);
};

/// Brings a window's global effects about, by cycle and then by SM, starting with another SM each time.
class EdgeKeeper {
 public:
  explicit EdgeKeeper(Chip& chip) : chip_(chip) {}

  /// Returns the warps that may go on.
  std::span<const isa::Wakeup> settle(Cycle now, Findings& findings);

 private:
  struct Pending {
    Context* context;
    const WindowLog::Entry* entry;
  };

  void find_active_contexts();
  void order_entries();
  void apply_entry(Context& context, const WindowLog::Entry& entry);

  Chip& chip_;
  u64 edges_ = 0;
  std::vector<Context*> active_;
  std::vector<u32> cycle_starts_;
  std::vector<Pending> ordered_;
  std::vector<isa::Wakeup> wakeups_;
};

}  // namespace warpsight::exec
