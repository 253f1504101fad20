#pragma once

#include <map>
#include <optional>

#include "engine/base/units.h"

namespace warpsight::exec {

/// Unused addresses, handed out lowest first.
class FreeRanges {
 public:
  std::optional<Address> take(Bytes bytes, Bytes alignment);
  /// False if any of the range is in use.
  bool take_at(Address address, Bytes bytes);
  void give(Address begin, Address end);

 private:
  std::map<Address, Address> ranges_;  ///< Begin to end.
  /// By a size that is a power of two, and an alignment: no range that begins below this has room for that.
  std::map<std::pair<Bytes, Bytes>, Address> search_starts_;
};

}  // namespace warpsight::exec
