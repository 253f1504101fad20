#pragma once

#include <map>
#include <optional>

#include "engine/base/units.h"

namespace warpsight::exec {

/// Unused addresses, handed out lowest first.
class FreeRanges {
 public:
  std::optional<Address> take(Bytes bytes, Bytes alignment);
  void give(Address begin, Address end);

 private:
  std::map<Address, Address> ranges_;  ///< Begin to end.
};

}  // namespace warpsight::exec
