#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "engine/base/units.h"
#include "engine/exec/address_map.h"
#include "engine/exec/free_ranges.h"
#include "engine/exec/host_pages.h"
#include "engine/exec/virtual_memory.h"
#include "support/descriptor.h"

namespace warpsight::exec {

enum class MemoryKind : std::uint8_t {
  Device,
  Managed,
  Pinned,
  Shadow,    ///< Of registered host memory: see HostPages.
  Variable,  ///< A module's `.global` or `.const` variable.
  Internal,  ///< The device heap and the device runtime's parameter buffers.
};

struct Allocation {
  BufferId id{};  ///< Counts up from 0, and is never used again.
  Address address = 0;
  Bytes bytes = 0;
  MemoryKind kind = MemoryKind::Device;
  std::string name;
  mutable bool touched = false;  ///< The TouchWatcher has been told.

  Address end() const { return address + bytes; }
  /// Whether the host can read and write it without a call.
  bool is_open_to_host() const {
    return kind == MemoryKind::Managed || kind == MemoryKind::Pinned || kind == MemoryKind::Shadow;
  }
};

class TouchWatcher {
 public:
  /// A kernel is about to use the allocation, for the first time since Machine::forget_touches. The call may come from
  /// any SM's thread, but never two at once.
  virtual void touched(const Allocation& allocation) = 0;

 protected:
  ~TouchWatcher() = default;
};

/// Everything that kernels can address globally, in one sparse file that another process may map too. Addresses depend
/// only on the sequence of calls. Only `refresh` and the const functions may be called while SMs run.
class DeviceMemory {
 public:
  /// `capacity` bounds the sum of device allocations; managed and pinned memory may exceed it, as on the card.
  explicit DeviceMemory(Bytes capacity = 80_GiB);
  ~DeviceMemory();
  DeviceMemory(const DeviceMemory&) = delete;
  DeviceMemory& operator=(const DeviceMemory&) = delete;

  /// The byte at offset N of this file is the device address `device_base + N`. Its size is `device_span`.
  int file_descriptor() const { return file_.get(); }
  /// Under a limit on file sizes there is no file (-1), and this System V segment takes its place.
  int segment() const { return segment_; }

  /// Zero-filled, and aligned to 512 bytes at least. Null if it does not fit. The result is valid until it is freed.
  const Allocation* allocate(Bytes bytes, MemoryKind kind, std::string name, Bytes alignment = 512);
  /// Leaves the addresses below `end` to `allocate_at`. Call it before anything is allocated.
  void keep_clear(Address end);
  /// The caller sees to it that no other allocation is there.
  const Allocation* allocate_at(Address address, Bytes bytes, MemoryKind kind, std::string name);
  /// For a buffer that is no allocation.
  BufferId new_buffer_id() { return BufferId{next_id_++}; }
  /// False if no allocation starts at `address`.
  bool free(Address address);
  /// See MachineOptions::delays_reuse.
  void delay_reuse() { delays_reuse_ = true; }
  /// Fills a range with zeros, which cost the host nothing.
  void clear(Address begin, Address end);
  /// `address` is where an allocation starts.
  void rename(Address address, std::string name) { allocations_.at(address).name = std::move(name); }

  /// The allocation that holds `address`, or null.
  const Allocation* find(Address address) const;
  /// The one that holds `address` or is closest to it; null only if there is none.
  const Allocation* nearest(Address address) const;
  /// The one that held `address`, if it was freed and nothing has taken its place; else null.
  const Allocation* find_freed(Address address) const;
  /// Whether one allocation holds the whole range.
  bool holds(Address address, Bytes bytes) const;
  /// Whether the card would let an access here pass: it checks whole pages, not buffers.
  bool is_mapped(Address address) const;

  /// Where a device address is in this process. Unchecked.
  std::byte* host(Address address) const { return mapping_ + (address - device_base); }

  /// Call these before reading and after writing through `host`, wherever the range may be a shadow.
  void refresh(Address address, Bytes bytes) {
    if (host_pages_.may_shadow(address, address + bytes)) host_pages_.fetch(address, host(address), bytes);
  }
  void stored(Address address, Bytes bytes) {
    if (host_pages_.may_shadow(address, address + bytes)) host_pages_.pass_on(address, host(address), bytes);
  }

  /// The parts of a range that may hold anything but zeros, in order.
  std::vector<Span> written_parts(Span within) const;

  void watch_touches(TouchWatcher& watcher) { touch_watcher_ = &watcher; }
  /// Before a kernel uses this physical address. Any SM's thread may call it.
  void touch(Address address) {
    if (touch_watcher_ == nullptr) return;
    if (const Allocation* allocation = nearest(address)) note_touch(*allocation);
  }
  void forget_touches();

  VirtualMemory& virtual_memory() { return virtual_memory_; }
  HostPages& host_pages() { return host_pages_; }

  const std::map<Address, Allocation>& allocations() const { return allocations_; }
  /// Changes whenever an allocation is freed or a mapping changes, which outdates remembered bounds.
  std::uint64_t generation() const { return generation_ + virtual_memory_.generation(); }
  Bytes capacity() const { return capacity_; }
  Bytes used() const { return used_; }

 private:
  /// Of an allocation, as far as no other has taken its place.
  struct FreedPart {
    Address end = 0;
    Allocation whole;
  };

  void forget_freed(Span reused);
  void note_touch(const Allocation& allocation);

  Descriptor file_;
  int segment_ = -1;
  std::byte* mapping_ = nullptr;
  Bytes capacity_;
  Bytes used_ = 0;
  std::uint32_t next_id_ = 0;
  std::uint64_t generation_ = 0;
  std::map<Address, Allocation> allocations_;
  std::map<Address, FreedPart> freed_;  ///< By where each begins.
  bool delays_reuse_ = false;
  std::deque<Span> held_back_;
  FreeRanges free_ranges_;
  VirtualMemory virtual_memory_;
  HostPages host_pages_;
  Address kept_clear_ = 0;
  TouchWatcher* touch_watcher_ = nullptr;
  std::mutex touch_mutex_;
  std::vector<Address> touched_;
};

}  // namespace warpsight::exec
