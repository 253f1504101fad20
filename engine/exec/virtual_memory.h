#pragma once

#include <map>

#include "engine/exec/address_map.h"
#include "engine/exec/free_ranges.h"

namespace warpsight::exec {

/// The addresses that programs have reserved, and the memory that they have mapped there.
class VirtualMemory {
 public:
  VirtualMemory() { unreserved_.give(virtual_base, virtual_base + virtual_span); }

  /// At `wanted` if that is free. 0 if there is no room.
  Address reserve(Bytes bytes, Bytes alignment, Address wanted);
  /// Also unmaps what is in the range.
  void free(Address begin, Address end);

  /// Replaces a mapping that begins at the same address. It must overlap no other.
  void map(const Mapping& mapping);
  /// Removes the mappings that begin in the range.
  void unmap(Address begin, Address end);
  /// The mapping that holds `address`, or null.
  const Mapping* find(Address address) const;
  const std::map<Address, Mapping>& mappings() const { return mappings_; }

  /// Counts the changes to mappings.
  std::uint64_t generation() const { return generation_; }

 private:
  FreeRanges unreserved_;
  std::map<Address, Mapping> mappings_;
  std::uint64_t generation_ = 0;
};

}  // namespace warpsight::exec
