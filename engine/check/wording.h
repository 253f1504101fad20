#pragma once

#include "engine/check/device_check.h"
#include "engine/check/order/mbarriers.h"

// The words of reports.

namespace warpsight::check {

/// A byte of memory.
struct Spot {
  std::string buffer;
  std::string text;  ///< "tile+124"
};
/// `program` is needed only for shared memory.
Spot spot_at(const DeviceCheck& device, const lower::Program* program, Space space, Address address);

/// "4-byte store to tile+124". `bytes` is 0 if it is not known.
std::string access_text(Engine engine, Verb verb, u32 bytes, const std::string& where);

/// One side of a conflict between threads.
struct Party {
  const LaunchCheck& launch;
  u64 cluster = 0;
  Actor actor;
  unsigned lane = 0;

  const Use& use() const { return launch.facts().uses[actor.instruction]; }
  Doer doer() const;
  exec::Culprit culprit(const Spot& spot) const;
};

/// Which check it is for, and the rule that it breaks.
exec::Report::Key conflict_key(const Options& options, const Party& present, const Party& earlier, Space space);
/// `was_seen` if a flag has told the present one of the earlier, but nothing has acquired it.
void describe_conflict(exec::Report& report, const Party& present, const Party& earlier, Space space, const Spot& spot,
                       bool was_seen);
/// For two of which at least one is a Transfer. It leaves the culprits to the caller.
void describe_unordered_work(exec::Report& report, const Spot& spot);
exec::Culprit transfer_culprit(const Transfer& transfer, bool writes, const Spot& spot);

}  // namespace warpsight::check
