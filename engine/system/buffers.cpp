#include "engine/system/buffers.h"

#include <fmt/core.h>

#include <cstring>

#include "engine/lower/program.h"

namespace warpsight::sys {
namespace {

/// Such as an assertion's text, or an empty object of Thrust's. A framework brings them by the thousand.
bool is_toolkits_variable(std::string_view name, Bytes bytes) {
  return name.starts_with("__unnamed_") || name.starts_with("__cudart_") || name.starts_with("$str") ||
         (bytes == 1 && name.find("::") != std::string_view::npos);
}

}  // namespace

DeviceAddress Buffers::allocate(ByteCount bytes, exec::MemoryKind kind, std::string name, ByteCount alignment) {
  const exec::Allocation* allocation = memory_.allocate(bytes, kind, std::move(name), alignment);
  if (allocation == nullptr) return {};
  if (allocation->name.empty()) {
    unnamed_.insert(allocation->id);
    memory_.rename(allocation->address, fmt::format("buffer {}", allocation->id));
  }
  announce(*allocation);
  return DeviceAddress{allocation->address};
}

bool Buffers::allocate_at(DeviceAddress address, ByteCount bytes, exec::MemoryKind kind, std::string name,
                          bool divided) {
  const exec::Allocation* allocation = memory_.allocate_at(address, bytes, kind, std::move(name));
  if (allocation == nullptr) return false;
  if (divided) divided_.insert(allocation->id);
  announce(*allocation);
  return true;
}

void Buffers::free(DeviceAddress address) {
  const exec::Allocation* allocation = memory_.find(address);
  if (allocation == nullptr) return;
  announced_.erase(allocation->id);
  unnamed_.erase(allocation->id);
  divided_.erase(allocation->id);
  if (memory_.free(address)) gpu_.free(address);
}

void Buffers::note_arguments(const LoadedKernel& kernel, std::span<const std::byte> parameters, int process) {
  if (unnamed_.empty() || kernel.parameter_names.empty()) return;
  const std::vector<lower::Parameter>& layout = kernel.kernel->program().parameters;
  for (std::size_t index = 0; index < layout.size(); ++index) {
    Address address = 0;
    if (layout[index].bytes != sizeof address) continue;
    std::memcpy(&address, &parameters[layout[index].offset], sizeof address);
    const exec::Allocation* allocation = memory_.find(exec::AddressSpace{memory_, process}.physical(address));
    if (allocation == nullptr || unnamed_.erase(allocation->id) == 0) continue;
    const std::string& name = kernel.parameter_names[index];
    const unsigned uses = ++name_uses_[name];
    memory_.rename(allocation->address, uses == 1 ? name : fmt::format("{} ({})", name, uses));
    log(*allocation);
  }
}

BufferId Buffers::part_named(const std::string& name, Bytes bytes, DeviceAddress address) {
  const auto [part, is_new] = parts_.try_emplace({name, bytes});
  if (is_new) {
    part->second = memory_.new_buffer_id();
    recorder_.add_buffer(part->second, name, address, ByteCount{bytes}, true);
  }
  return part->second;
}

std::vector<BufferPart> Buffers::name_part(const exec::AddressSpace& space, Address address, Bytes bytes,
                                           const std::string& name) {
  if (bytes == 0 || !space.holds(address, bytes)) return {};
  const BufferId id = part_named(name, bytes, DeviceAddress{space.physical(address)});
  std::vector<BufferPart> pieces;
  for (Bytes done = 0; done < bytes; done += pieces.back().bytes) {
    const exec::AddressSpace::Piece piece = space.first_piece(address + done, bytes - done);
    pieces.push_back({id, DeviceAddress{piece.physical}, ByteCount{piece.bytes}});
    const exec::Allocation* whole = memory_.find(piece.physical);
    if (whole == nullptr || !divided_.insert(whole->id).second) continue;
    unnamed_.erase(whole->id);
    log(*whole);
  }
  return pieces;
}

void Buffers::announce_new() {
  if (announced_.size() == memory_.allocations().size()) return;
  for (const auto& entry : memory_.allocations()) {
    if (!announced_.contains(entry.second.id)) announce(entry.second);
  }
}

void Buffers::log_all() {
  for (const auto& entry : memory_.allocations()) log(entry.second);
}

void Buffers::announce(const exec::Allocation& allocation) {
  using Kind = exec::MemoryKind;
  announced_.insert(allocation.id);
  if (allocation.kind != Kind::Variable && allocation.kind != Kind::Internal) {  // The executor frees those by itself.
    const timing::Residence residence = allocation.kind == Kind::Managed ? timing::Residence::Managed
                                        : allocation.is_open_to_host()   ? timing::Residence::Host
                                                                         : timing::Residence::Device;
    gpu_.allocate(residence, allocation.id, DeviceAddress{allocation.address}, ByteCount{allocation.bytes});
  }
  gpu_.map_buffer(allocation.id, DeviceAddress{allocation.address}, ByteCount{allocation.bytes});
  log(allocation);
}

void Buffers::log(const exec::Allocation& allocation) {
  const std::string name = demangle(allocation.name);
  recorder_.add_buffer(allocation.id, name, DeviceAddress{allocation.address}, ByteCount{allocation.bytes},
                       is_toolkits_variable(name, allocation.bytes) || divided_.contains(allocation.id));
}

}  // namespace warpsight::sys
