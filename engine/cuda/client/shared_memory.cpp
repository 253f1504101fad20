#include "engine/cuda/client/shared_memory.h"

#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <mutex>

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
bool move_piece(Address to, Address from, Bytes bytes) {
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

struct Translations {
  std::mutex mutex;
  std::map<Address, exec::Mapping> by_end;
};

Translations& translations() {
  static auto* const instance = new Translations;  // Static destructors copy too.
  return *instance;
}

/// Also cuts `bytes` to what is in one piece. 0 if nothing is mapped there.
Address translate_piece(Address address, Bytes& bytes) {
  if (!exec::is_virtual(address)) return address;
  const std::lock_guard lock{translations().mutex};
  const auto found = translations().by_end.upper_bound(address);
  if (found == translations().by_end.end() || found->second.begin > address) return 0;
  bytes = std::min(bytes, found->first - address);
  return found->second.translate(address);
}

bool move_row(Address to, Address from, Bytes bytes) {
  for (Bytes done = 0, piece = 0; done < bytes; done += piece) {
    piece = bytes - done;
    const Address target = translate_piece(to + done, piece), source = translate_piece(from + done, piece);
    if (target == 0 || source == 0 || !move_piece(target, source, piece)) return false;
  }
  return true;
}

std::byte* map_device_file() {
  void* const all = mmap(nullptr, exec::device_span, read_write, MAP_SHARED | MAP_NORESERVE, device_file, 0);
  if (all == MAP_FAILED) return nullptr;
  madvise(all, exec::device_span, MADV_DONTDUMP);
  return static_cast<std::byte*>(all);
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

void* open_window(Address address, Bytes bytes) {
  if (!protocol::is_device_address(address)) return as_pointer(address);
  static std::byte* const all = device_file < 0 ? second_mapping : map_device_file();
  if (all == nullptr) return nullptr;
  if (exec::is_physical(address)) return all + (address - exec::device_base);

  // The pieces of a reserved range lie anywhere in the memory, and are mapped side by side.
  const Address first = address / page_bytes * page_bytes;
  const Bytes size = round_up(address + bytes, page_bytes) - first;
  auto* const window = static_cast<std::byte*>(mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (window == MAP_FAILED) return nullptr;
  for (Bytes done = 0, piece = 0; done < size; done += piece) {
    piece = size - done;
    const Address physical = translate_piece(first + done, piece);
    if (physical == 0 || mremap(all + (physical - exec::device_base), 0, piece, MREMAP_MAYMOVE | MREMAP_FIXED,
                                window + done) == MAP_FAILED) {
      munmap(window, size);
      return nullptr;
    }
  }
  return window + (address - first);
}

void close_window(Address address, Bytes bytes, void* window) {
  const Bytes lead = address % page_bytes;
  if (exec::is_virtual(address)) munmap(static_cast<std::byte*>(window) - lead, lead + bytes);
}

void add_translation(const exec::Mapping& mapping) {
  const std::lock_guard lock{translations().mutex};
  translations().by_end[mapping.end] = mapping;
}

void remove_translation(Address begin) {
  const std::lock_guard lock{translations().mutex};
  translations().by_end.erase(translations().by_end.upper_bound(begin));
}

}  // namespace warpsight::cuda::client
