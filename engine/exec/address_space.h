#pragma once

#include <span>

#include "engine/exec/device_memory.h"

namespace warpsight::exec {

/// The memory at one end of a copy, by a process's addresses for it.
struct Rows {
  int process = 0;
  Address address = 0;
  Bytes width = 0, height = 1, depth = 1;
  Bytes pitch = 0, slice_pitch = 0;
};

/// Memory by the addresses that one process has for it: allocations, virtual mappings and registered host memory.
class AddressSpace {
 public:
  struct Piece {
    Address physical = 0;
    Bytes bytes = 0;
  };

  AddressSpace(DeviceMemory& memory, int process) : memory_(memory), process_(process) {}

  /// The start of a range, as far as it is in one piece. Empty if nothing is mapped there.
  Piece first_piece(Address address, Bytes bytes) const;
  Address physical(Address address) const { return first_piece(address, 1).physical; }
  /// Whether it is all in one allocation, or all mapped.
  bool holds(Address address, Bytes bytes) const;
  /// Their physical addresses, as far as they have any.
  std::vector<Span> spans_of(const Rows& rows) const;

  // These stop where nothing is mapped, and then return false.

  bool write(Address to, std::span<const std::byte> data) const;
  bool move(Address to, Address from, Bytes bytes) const;
  /// Repeats the low `value_bytes` of `value`.
  bool fill(Address to, Bytes bytes, std::uint32_t value, unsigned value_bytes) const;

 private:
  template <class Visit>
  bool for_each_piece(Address address, Bytes bytes, const Visit& visit) const;

  DeviceMemory& memory_;
  int process_;
};

}  // namespace warpsight::exec
