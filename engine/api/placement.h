#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "engine/api/registry.h"

namespace warpsight::timing {

/// The SMs as the block scheduler knows them. It learns that a block has ended a little after the SM does.
class SmRoom {
 public:
  virtual Cycle now() const = 0;
  virtual unsigned count() const = 0;
  virtual unsigned gpc_of(unsigned sm) const = 0;
  virtual bool all_empty() const = 0;
  virtual unsigned resident_warps(unsigned sm) const = 0;
  virtual unsigned resident_blocks(unsigned sm, const LaunchState& launch) const = 0;
  /// The streams with a launch that has blocks on an SM or still to place, in rising order.
  virtual std::span<const StreamId> busy_streams() const = 0;

  /// Whose block is being placed. These two have a meaning only in Placement::place and Placement::quota.
  virtual const LaunchState& launch() const = 0;
  /// Whether the SM has room for that block, within the policy's quota.
  virtual bool fits(unsigned sm) const = 0;

 protected:
  ~SmRoom() = default;
};

/// Which launch's block goes next, and to which SM. The chip has one. It is asked again whenever a block ends or a
/// launch comes, and must place something if the chip is empty.
class Placement : public Policy {
 public:
  static constexpr std::string_view kind = "placement policy";
  static constexpr unsigned no_quota = ~0U;

  /// Returns an index into `ready`, which is not empty, and in order of priority and then of age. If that launch's
  /// block finds no SM, it is asked again without it.
  virtual std::size_t next_launch(const SmRoom& /*sms*/, std::span<const LaunchState* const> /*ready*/) { return 0; }

  /// The most blocks of `sms.launch()` that the SM may hold. 0 keeps the launch off it. Do not call `fits` here.
  virtual unsigned quota(const SmRoom& /*sms*/, unsigned /*sm*/) const { return no_quota; }

  /// Returns an SM that fits, or nothing to let the block wait. A cluster's other blocks follow it into its GPC.
  virtual std::optional<unsigned> place(const SmRoom& sms, std::uint64_t block) = 0;
};

}  // namespace warpsight::timing
