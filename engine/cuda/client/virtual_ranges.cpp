#include "engine/cuda/client/virtual_ranges.h"

#include <bit>

#include "engine/cuda/client/shared_memory.h"

namespace warpsight::cuda::client {

Address VirtualRanges::reserve(Bytes bytes, Bytes alignment, Address wanted) {
  require(is_whole(bytes) && (alignment == 0 || std::has_single_bit(alignment)) && wanted % page_bytes == 0);
  const Address address = connection_.ask(protocol::Reserve{bytes, std::max(alignment, granule), wanted}).reply.first;
  reservations_[address] = bytes;
  return address;
}

void VirtualRanges::free(Address address, Bytes bytes) {
  require(reservation(address) == std::pair{address, bytes} && mappings_in(address, bytes).empty());
  reservations_.erase(address);
  connection_.post(protocol::Unmap{address, address + bytes, true});
}

std::pair<Address, Bytes> VirtualRanges::reservation(Address address) const {
  const auto after = reservations_.upper_bound(address);
  require(after != reservations_.begin() && address - std::prev(after)->first < std::prev(after)->second);
  return *std::prev(after);
}

PhysicalMemory& VirtualRanges::at(const PhysicalMemory* handle) const {
  PhysicalMemory& physical = need(physical_.find(handle));
  require(physical.handles > 0);
  return physical;
}

PhysicalMemory& VirtualRanges::mapped_at(Address address) const {
  require(exec::is_virtual(address));
  return *mappings_.at(need(memory_.find(address)).address);
}

void VirtualRanges::release(PhysicalMemory& physical) {
  --physical.handles;
  drop_if_unused(physical);
}

void VirtualRanges::drop_if_unused(const PhysicalMemory& physical) {
  if (physical.handles > 0 || physical.mappings > 0) return;
  memory_.forget(physical.address);
  streams_.release(physical.address);
  physical_.remove(&physical);
}

std::vector<Address> VirtualRanges::mappings_in(Address address, Bytes bytes) const {
  require(exec::is_virtual(address) && address % granule == 0 && is_whole(bytes) && bytes <= exec::virtual_span);
  for (const Address edge : {address, address + bytes}) {
    const Allocation* mapping = memory_.find(edge);
    require(mapping == nullptr || mapping->address == edge);
  }
  std::vector<Address> starts;
  for (auto next = mappings_.lower_bound(address); next != mappings_.end() && next->first < address + bytes; ++next)
    starts.push_back(next->first);
  return starts;
}

void VirtualRanges::map(Address address, PhysicalMemory& physical) {
  require(mappings_in(address, physical.bytes).empty());
  // A growing allocator may map across reservations that it has placed side by side.
  for (Address next = address; next < address + physical.bytes;) {
    const auto [start, bytes] = reservation(next);
    next = start + bytes;
  }
  const exec::Mapping mapping{address, address + physical.bytes, physical.address};
  mappings_[address] = &physical;
  ++physical.mappings;
  memory_.add({.address = address,
               .bytes = physical.bytes,
               .owner = Allocation::Owner::VirtualRanges,
               .access = mapping.access});
  add_translation(mapping);
  connection_.post(protocol::Map{mapping});
}

void VirtualRanges::unmap(Address address, Bytes bytes) {
  streams_.synchronize_all();
  reservation(address);
  const std::vector<Address> starts = mappings_in(address, bytes);
  connection_.post(protocol::Unmap{address, address + bytes});
  for (const Address start : starts) {
    PhysicalMemory& physical = *mappings_.extract(start).mapped();
    --physical.mappings;
    memory_.forget(start);
    remove_translation(start);
    drop_if_unused(physical);
  }
}

void VirtualRanges::set_access(Address address, Bytes bytes, Allocation::Access access) {
  if (access != Allocation::Access::ReadWrite) streams_.synchronize_all();
  require(memory_.allows(address, bytes, Allocation::Access::None));
  for (const Address start : mappings_in(address, bytes)) {
    const PhysicalMemory& physical = *mappings_.at(start);
    memory_.find(start)->access = access;
    connection_.post(protocol::Map{{start, start + physical.bytes, physical.address, access}});
  }
}

}  // namespace warpsight::cuda::client
