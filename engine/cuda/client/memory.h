#pragma once

#include <map>

#include "engine/cuda/client/connection.h"

namespace warpsight::cuda::client {

struct Allocation {
  enum class Kind : std::uint8_t { Device, Managed, Pinned, Registered };
  enum class Owner : std::uint8_t {
    Program,
    Module,  ///< A variable, which the program may not free.
    Pool,
    Graph,  ///< It keeps its address from one launch to the next, so freeing it changes nothing.
  };

  Address address = 0;
  Bytes bytes = 0;
  Kind kind = Kind::Device;
  unsigned flags = 0;  ///< As the program gave them, for host memory.
  Owner owner = Owner::Program;

  /// What the program has said about managed memory, for it to read back. It holds for the whole allocation.
  struct Advice {
    static constexpr int nowhere = -2;  ///< Otherwise a device's number, or -1 for the host.
    int read_mostly = 0, preferred = nowhere, accessed_by = nowhere, prefetched = nowhere;
  } advice;

  bool on_host() const { return kind == Kind::Pinned || kind == Kind::Registered; }
};

/// The memory that this process has allocated or registered.
class Memory {
 public:
  explicit Memory(Connection& connection);

  /// Gives 0 for no bytes.
  Address allocate(Bytes bytes, Allocation::Kind kind, unsigned flags = 0);
  /// Addresses that take none of the device's memory. They are freed like any that do.
  Address reserve(Bytes bytes);
  /// Says that a device allocation belongs to a pool or a graph.
  void set_owner(Address address, Allocation::Owner owner);
  void add_variable(Address address, Bytes bytes, bool managed);
  /// Forgets an allocation, and returns true for the caller to have it freed in its turn; unless a graph owns it.
  bool remove(Address address, bool on_host);
  /// The same for all but the variables.
  std::vector<Address> remove_all();

  void register_host(Address address, Bytes bytes, unsigned flags);
  /// Gives the alias that is no longer needed, or 0.
  Address unregister_host(Address address);

  /// The allocation that holds `address`, or null.
  const Allocation* find(Address address) const;

  /// For a range in one managed allocation.
  Allocation::Advice& advice(Address address, Bytes bytes);

  /// The same, also for a variable whose address the program has from a kernel and not from us.
  const Allocation* discover(Address address);

  /// Where kernels find `address`. Registered memory gets an alias in the shared range when this is first asked.
  Address device_address(Address address);

  Bytes pool_bytes() const { return pool_bytes_; }
  Bytes pool_peak_bytes = 0;
  /// Of the allocations that graphs own.
  Bytes graph_bytes() const;

 private:
  struct Alias {
    Bytes bytes = 0;
    Address device = 0;
  };
  using Aliases = std::map<Address, Alias>;

  Aliases::iterator find_alias(Address host);
  Aliases::iterator make_alias(const Allocation& registered);

  Connection& connection_;
  std::map<Address, Allocation> allocations_;
  Aliases aliases_;  ///< By their first page on the host.
  Bytes pool_bytes_ = 0;
};

}  // namespace warpsight::cuda::client
