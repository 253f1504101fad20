#include "engine/cuda/client/shared_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

namespace warpsight::cuda::client {
namespace {

constexpr int read_write = PROT_READ | PROT_WRITE;

/// Going through the file costs no page faults here, and reads of untouched memory allocate nothing.
bool move_row(int file, Address to, Address from, Bytes bytes) {
  const bool writes = protocol::is_device_address(to);
  if (!writes && !protocol::is_device_address(from)) {
    std::memmove(as_pointer(to), as_pointer(from), bytes);
    return true;
  }
  for (Bytes done = 0; done < bytes;) {
    const auto offset = static_cast<off_t>((writes ? to : from) - exec::device_base + done);
    const ssize_t count = writes ? pwrite(file, as_pointer(from + done), bytes - done, offset)
                                 : pread(file, as_pointer(to + done), bytes - done, offset);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    done += static_cast<Bytes>(count);
  }
  return true;
}

}  // namespace

bool reserve_device_range(int file) {
  void* const base = as_pointer(exec::device_base);
  return mmap(base, exec::device_span, PROT_NONE, MAP_SHARED | MAP_NORESERVE | MAP_FIXED_NOREPLACE, file, 0) == base &&
         madvise(base, exec::device_span, MADV_DONTDUMP) == 0;
}

bool open_to_host(Address address, Bytes bytes) {
  const Address first = address / page_bytes * page_bytes;
  return mprotect(as_pointer(first), round_up(address + bytes, page_bytes) - first, read_write) == 0;
}

bool move_data(int file, const protocol::Copy& copy) {
  for (Bytes z = 0; z < copy.extent.depth; ++z) {
    for (Bytes y = 0; y < copy.extent.height; ++y) {
      if (!move_row(file, copy.to.row(y, z), copy.from.row(y, z), copy.extent.width)) return false;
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
