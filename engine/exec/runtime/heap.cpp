#include "engine/exec/runtime/heap.h"

#include <algorithm>

namespace warpsight::exec {
namespace {

constexpr Bytes heap_granule = 16;

/// A gap follows each block, as a header does on the card, so that an overrun does not land in a neighbour.
Bytes room_for_block(Bytes bytes) { return round_up(std::max(bytes, heap_granule), heap_granule) + heap_granule; }

/// The last of `blocks` that begins at or before `address`; empty if there is none.
Span block_from(const std::map<Address, Bytes>& blocks, Address address) {
  const auto after = blocks.upper_bound(address);
  return after == blocks.begin() ? Span{}
                                 : Span{std::prev(after)->first, std::prev(after)->first + std::prev(after)->second};
}

}  // namespace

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
  freed_.clear();
  held_back_.clear();
  free_.give(base_, backing.end());
}

Address Heap::allocate(Bytes bytes, Bytes alignment) {
  if (bytes > device_span || !reserve()) return 0;
  const Bytes room = room_for_block(bytes);
  auto address = free_.take(room, std::max(alignment, heap_granule));
  for (; !address && !held_back_.empty(); held_back_.pop_front()) {
    free_.give(held_back_.front().begin, held_back_.front().end);
    address = free_.take(room, std::max(alignment, heap_granule));
  }
  if (!address) return 0;
  if (const Span before = freed_at(*address); before.begin != 0) freed_.erase(before.begin);
  freed_.erase(freed_.lower_bound(*address), freed_.lower_bound(*address + room));
  sizes_[*address] = bytes;
  return *address;
}

bool Heap::holds(Address address, Bytes bytes) const { return address + bytes <= block_from(sizes_, address).end; }

Span Heap::nearest(Address address) const {
  const Span before = block_from(sizes_, address);
  const auto after = sizes_.upper_bound(address);
  if (after == sizes_.end() || (before.begin != 0 && address < before.end + (after->first - before.end) / 2 + 1))
    return before;
  return {after->first, after->first + after->second};
}

Span Heap::freed_at(Address address) const {
  const Span block = block_from(freed_, address);
  return address < block.end ? block : Span{};
}

void Heap::adopt(const HeapState& state) {
  base_ = 0;
  if (const Allocation* backing = memory_.find(state.base)) begin_in(*backing);
  for (const Span& block : state.blocks) {
    if (free_.take_at(block.begin, room_for_block(block.bytes())) ||
        free_.take_at(block.begin, round_up(block.bytes(), heap_granule)))
      sizes_[block.begin] = block.bytes();
  }
}

Address Heap::address() const {
  const Allocation* backing = memory_.find(base_);  // A device reset frees it.
  return backing && backing->id == id_ ? base_ : 0;
}

bool Heap::free(Address address) {
  const auto found = sizes_.find(address);
  if (found == sizes_.end()) return false;
  const Span room{address, address + room_for_block(found->second)};
  // A capture of the first release may hold blocks with no gap between them.
  const Address end = std::next(found) == sizes_.end() ? room.end : std::min(room.end, std::next(found)->first);
  delays_reuse_ ? held_back_.push_back({address, end}) : free_.give(address, end);
  freed_.insert(*found);
  sizes_.erase(found);
  return true;
}

}  // namespace warpsight::exec
