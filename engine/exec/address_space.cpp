#include "engine/exec/address_space.h"

#include <algorithm>
#include <cstring>

namespace warpsight::exec {

AddressSpace::Piece AddressSpace::first_piece(Address address, Bytes bytes) const {
  if (is_physical(address)) return {address, bytes};
  const Mapping* mapping = memory_.virtual_memory().find(address);
  const Registration* registered = memory_.host_pages().find(process_, address);
  if (registered != nullptr && registered->refusal == 0) mapping = &registered->mapping;
  if (mapping == nullptr || address < mapping->begin || address >= mapping->end) return {};
  return {mapping->translate(address), std::min(bytes, mapping->end - address)};
}

/// `visit` takes a piece and its offset, and says whether to go on.
template <class Visit>
bool AddressSpace::for_each_piece(Address address, Bytes bytes, const Visit& visit) const {
  for (Bytes done = 0; done < bytes;) {
    const Piece piece = first_piece(address + done, bytes - done);
    if (piece.bytes == 0 || !visit(piece, done)) return false;
    done += piece.bytes;
  }
  return true;
}

bool AddressSpace::holds(Address address, Bytes bytes) const {
  return for_each_piece(address, bytes, [&](Piece piece, Bytes) { return memory_.holds(piece.physical, piece.bytes); });
}

bool AddressSpace::write(Address to, std::span<const std::byte> data) const {
  return for_each_piece(to, data.size(), [&](Piece piece, Bytes offset) {
    std::memmove(memory_.host(piece.physical), &data[offset], piece.bytes);
    memory_.stored(piece.physical, piece.bytes);
    memory_.host_pages().flush();
    return true;
  });
}

bool AddressSpace::move(Address to, Address from, Bytes bytes) const {
  return for_each_piece(from, bytes, [&](Piece piece, Bytes offset) {
    memory_.refresh(piece.physical, piece.bytes);
    return write(to + offset, {memory_.host(piece.physical), piece.bytes});
  });
}

bool AddressSpace::fill(Address to, Bytes bytes, std::uint32_t value, unsigned value_bytes) const {
  return for_each_piece(to, bytes, [&](Piece piece, Bytes) {
    std::byte* data = memory_.host(piece.physical);
    // Pages that are given back cost more to use again, so only a large buffer is kept sparse.
    if (value == 0 && bytes >= 256_MiB) {
      memory_.clear(piece.physical, piece.physical + piece.bytes);
    } else if (value_bytes == 1) {
      std::memset(data, static_cast<int>(value), piece.bytes);
    } else {
      for (Bytes at = 0; at < piece.bytes; at += value_bytes) std::memcpy(data + at, &value, value_bytes);
    }
    memory_.stored(piece.physical, piece.bytes);
    memory_.host_pages().flush();
    return true;
  });
}

}  // namespace warpsight::exec
