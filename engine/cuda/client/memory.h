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

  bool on_host() const { return kind == Kind::Pinned || kind == Kind::Registered; }
};

/// The memory that this process has allocated or registered.
class Memory {
 public:
  explicit Memory(Connection& connection);

  /// Gives 0 for no bytes.
  Address allocate(Bytes bytes, Allocation::Kind kind, unsigned flags = 0);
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

  /// The same, also for a variable whose address the program has from a kernel and not from us.
  const Allocation* discover(Address address);

  /// Where kernels find `address`. Registered memory gets an alias in the shared range when this is first asked.
  Address device_address(Address address);

  Bytes pool_bytes() const { return pool_bytes_; }
  Bytes pool_peak_bytes = 0;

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
