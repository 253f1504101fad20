#include "engine/exec/device_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace warpsight::exec {
namespace {

constexpr Bytes granule = 512;
constexpr Bytes device_page = 2_MiB;
/// The driver starts larger allocations on a page of their own.
constexpr Bytes large_allocation = 1_MiB;

/// One more granule follows each buffer, so that an overrun is seen and does not land in a neighbour.
Bytes footprint(Bytes bytes) { return round_up(bytes, granule) + granule; }

bool counts_against_capacity(MemoryKind kind) {
  return kind != MemoryKind::Managed && kind != MemoryKind::Pinned && kind != MemoryKind::Shadow;
}

}  // namespace

DeviceMemory::DeviceMemory(Bytes capacity) : capacity_(capacity) {
  void* mapping = MAP_FAILED;
  rlimit file_size{};
  if (getrlimit(RLIMIT_FSIZE, &file_size) == 0 && file_size.rlim_cur < device_span) {
    segment_ = shmget(IPC_PRIVATE, device_span, SHM_NORESERVE | 0600);
    if (segment_ >= 0) mapping = shmat(segment_, nullptr, 0);
    if (segment_ >= 0) shmctl(segment_, IPC_RMID, nullptr);  // It lasts, and can be attached, until the last user ends.
  } else {
    file_ = Descriptor{memfd_create("warpsight-device-memory", MFD_CLOEXEC)};
    if (file_ && ftruncate(file_.get(), device_span) == 0) {
      mapping = mmap(nullptr, device_span, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, file_.get(), 0);
    }
  }
  // A trace needs no memory, so a failure waits for the first allocation.
  mapping_ = mapping == MAP_FAILED ? nullptr : static_cast<std::byte*>(mapping);
  // The first and last pages stay empty, so that whatever is_mapped accepts lies inside the file.
  free_ranges_.give(device_base + device_page, device_base + device_span - device_page);
}

DeviceMemory::~DeviceMemory() {
  if (mapping_ != nullptr) munmap(mapping_, device_span);
}

const Allocation* DeviceMemory::allocate(Bytes bytes, MemoryKind kind, std::string name, Bytes alignment) {
  if (bytes >= device_span || (counts_against_capacity(kind) && bytes > capacity_ - used_)) return nullptr;
  alignment = std::max(alignment, bytes > large_allocation ? device_page : granule);
  auto address = free_ranges_.take(footprint(bytes), alignment);
  for (; !address && !held_back_.empty(); held_back_.pop_front()) {
    free_ranges_.give(held_back_.front().begin, held_back_.front().end);
    address = free_ranges_.take(footprint(bytes), alignment);
  }
  return address ? allocate_at(*address, bytes, kind, std::move(name)) : nullptr;
}

void DeviceMemory::keep_clear(Address end) {
  kept_clear_ = round_up(end + granule, device_page);
  free_ranges_ = {};
  if (const Address last = device_base + device_span - device_page; kept_clear_ < last)
    free_ranges_.give(kept_clear_, last);
}

const Allocation* DeviceMemory::allocate_at(Address address, Bytes bytes, MemoryKind kind, std::string name) {
  if (mapping_ == nullptr) throw std::runtime_error("cannot reserve the simulated GPU's address space (see ulimit -v)");
  const Address first = device_base + device_page, last = device_base + device_span - device_page;
  const Bytes counted = counts_against_capacity(kind) ? bytes : 0;
  if (address < first || address > last || bytes > last - address || counted > capacity_ - used_) return nullptr;
  used_ += counted;
  forget_freed({address, address + footprint(bytes)});
  return &(allocations_[address] = Allocation{BufferId{next_id_++}, address, bytes, kind, std::move(name)});
}

bool DeviceMemory::free(Address address) {
  const auto found = allocations_.find(address);
  if (found == allocations_.end()) return false;
  const Address end = address + footprint(found->second.bytes);
  if (counts_against_capacity(found->second.kind)) used_ -= found->second.bytes;
  // A page goes back to the host with the last of the buffers that share it.
  freed_[address] = {address + found->second.bytes, std::move(found->second)};
  const auto next = allocations_.erase(found);
  Address unused_begin = address / host_page_bytes * host_page_bytes, unused_end = round_up(end, host_page_bytes);
  if (next != allocations_.end()) unused_end = std::min(unused_end, next->first);
  if (next != allocations_.begin()) {
    const Allocation& before = std::prev(next)->second;
    unused_begin = std::max(unused_begin, before.address + footprint(before.bytes));
  }
  clear(unused_begin, unused_end);
  if (address >= kept_clear_) delays_reuse_ ? held_back_.push_back({address, end}) : free_ranges_.give(address, end);
  ++generation_;
  return true;
}

const Allocation* DeviceMemory::find(Address address) const {
  const auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin()) return nullptr;
  const Allocation& before = std::prev(after)->second;
  return address < before.end() ? &before : nullptr;
}

const Allocation* DeviceMemory::find_freed(Address address) const {
  const auto after = freed_.upper_bound(address);
  return after != freed_.begin() && address < std::prev(after)->second.end ? &std::prev(after)->second.whole : nullptr;
}

void DeviceMemory::forget_freed(Span reused) {
  for (const Address cut : {reused.begin, reused.end}) {
    const auto after = freed_.lower_bound(cut);
    if (after == freed_.begin() || std::prev(after)->second.end <= cut) continue;
    FreedPart& part = std::prev(after)->second;
    freed_[cut] = part;
    part.end = cut;
  }
  freed_.erase(freed_.lower_bound(reused.begin), freed_.lower_bound(reused.end));
}

const Allocation* DeviceMemory::nearest(Address address) const {
  const auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin()) return after == allocations_.end() ? nullptr : &after->second;
  const Allocation& before = std::prev(after)->second;
  if (after == allocations_.end() || address < before.end()) return &before;
  return address - before.end() <= after->first - address ? &before : &after->second;
}

bool DeviceMemory::holds(Address address, Bytes bytes) const {
  const Allocation* allocation = find(address);
  return allocation && bytes <= allocation->end() - address;
}

bool DeviceMemory::is_mapped(Address address) const {
  // Our pages do not fall exactly where the driver's do, so a little is allowed on each side of them.
  constexpr Bytes margin = 64_KiB;
  const auto covers = [&](const Allocation& allocation) {
    return address >= std::min(allocation.address / device_page * device_page, allocation.address - margin) &&
           address < std::max(round_up(allocation.end(), device_page), allocation.end() + margin);
  };
  const auto after = allocations_.upper_bound(address);
  return (after != allocations_.end() && covers(after->second)) ||
         (after != allocations_.begin() && covers(std::prev(after)->second));
}

void DeviceMemory::clear(Address begin, Address end) {
  // Unlike memset, this leaves alone a part of a page that was never touched.
  if (file_ && fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                         static_cast<off_t>(begin - device_base), static_cast<off_t>(end - begin)) == 0)
    return;
  const Address first_page = std::min(round_up(begin, host_page_bytes), end);
  const Address last_page = std::max(end / host_page_bytes * host_page_bytes, first_page);
  std::memset(host(begin), 0, first_page - begin);
  std::memset(host(last_page), 0, end - last_page);
  if (first_page == last_page) return;
  if (madvise(host(first_page), last_page - first_page, MADV_REMOVE) != 0) {
    std::memset(host(first_page), 0, last_page - first_page);
  }
}

}  // namespace warpsight::exec
