#include "engine/system/buffers.h"

#include <fmt/core.h>

#include <cstring>

#include "engine/exec/address_space.h"
#include "engine/lower/program.h"

namespace warpsight::sys {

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

void Buffers::free(DeviceAddress address) {
  const exec::Allocation* allocation = memory_.find(address);
  if (allocation == nullptr) return;
  announced_.erase(allocation->id);
  unnamed_.erase(allocation->id);
  memory_.free(address);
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
  announced_.insert(allocation.id);
  gpu_.map_buffer(allocation.id, DeviceAddress{allocation.address}, ByteCount{allocation.bytes});
  log(allocation);
}

void Buffers::log(const exec::Allocation& allocation) {
  recorder_.add_buffer(allocation.id, demangle(allocation.name), DeviceAddress{allocation.address},
                       ByteCount{allocation.bytes});
}

}  // namespace warpsight::sys
