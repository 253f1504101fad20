#include "engine/exec/virtual_memory.h"

namespace warpsight::exec {

Address VirtualMemory::reserve(Bytes bytes, Bytes alignment, Address wanted) {
  if (bytes > virtual_span || alignment > virtual_span) return 0;
  if (wanted % alignment == 0 && unreserved_.take_at(wanted, bytes)) return wanted;
  return unreserved_.take(bytes, alignment).value_or(0);
}

void VirtualMemory::free(Address begin, Address end) {
  unmap(begin, end);
  unreserved_.give(begin, end);
}

void VirtualMemory::map(const Mapping& mapping) {
  mappings_[mapping.begin] = mapping;
  ++generation_;
}

void VirtualMemory::unmap(Address begin, Address end) {
  mappings_.erase(mappings_.lower_bound(begin), mappings_.lower_bound(end));
  ++generation_;
}

const Mapping* VirtualMemory::find(Address address) const {
  const auto after = mappings_.upper_bound(address);
  if (after == mappings_.begin()) return nullptr;
  const Mapping& before = std::prev(after)->second;
  return address < before.end ? &before : nullptr;
}

}  // namespace warpsight::exec
