#include "engine/exec/runtime/heap.h"

#include <algorithm>

namespace warpsight::exec {

bool Heap::reserve() {
  if (address() != 0) return true;
  const Allocation* backing = memory_.allocate(capacity_, MemoryKind::Internal, name_);
  if (backing != nullptr) begin_in(*backing);
  return backing != nullptr;
}

void Heap::begin_in(const Allocation& backing) {
  base_ = backing.address;
  id_ = backing.id;
  free_ = {};
  sizes_.clear();
  free_.give(base_, backing.end());
}

Address Heap::allocate(Bytes bytes, Bytes alignment) {
  constexpr Bytes granule = 16;
  if (bytes > device_span || !reserve()) return 0;
  bytes = round_up(std::max(bytes, granule), granule);
  const auto address = free_.take(bytes, std::max(alignment, granule));
  if (!address) return 0;
  sizes_[*address] = bytes;
  return *address;
}

Address Heap::address() const {
  const Allocation* backing = memory_.find(base_);  // A device reset frees it.
  return backing && backing->id == id_ ? base_ : 0;
}

bool Heap::free(Address address) {
  const auto found = sizes_.find(address);
  if (found == sizes_.end()) return false;
  free_.give(address, address + found->second);
  sizes_.erase(found);
  return true;
}

}  // namespace warpsight::exec
