#include "engine/exec/state/device_state.h"

#include "engine/exec/state/block.h"

namespace warpsight::exec {
namespace {

constexpr Bytes runtime_buffer_bytes = 64_MiB;
constexpr Address code_base = device_base + device_span;
constexpr Bytes code_alignment = 1_KiB;

template <unsigned bytes>
void scatter(const DeviceMemory& memory, const LaneAddresses& addresses, LaneMask lanes, const std::byte* data) {
  for (const unsigned lane : EachBit{lanes}) std::memcpy(memory.host(addresses[lane]), data + lane * bytes, bytes);
}

}  // namespace

DeviceState::DeviceState(const MachineOptions& machine_options)
    : options(machine_options),
      memory(options.memory_bytes),
      contexts(options.sm_count + 1),
      edge_requests(ceil_div(contexts.size(), 32U)),
      device_heap(memory, "device heap", limits.heap_bytes),
      runtime_buffers(memory, "device runtime", runtime_buffer_bytes),
      next_code_address(code_base) {
  if (!options.delays_reuse) return;
  memory.delay_reuse();
  device_heap.delay_reuse();
}

Context& DeviceState::context(unsigned sm) {
  std::unique_ptr<Context>& slot = contexts.at(sm);
  if (!slot) slot = std::make_unique<Context>(*this, sm, sm == options.sm_count);
  return *slot;
}

Address DeviceState::reserve_code(std::size_t count) {
  const Address first = next_code_address;
  next_code_address += round_up((count + 1) * isa::instruction_bytes, code_alignment);
  return first;
}

void DeviceState::store(const WindowLog::Entry& entry, const LaneAddresses& addresses, const std::byte* data) {
  const LaneMask lanes = entry.lanes;
  const unsigned bytes = entry.bytes;
  if (memory_changed && !memory.host_pages().may_shadow(entry.begin, entry.end)) {
    switch (bytes) {
      case 1: return scatter<1>(memory, addresses, lanes, data);
      case 2: return scatter<2>(memory, addresses, lanes, data);
      case 4: return scatter<4>(memory, addresses, lanes, data);
      case 8: return scatter<8>(memory, addresses, lanes, data);
      case 16: return scatter<16>(memory, addresses, lanes, data);
      default: break;
    }
  }
  for (const unsigned lane : EachBit{lanes}) store(addresses[lane], data + std::size_t{lane} * bytes, bytes);
}

}  // namespace warpsight::exec
