// A session's requests about memory and its addresses.

#include "engine/cuda/server/session.h"
#include "engine/timing/paging/managed_memory.h"

namespace warpsight::cuda {
namespace {

protocol::Reply address_or_no_memory(Address address) {
  return {.status = address != 0 ? Status::Success : Status::OutOfMemory, .first = address};
}

}  // namespace

void Session::handle(const protocol::Allocate& request, const Message& message) {
  constexpr std::array kinds{exec::MemoryKind::Device, exec::MemoryKind::Managed, exec::MemoryKind::Pinned};
  device_.settle();  // Or the address would depend on whether an earlier free came in the same batch.
  // Small ones share their pages, as on the card.
  const bool has_own_units = request.kind == protocol::Memory::Managed && request.bytes >= protocol::host_use_bytes;
  const ByteCount alignment{has_own_units ? protocol::host_use_bytes : 1};
  const Address address = system_.buffers().allocate(ByteCount{request.bytes},
                                                     kinds.at(static_cast<std::size_t>(request.kind)), "", alignment);
  if (address != 0) allocations_.insert(address);
  // The host writes the other kinds unseen.
  if (address != 0 && request.kind == protocol::Memory::Device)
    system_.checker().allocated({address, address + request.bytes});
  reply(message, address_or_no_memory(address));
}

void Session::handle(const protocol::MemoryInfo&, const Message& message) {
  device_.settle();  // So that a free that waits for no other work has happened.
  const exec::DeviceMemory& memory = system_.memory();
  reply(message, {.first = memory.capacity() - memory.used(), .second = memory.capacity()});
}

void Session::handle(const protocol::Reserve& request, const Message& message) {
  const Address address = system_.memory().virtual_memory().reserve(request.bytes, request.alignment, request.wanted);
  if (address != 0) reservations_[address] = address + request.bytes;
  reply(message, address_or_no_memory(address));
}

void Session::handle(const protocol::Map& request, const Message&) {
  system_.memory().virtual_memory().map(request.mapping);
}

void Session::handle(const protocol::Unmap& request, const Message&) {
  exec::VirtualMemory& memory = system_.memory().virtual_memory();
  if (!request.frees) return memory.unmap(request.begin, request.end);
  memory.free(request.begin, request.end);
  reservations_.erase(request.begin);
}

void Session::handle(const protocol::RegisterHost& request, const Message& message) {
  using Access = exec::Mapping::Access;
  const Bytes offset = request.address % exec::host_page_bytes;
  device_.settle();
  const Address shadow = system_.buffers().allocate(ByteCount{round_up(offset + request.bytes, exec::host_page_bytes)},
                                                    exec::MemoryKind::Shadow, "", ByteCount{exec::host_page_bytes});
  if (shadow != 0) {
    system_.memory().host_pages().add(process_, {request.address, request.address + request.bytes, shadow + offset,
                                                 request.read_only ? Access::Read : Access::ReadWrite});
    registrations_.insert(request.address);
  }
  reply(message, address_or_no_memory(shadow));
}

void Session::handle(const protocol::UnregisterHost& request, const Message&) {
  registrations_.erase(request.address);
  system_.buffers().free(DeviceAddress{system_.memory().host_pages().remove(process_, request.address)});
}

void Session::handle(const protocol::HostUsed& request, const Message&) {
  timing::ManagedMemory& managed = system_.gpu().managed();
  for (const timing::AddressRange& part : managed.parts_of({request.address, request.bytes}, protocol::host_use_bytes))
    managed.host_used(part, !managed.is_read_mostly(part.address) || has_changed(part));
}

void Session::handle(const protocol::Advise& request, const Message&) {
  timing::ManagedMemory& managed = system_.gpu().managed();
  managed.advise({request.address, request.bytes}, request.advice);
  if (request.advice != PageAdvice::ReadMostly) return;
  const Address first = request.address / protocol::host_use_bytes * protocol::host_use_bytes;
  for (const exec::Span& written : system_.memory().written_parts({first, request.address + request.bytes})) {
    const Address begin = written.begin / protocol::host_use_bytes * protocol::host_use_bytes;
    const timing::AddressRange units{begin, round_up(written.end, protocol::host_use_bytes) - begin};
    for (const timing::AddressRange& part : managed.parts_of(units, protocol::host_use_bytes)) has_changed(part);
  }
}

/// The host's page table does not tell reading from writing. But while the GPU has a copy of data that are mostly read,
/// only the host can have changed them.
bool Session::has_changed(const timing::AddressRange& part) {
  const std::size_t digest =
      std::hash<std::string_view>{}({reinterpret_cast<const char*>(system_.memory().host(part.address)), part.bytes});
  return std::exchange(read_mostly_digests_[part.address], digest) != digest;
}

void Session::free_mappings() {
  while (!registrations_.empty()) handle(protocol::UnregisterHost{*registrations_.begin()}, {});
  for (const auto& [begin, end] : std::exchange(reservations_, {})) system_.memory().virtual_memory().free(begin, end);
}

}  // namespace warpsight::cuda
