// What checkpoints and captures need of device memory and its heaps.

#include <unistd.h>

#include <atomic>

#include "engine/exec/address_space.h"
#include "engine/exec/runtime/heap.h"

namespace warpsight::exec {

void DeviceMemory::note_touch(const Allocation& allocation) {
  const std::atomic_ref touched{allocation.touched};
  if (touched.load(std::memory_order_acquire)) return;
  const std::lock_guard lock{touch_mutex_};
  if (touched.load(std::memory_order_relaxed)) return;
  touch_watcher_->touched(allocation);
  touched_.push_back(allocation.address);
  touched.store(true, std::memory_order_release);
}

void DeviceMemory::forget_touches() {
  for (const Address address : std::exchange(touched_, {})) {
    if (const Allocation* allocation = find(address)) allocation->touched = false;
  }
}

std::vector<Span> DeviceMemory::written_parts(Span within) const {
  std::vector<Span> parts;
  if (!file_) {
    for (const auto& [address, allocation] : allocations_) {
      const Span part{std::max(address, within.begin), std::min(allocation.end(), within.end)};
      if (part.begin < part.end) parts.push_back(part);
    }
    return parts;
  }
  const auto next = [&](Address from, int kind) {
    const off_t found = lseek(file_.get(), static_cast<off_t>(from - device_base), kind);
    return found < 0 ? within.end : std::min(device_base + static_cast<Address>(found), within.end);
  };
  for (Address begin = next(within.begin, SEEK_DATA); begin < within.end; begin = next(parts.back().end, SEEK_DATA))
    parts.push_back({begin, next(begin, SEEK_HOLE)});
  return parts;
}

std::vector<Span> AddressSpace::spans_of(const Rows& rows) const {
  const bool is_dense = (rows.height == 1 || rows.pitch == rows.width) &&
                        (rows.depth == 1 || rows.slice_pitch == rows.width * rows.height);
  const Rows walked = is_dense ? Rows{.address = rows.address, .width = rows.width * rows.height * rows.depth} : rows;
  std::vector<Span> spans;
  for (Bytes row = 0; row < walked.height * walked.depth; ++row) {
    const Address first =
        walked.address + row % walked.height * walked.pitch + row / walked.height * walked.slice_pitch;
    for (Bytes done = 0; done < walked.width;) {
      const Piece piece = first_piece(first + done, walked.width - done);
      if (piece.bytes == 0) return spans;
      spans.push_back({piece.physical, piece.physical + piece.bytes});
      done += piece.bytes;
    }
  }
  return spans;
}

HeapState Heap::state() const {
  if (address() == 0) return {};
  HeapState state{base_};
  for (const auto& [address, bytes] : sizes_) state.blocks.push_back({address, address + bytes});
  return state;
}

}  // namespace warpsight::exec
