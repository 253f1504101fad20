#include "engine/cuda/client/memory.h"

#include <algorithm>

#include "engine/cuda/client/error.h"
#include "engine/cuda/client/shared_memory.h"

namespace warpsight::cuda::client {
namespace {

using Kind = Allocation::Kind;
using Owner = Allocation::Owner;

Address first_page(const Allocation& allocation) { return allocation.address / page_bytes * page_bytes; }
Address end_page(const Allocation& allocation) { return round_up(allocation.address + allocation.bytes, page_bytes); }

}  // namespace

Memory::Memory(Connection& connection) : connection_(connection) {
  if (reserve_device_range({connection.memory_file(), connection.device().memory_segment})) return;
  connection.report("the program cannot map the simulated GPU's address space (see ulimit -v)", true);
  fail(Status::OutOfMemory);
}

Address Memory::allocate(Bytes bytes, Kind kind, unsigned flags) {
  if (bytes == 0) return 0;
  const Address address = connection_.ask(protocol::Allocate{bytes, static_cast<protocol::Memory>(kind)}).reply.first;
  allocations_[address] = {address, bytes, kind, flags};
  if (kind != Kind::Device) {
    require(open_to_host(address, bytes), Status::OutOfMemory);
    connection_.expose();
  }
  return address;
}

Address Memory::reserve(Bytes bytes) {
  const Address address = connection_.ask(protocol::Allocate{bytes, protocol::Memory::Reserved}).reply.first;
  allocations_[address] = {address, bytes};
  return address;
}

Bytes Memory::graph_bytes() const {
  Bytes bytes = 0;
  for (const auto& entry : allocations_) bytes += entry.second.owner == Owner::Graph ? entry.second.bytes : 0;
  return bytes;
}

void Memory::give_to_graph(Address address) {
  if (address != 0) allocations_.at(address).owner = Owner::Graph;
}

void Memory::give_to_pool(Address address, Pool& pool) {
  if (address == 0) return;
  Allocation& allocation = allocations_.at(address);
  allocation.pool_use = pool.used;
  *pool.used += allocation.bytes;
  pool.kept = std::max(pool.kept, *pool.used);
  pool.used_peak = std::max(pool.used_peak, *pool.used);
  pool.reserved_peak = std::max(pool.reserved_peak, pool.reserved());
}

void Memory::add_variable(Address address, Bytes bytes, bool managed) {
  allocations_.insert({address, {address, bytes, managed ? Kind::Managed : Kind::Device, 0, Owner::Module}});
  if (!managed) return;
  require(open_to_host(address, bytes), Status::OutOfMemory);
  connection_.expose();
}

bool Memory::remove(Address address, bool on_host) {
  const auto found = allocations_.find(address);
  require(found != allocations_.end());
  const Allocation& allocation = found->second;
  require(allocation.owner != Owner::Module && allocation.kind != Kind::Registered && allocation.on_host() == on_host);
  if (allocation.owner == Owner::Graph) return false;
  if (allocation.pool_use) *allocation.pool_use -= allocation.bytes;
  allocations_.erase(found);
  return true;
}

std::vector<Address> Memory::remove_all() {
  std::vector<Address> released;
  for (auto next = allocations_.begin(); next != allocations_.end();) {
    const Allocation allocation = (next++)->second;
    if (allocation.owner == Owner::Module) continue;
    if (allocation.pool_use) *allocation.pool_use = 0;
    if (allocation.kind != Kind::Registered) {
      allocations_.erase(allocation.address);
      released.push_back(allocation.address);
    } else if (const Address alias = unregister_host(allocation.address)) {
      released.push_back(alias);
    }
  }

  return released;
}

void Memory::register_host(Address address, Bytes bytes, unsigned flags) {
  require(address != 0 && bytes != 0 && !protocol::is_device_address(address));
  const auto next = allocations_.lower_bound(address);
  const bool overlaps = find(address) != nullptr || (next != allocations_.end() && next->first < address + bytes);
  require(!overlaps, Status::AlreadyRegistered);
  allocations_[address] = {address, bytes, Kind::Registered, flags};
  connection_.expose();
}

Address Memory::unregister_host(Address address) {
  const auto found = allocations_.find(address);
  require(found != allocations_.end() && found->second.kind == Kind::Registered, Status::NotRegistered);
  allocations_.erase(found);

  const auto alias = find_alias(address);
  if (alias == aliases_.end()) return 0;
  const auto other = allocations_.lower_bound(alias->first);
  if (other != allocations_.end() && other->first < alias->first + alias->second.bytes) return 0;
  const Address device = alias->second.device;
  unshare_pages(alias->first, alias->second.bytes);
  aliases_.erase(alias);
  return device;
}

const Allocation* Memory::find(Address address) const {
  const auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin()) return nullptr;
  const Allocation& before = std::prev(after)->second;
  return address - before.address < before.bytes ? &before : nullptr;
}

Allocation::Advice& Memory::advice(Address address, Bytes bytes) {
  const Allocation& allocation = need(find(address));
  require(allocation.kind == Kind::Managed && bytes <= allocation.address + allocation.bytes - address);
  return allocations_.at(allocation.address).advice;
}

const Allocation* Memory::discover(Address address) {
  const Allocation* known = find(address);
  if (known != nullptr || !protocol::is_device_address(address)) return known;
  const protocol::Reply variable = connection_.ask(protocol::VariableAt{address}).reply;
  if (variable.first != 0) add_variable(variable.first, variable.second, false);
  return find(address);
}

Memory::Aliases::iterator Memory::find_alias(Address host) {
  const auto after = aliases_.upper_bound(host);
  if (after == aliases_.begin()) return aliases_.end();
  const auto before = std::prev(after);
  return host - before->first < before->second.bytes ? before : aliases_.end();
}

/// A page can have only one alias, so ranges that share pages get theirs together.
Memory::Aliases::iterator Memory::make_alias(const Allocation& registered) {
  auto first = allocations_.find(registered.address);
  auto last = first;
  while (first != allocations_.begin() && end_page(std::prev(first)->second) > first_page(first->second)) --first;
  while (std::next(last) != allocations_.end() && end_page(last->second) > first_page(std::next(last)->second)) ++last;
  const Address begin = first_page(first->second);
  const Bytes bytes = end_page(last->second) - begin;

  if (find_alias(begin) != aliases_.end() || aliases_.lower_bound(begin) != aliases_.lower_bound(begin + bytes)) {
    connection_.report(
        "registered host memory shares a page with a range that kernels already use; align it to 4,096 bytes, or "
        "register both before using either");
    fail(Status::NotSupported);
  }
  const Address device = connection_.ask(protocol::Allocate{bytes, protocol::Memory::Pinned}).reply.first;
  require(share_pages(begin, device, bytes), Status::OutOfMemory);
  return aliases_.insert({begin, {bytes, device}}).first;
}

Address Memory::device_address(Address address) {
  const Allocation* allocation = find(address);
  if (allocation == nullptr || allocation->kind != Kind::Registered) return address;
  auto alias = find_alias(allocation->address);
  if (alias == aliases_.end() || end_page(*allocation) > alias->first + alias->second.bytes) {
    alias = make_alias(*allocation);
  }
  return alias->second.device + (address - alias->first);
}

Address Memory::host_address(Address address) const {
  if (aliases_.empty() || find(address) != nullptr) return address;
  for (const auto& [host, alias] : aliases_) {
    if (address - alias.device < alias.bytes) return host + (address - alias.device);
  }
  return address;
}

}  // namespace warpsight::cuda::client
