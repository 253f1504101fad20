#pragma once

#include <cstdint>
#include <optional>

#include "engine/timing/policy.h"

namespace warpsight::timing {

/// The SMs as the block scheduler knows them, for the block that is to be placed.
class SmRoom {
 public:
  virtual unsigned count() const = 0;
  virtual bool all_empty() const = 0;
  virtual bool fits(unsigned sm) const = 0;
  virtual unsigned resident_warps(unsigned sm) const = 0;

 protected:
  ~SmRoom() = default;
};

/// Which SM gets the next block. The other blocks of a cluster follow the first into its GPC.
class Placement : public Policy {
 public:
  static constexpr bool optional = false;

  /// Returns an SM that fits, if any does.
  virtual std::optional<unsigned> place(const SmRoom& sms, std::uint64_t block) = 0;
};

}  // namespace warpsight::timing
