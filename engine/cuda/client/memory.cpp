#include "engine/cuda/client/memory.h"

#include <dlfcn.h>
#include <sys/resource.h>

#include <algorithm>
#include <utility>

#include "engine/cuda/client/error.h"
#include "engine/cuda/client/process_maps.h"
#include "engine/cuda/client/shared_memory.h"

namespace warpsight::cuda::client {
namespace {

using Kind = Allocation::Kind;
using Owner = Allocation::Owner;

std::string why_no_device_range() {
  const std::string failure = "the program cannot map the simulated GPU's memory, ";
  if (mapped_ranges(exec::device_base, exec::device_base + exec::device_span).empty()) {
    rlimit limit{};
    const bool is_limited = getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
    return failure + "which takes 512 GiB of addresses" +
           (is_limited ? "; lift the limit with `ulimit -v unlimited`"
                       : "; the system, or a tool such as Valgrind, allows fewer");
  }
  for (const auto& [symbol, flag] : {std::pair{"__tsan_init", "thread"}, {"__msan_init", "memory"}}) {
    if (dlsym(RTLD_DEFAULT, symbol) != nullptr)
      return failure + "since a sanitizer keeps those addresses for itself. Build it without -fsanitize=" + flag;
  }
  return failure + "since it already uses some of the 512 GiB of addresses from 0x200000000000 on";
}

bool can_be_pinned(Address begin, Address end, bool read_only) {
  for (const MappedRange& range : mapped_ranges(begin, end)) {
    if (range.begin > begin || !range.readable || (!range.writable && !read_only)) return false;
    begin = range.end;
  }
  return begin >= end;
}

}  // namespace

Memory::Memory(Connection& connection) : connection_(connection) {
  if (reserve_device_range({connection.memory_file(), connection.device().memory_segment})) return;
  connection.report(why_no_device_range(), true);
  fail(Status::OutOfMemory);
}

Address Memory::allocate(Allocation wanted) {
  if (wanted.bytes == 0) return 0;
  const protocol::Allocate request{wanted.bytes, static_cast<protocol::Memory>(wanted.kind)};
  wanted.address = connection_.ask(request).reply.first;
  add(wanted);
  return wanted.address;
}

void Memory::add(Allocation allocation) {
  if (allocation.kind == Kind::Managed || allocation.kind == Kind::Pinned)
    require(open_to_host(allocation.address, allocation.bytes), Status::OutOfMemory);
  if (allocation.kind != Kind::Device) connection_.expose();
  if (allocation.migrates() && !managed_use_.watch(allocation.address, allocation.bytes)) {
    connection_.post(protocol::HostUsed{allocation.address, allocation.bytes});
    if (!std::exchange(told_of_blindness_, true)) {
      connection_.report("/proc/self/pagemap cannot be read, so the host is taken to use managed memory once, at first",
                         false);
    }
  }
  allocation.id = ++last_id_;
  const Address address = allocation.address;
  allocations_[address] = std::move(allocation);
}

void Memory::add_variable(Address address, Bytes bytes, bool managed) {
  if (managed || !allocations_.contains(address))
    add({address, bytes, managed ? Kind::Managed : Kind::Device, 0, Owner::Module});
}

void Memory::give_to_pool(Address address, Pool& pool) {
  if (address == 0) return;
  Allocation& allocation = allocations_.at(address);
  allocation.pool = &pool;
  allocation.pool_use = pool.used;
  *pool.used += allocation.bytes;
  pool.kept = std::max(pool.kept, *pool.used);
  pool.used_peak = std::max(pool.used_peak, *pool.used);
  pool.reserved_peak = std::max(pool.reserved_peak, pool.reserved());
}

void Memory::remove(Address address, bool on_host) {
  const auto found = allocations_.find(address);
  require(found != allocations_.end());
  const Allocation& allocation = found->second;
  require(allocation.owner == Owner::Program && allocation.kind != Kind::Registered && allocation.on_host() == on_host);
  if (allocation.pool_use) *allocation.pool_use -= allocation.bytes;
  allocations_.erase(found);
}

std::vector<Address> Memory::remove_those_of(const DriverContext& context) {
  std::vector<Address> released;
  std::erase_if(allocations_, [&](const auto& entry) {
    if (entry.second.context != &context) return false;
    if (entry.second.kind == Kind::Registered) {
      connection_.post(protocol::UnregisterHost{entry.first});
    } else {
      released.push_back(entry.first);
    }
    return true;
  });
  return released;
}

void Memory::register_host(Address address, Bytes bytes, unsigned flags, const DriverContext& context) {
  constexpr unsigned known_flags = 15, read_only_flag = 8;
  const Address end = address + bytes;
  const bool read_only = (flags & read_only_flag) != 0;
  require(address != 0 && end > address && flags <= known_flags && !protocol::is_device_address(address));
  const auto next = allocations_.lower_bound(address);
  require(find(address) == nullptr && (next == allocations_.end() || next->first >= end), Status::AlreadyRegistered);
  require(can_be_pinned(address, end, read_only));
  // Before the question, during which another thread may try the same range.
  add({address, bytes, Kind::Registered, flags, Owner::Program, &context,
       read_only ? Allocation::Access::Read : Allocation::Access::ReadWrite});
  const Status status =
      connection_.ask(connection_.new_ticket(), protocol::RegisterHost{address, bytes, read_only}).reply.status;
  if (status != Status::Success) forget(address);
  require(status == Status::Success, status);
}

void Memory::unregister_host(Address address) {
  const Allocation* allocation = find(address);
  require(allocation != nullptr, Status::NotRegistered);
  require(allocation->kind == Kind::Registered && allocation->address == address);
  forget(address);
  connection_.post(protocol::UnregisterHost{address});
}

Allocation* Memory::find(Address address) {
  const auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin()) return nullptr;
  Allocation& before = std::prev(after)->second;
  return address - before.address < before.bytes ? &before : nullptr;
}

Allocation* Memory::discover(Address address) {
  Allocation* known = find(address);
  if (known != nullptr || !exec::is_physical(address)) return known;
  const protocol::Reply variable = connection_.ask(protocol::VariableAt{address}).reply;
  if (variable.first != 0) add_variable(variable.first, variable.second, false);
  return find(address);
}

bool Memory::allows(Address address, Bytes bytes, Allocation::Access access) {
  while (true) {
    const Allocation* allocation = find(address);
    if (allocation == nullptr || allocation->access < access) return false;
    const Bytes rest = allocation->address + allocation->bytes - address;
    if (bytes <= rest || !exec::is_virtual(address)) return bytes <= rest;
    address += rest;
    bytes -= rest;
  }
}

Allocation::Advice& Memory::advice(Address address, Bytes bytes) {
  Allocation& allocation = need(find(address));
  require(allocation.kind == Kind::Managed && bytes <= allocation.address + allocation.bytes - address);
  return allocation.advice;
}

void Memory::report_host_use() {
  for (const exec::Span& span : managed_use_.take_used())
    connection_.post(protocol::HostUsed{span.begin, span.bytes()});
}

}  // namespace warpsight::cuda::client
