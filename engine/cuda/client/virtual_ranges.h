#pragma once

#include "engine/cuda/client/memory.h"
#include "engine/cuda/client/streams.h"

namespace warpsight::cuda::client {

/// From cuMemCreate: an allocation whose own addresses the program never sees.
struct PhysicalMemory {
  /// CUmemAllocationProp
  struct Properties {
    int type, handle_types, location_type, location;
    std::array<std::uint64_t, 2> rest;
  };

  Address address = 0;
  Bytes bytes = 0;
  Properties properties{};
  unsigned handles = 1, mappings = 0;  ///< It is freed when it has neither.
};

/// Reserved addresses and the memory that is mapped there. None of it belongs to a context.
class VirtualRanges {
 public:
  static constexpr Bytes granule = 2_MiB;

  VirtualRanges(Connection& connection, Memory& memory, Streams& streams)
      : connection_(connection), memory_(memory), streams_(streams) {}

  static bool is_whole(Bytes bytes) { return bytes != 0 && bytes % granule == 0; }

  Address reserve(Bytes bytes, Bytes alignment, Address wanted);
  void free(Address address, Bytes bytes);
  /// The start and size of the reservation that holds `address`.
  std::pair<Address, Bytes> reservation(Address address) const;

  PhysicalMemory* add(const PhysicalMemory& physical) { return physical_.add(physical); }
  /// Fails for a handle that has been released.
  PhysicalMemory& at(const PhysicalMemory* handle) const;
  PhysicalMemory& mapped_at(Address address) const;
  void release(PhysicalMemory& physical);

  void map(Address address, PhysicalMemory& physical);
  /// Where these take access away, they first wait for all work.
  void unmap(Address address, Bytes bytes);
  void set_access(Address address, Bytes bytes, Allocation::Access access);

 private:
  /// The starts of the mappings in a range, which may cut none in two.
  std::vector<Address> mappings_in(Address address, Bytes bytes) const;
  void drop_if_unused(const PhysicalMemory& physical);

  Connection& connection_;
  Memory& memory_;
  Streams& streams_;
  std::map<Address, Bytes> reservations_;
  Handles<PhysicalMemory> physical_;
  std::map<Address, PhysicalMemory*> mappings_;
};

}  // namespace warpsight::cuda::client
