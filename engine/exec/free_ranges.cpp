#include "engine/exec/free_ranges.h"

namespace warpsight::exec {

std::optional<Address> FreeRanges::take(Bytes bytes, Bytes alignment) {
  for (const auto& range : ranges_) {
    const auto [begin, end] = range;
    const Address address = round_up(begin, alignment);
    if (address + bytes > end) continue;
    ranges_.erase(begin);
    if (begin < address) ranges_[begin] = address;
    if (address + bytes < end) ranges_[address + bytes] = end;
    return address;
  }
  return std::nullopt;
}

void FreeRanges::give(Address begin, Address end) {
  if (const auto next = ranges_.find(end); next != ranges_.end()) {
    end = next->second;
    ranges_.erase(next);
  }
  const auto after = ranges_.upper_bound(begin);
  if (after != ranges_.begin() && std::prev(after)->second == begin) begin = std::prev(after)->first;
  ranges_[begin] = end;
}

}  // namespace warpsight::exec
