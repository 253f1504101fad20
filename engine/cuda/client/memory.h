#pragma once

#include <algorithm>
#include <map>
#include <memory>

#include "engine/cuda/client/connection.h"
#include "engine/cuda/client/page_use.h"

namespace warpsight::cuda::client {

struct DriverContext;

/// All pools take from the device's memory and give back at once; they only keep count as a card's would.
struct Pool {
  static constexpr unsigned release_threshold = 4;
  static constexpr Bytes granule = 32_MiB;

  std::array<std::uint64_t, 5> settings{0, 1, 1, 1, 0};     ///< By cudaMemPoolAttr.
  std::shared_ptr<Bytes> used = std::make_shared<Bytes>();  ///< Its allocations may outlive it.
  Bytes kept = 0;  ///< The most that it has reserved since it was last trimmed.
  Bytes used_peak = 0, reserved_peak = 0;
  Bytes max_bytes = 0;  ///< 0 for no limit.

  Bytes reserved() const { return round_up(std::max(*used, std::min(kept, settings[release_threshold])), granule); }
};

struct Allocation {
  enum class Kind : std::uint8_t { Device, Managed, Pinned, Registered };
  /// The program may free only its own.
  enum class Owner : std::uint8_t { Program, Module, Graph, VirtualRanges };
  using Access = exec::Mapping::Access;

  Address address = 0;
  Bytes bytes = 0;
  Kind kind = Kind::Device;
  unsigned flags = 0;  ///< As the program gave them, for host memory.
  Owner owner = Owner::Program;
  const DriverContext* context = nullptr;  ///< It goes with that one, if it has one.
  Access access = Access::ReadWrite;
  std::uint64_t id = 0;  ///< Never used again.
  bool synchronizes_copies = false;
  const Pool* pool = nullptr;  ///< Only a handle, which it may outlive.
  std::shared_ptr<Bytes> pool_use;

  /// What the program has said about managed memory, for it to read back. It holds for the whole allocation.
  struct Advice {
    static constexpr int nowhere = -2;  ///< Otherwise a device's number, or -1 for the host.
    int read_mostly = 0, preferred = nowhere, accessed_by = nowhere, prefetched = nowhere;
  } advice;

  /// A `__managed__` variable lies among its module's others, and is timed as they are.
  bool migrates() const { return kind == Kind::Managed && owner != Owner::Module; }
  bool on_host() const { return kind == Kind::Pinned || kind == Kind::Registered; }
};

/// The memory that this process has allocated or registered.
class Memory {
 public:
  explicit Memory(Connection& connection);

  /// Gives the address, or 0 for no bytes.
  Address allocate(Allocation wanted);
  /// One that has its address already.
  void add(Allocation allocation);
  void add_variable(Address address, Bytes bytes, bool managed);
  void forget(Address address) { allocations_.erase(address); }
  /// `address` may be 0.
  void give_to_pool(Address address, Pool& pool);
  /// Forgets an allocation that the program may free, for the caller to have it freed in its turn.
  void remove(Address address, bool on_host);
  /// The same for all of a context's; it returns their addresses. No queued work may use them.
  std::vector<Address> remove_those_of(const DriverContext& context);

  void register_host(Address address, Bytes bytes, unsigned flags, const DriverContext& context);
  /// No queued work may use it.
  void unregister_host(Address address);

  /// The allocation that holds `address`, or null.
  Allocation* find(Address address);
  /// The same, also for a variable whose address the program has from a kernel and not from us.
  Allocation* discover(Address address);
  /// Whether one allocation, or a row of virtual mappings, allows `access` to the whole range.
  bool allows(Address address, Bytes bytes, Allocation::Access access);

  /// For a range in one managed allocation.
  Allocation::Advice& advice(Address address, Bytes bytes);
  /// Tells the simulator of the managed memory that this process has used since the last call.
  void report_host_use();

 private:
  Connection& connection_;
  std::map<Address, Allocation> allocations_;
  std::uint64_t last_id_ = 0;
  ManagedUse managed_use_;
  bool told_of_blindness_ = false;
};

}  // namespace warpsight::cuda::client
