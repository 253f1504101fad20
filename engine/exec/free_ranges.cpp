#include "engine/exec/free_ranges.h"

#include <algorithm>
#include <bit>

namespace warpsight::exec {

std::optional<Address> FreeRanges::take(Bytes bytes, Bytes alignment) {
  const Bytes least = std::bit_floor(bytes);
  Address& start = search_starts_[{least, alignment}];
  bool all_too_small = true;
  for (auto range = ranges_.lower_bound(start); range != ranges_.end(); ++range) {
    const Address address = round_up(range->first, alignment);
    if (all_too_small) start = range->first;
    all_too_small &= address + least > range->second;
    if (address + bytes <= range->second && take_at(address, bytes)) return address;
  }
  return std::nullopt;
}

bool FreeRanges::take_at(Address address, Bytes bytes) {
  const auto after = ranges_.upper_bound(address);
  if (after == ranges_.begin()) return false;
  const auto [begin, end] = *std::prev(after);
  if (address >= end || bytes > end - address) return false;
  ranges_.erase(begin);
  if (begin < address) ranges_[begin] = address;
  if (address + bytes < end) ranges_[address + bytes] = end;
  return true;
}

void FreeRanges::give(Address begin, Address end) {
  if (const auto next = ranges_.find(end); next != ranges_.end()) {
    end = next->second;
    ranges_.erase(next);
  }
  const auto after = ranges_.upper_bound(begin);
  if (after != ranges_.begin() && std::prev(after)->second == begin) begin = std::prev(after)->first;
  ranges_[begin] = end;
  for (auto& [need, start] : search_starts_) {
    if (round_up(begin, need.second) + need.first <= end) start = std::min(start, begin);
  }
}

}  // namespace warpsight::exec
