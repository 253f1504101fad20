#pragma once

#include <deque>
#include <map>
#include <string>

#include "engine/exec/device_memory.h"
#include "engine/exec/free_ranges.h"

namespace warpsight::exec {

struct HeapState {
  Address base = 0;  ///< 0 if there is no heap.
  std::vector<Span> blocks;
};

/// Small allocations within one large one, which is made at the first use.
class Heap {
 public:
  /// `capacity` is read at that time.
  Heap(DeviceMemory& memory, std::string name, const Bytes& capacity)
      : memory_(memory), name_(std::move(name)), capacity_(capacity) {}

  /// Aligned to 16 bytes at least; 0 if there is no room.
  Address allocate(Bytes bytes, Bytes alignment = 16);
  /// 0 while there is none.
  Address address() const;
  /// False if `address` is not allocated.
  bool free(Address address);

  /// See MachineOptions::delays_reuse.
  void delay_reuse() { delays_reuse_ = true; }

  bool is_backed_by(const Allocation* allocation) const {
    return allocation != nullptr && base_ != 0 && allocation->id == id_;
  }
  /// Whether one block holds the whole range.
  bool holds(Address address, Bytes bytes) const;
  /// The block that holds `address` or is closest to it; empty if there is none.
  Span nearest(Address address) const;
  /// The block that held `address`, if it was freed and nothing has taken its place; else empty.
  Span freed_at(Address address) const;

  /// Makes the large allocation, unless it is there. False if there is no room.
  bool reserve();
  HeapState state() const;
  /// Its large allocation must be there.
  void adopt(const HeapState& state);

 private:
  void begin_in(const Allocation& backing);

  DeviceMemory& memory_;
  std::string name_;
  const Bytes& capacity_;
  Address base_ = 0;
  BufferId id_{};
  FreeRanges free_;
  std::map<Address, Bytes> sizes_, freed_;  ///< As they were asked for.
  bool delays_reuse_ = false;
  std::deque<Span> held_back_;
};

}  // namespace warpsight::exec
