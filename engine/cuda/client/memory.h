#pragma once

#include <algorithm>
#include <map>
#include <memory>

#include "engine/cuda/client/connection.h"

namespace warpsight::cuda::client {

/// All pools take from the device's memory and give back at once; they only keep count as a card's would.
struct Pool {
  static constexpr unsigned release_threshold = 4;
  static constexpr Bytes granule = 32_MiB;

  std::array<std::uint64_t, 5> settings{0, 1, 1, 1, 0};     ///< By cudaMemPoolAttr.
  std::shared_ptr<Bytes> used = std::make_shared<Bytes>();  ///< Its allocations may outlive it.
  Bytes kept = 0;  ///< The most that it has reserved since it was last trimmed.
  Bytes used_peak = 0, reserved_peak = 0;

  Bytes reserved() const { return round_up(std::max(*used, std::min(kept, settings[release_threshold])), granule); }
};

struct Allocation {
  enum class Kind : std::uint8_t { Device, Managed, Pinned, Registered };
  enum class Owner : std::uint8_t {
    Program,
    Module,  ///< A variable, which the program may not free.
    Graph,   ///< It keeps its address from one launch to the next, so freeing it changes nothing.
  };

  Address address = 0;
  Bytes bytes = 0;
  Kind kind = Kind::Device;
  unsigned flags = 0;  ///< As the program gave them, for host memory.
  Owner owner = Owner::Program;
  std::shared_ptr<Bytes> pool_use;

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
  /// These say whose a device allocation is. `address` may be 0.
  void give_to_graph(Address address);
  void give_to_pool(Address address, Pool& pool);
  void add_variable(Address address, Bytes bytes, bool managed);
  void remove_variable(Address address) { allocations_.erase(address); }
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
  /// The reverse: any address but an alias stays as it is.
  Address host_address(Address address) const;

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
};

}  // namespace warpsight::cuda::client
