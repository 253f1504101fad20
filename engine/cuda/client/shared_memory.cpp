#include "engine/cuda/client/shared_memory.h"

#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include <cerrno>

namespace warpsight::cuda::client {
namespace {

constexpr int read_write = PROT_READ | PROT_WRITE;

// Copies reach device memory through the file, or else through a second mapping, which the program knows nothing of.
int device_file = -1;
std::byte* second_mapping = nullptr;

void* in_second_mapping(Address address) {
  return protocol::is_device_address(address) ? second_mapping + (address - exec::device_base) : as_pointer(address);
}

/// Going through the file costs no page faults here, and reads of untouched memory allocate nothing.
bool move_row(Address to, Address from, Bytes bytes) {
  const bool writes = protocol::is_device_address(to);
  if (device_file < 0 || (!writes && !protocol::is_device_address(from))) {
    std::memmove(in_second_mapping(to), in_second_mapping(from), bytes);
    return true;
  }
  for (Bytes done = 0; done < bytes;) {
    const auto offset = static_cast<off_t>((writes ? to : from) - exec::device_base + done);
    const ssize_t count = writes ? pwrite(device_file, as_pointer(from + done), bytes - done, offset)
                                 : pread(device_file, as_pointer(to + done), bytes - done, offset);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    done += static_cast<Bytes>(count);
  }
  return true;
}

}  // namespace

bool reserve_device_range(MemorySource source) {
  void* const base = as_pointer(exec::device_base);
  device_file = source.file;
  if (source.file >= 0) {
    constexpr int flags = MAP_SHARED | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
    if (mmap(base, exec::device_span, PROT_NONE, flags, source.file, 0) != base) return false;
  } else {
    second_mapping = static_cast<std::byte*>(shmat(source.segment, nullptr, 0));
    if (second_mapping == MAP_FAILED || shmat(source.segment, base, 0) != base) return false;
    mprotect(base, exec::device_span, PROT_NONE);
    madvise(second_mapping, exec::device_span, MADV_DONTDUMP);
  }
  madvise(base, exec::device_span, MADV_DONTDUMP);
  return true;
}

bool open_to_host(Address address, Bytes bytes) {
  const Address first = address / page_bytes * page_bytes;
  return mprotect(as_pointer(first), round_up(address + bytes, page_bytes) - first, read_write) == 0;
}

bool move_data(const protocol::Copy& copy) {
  for (Bytes z = 0; z < copy.extent.depth; ++z) {
    for (Bytes y = 0; y < copy.extent.height; ++y) {
      if (!move_row(copy.to.row(y, z), copy.from.row(y, z), copy.extent.width)) return false;
    }
  }
  return true;
}

bool share_pages(Address host, Address alias, Bytes bytes) {
  if (!open_to_host(alias, bytes)) return false;
  std::memcpy(as_pointer(alias), as_pointer(host), bytes);
  // With an old size of 0, this maps the same pages a second time.
  return mremap(as_pointer(alias), 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, as_pointer(host)) != MAP_FAILED;
}

void unshare_pages(Address host, Bytes bytes) {
  void* copy = mmap(nullptr, bytes, read_write, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (copy == MAP_FAILED) return;
  std::memcpy(copy, as_pointer(host), bytes);
  mremap(copy, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, as_pointer(host));
}

}  // namespace warpsight::cuda::client
