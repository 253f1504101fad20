#pragma once

#include <span>
#include <string_view>

#include "engine/exec/address_space.h"
#include "engine/exec/code/decoder.h"
#include "engine/exec/state/block.h"

// The general way to memory, one lane at a time: from an address to a checked place, and its bytes under the window's
// rules. The common patterns have faster ways in vector/, which come here for everything else.

namespace warpsight::exec {

/// The state space that an instruction names.
enum class Window : u8 { Generic, Global, Constant, Shared, Local, Parameter };
Window take_window(Decoder& decoder);

constexpr Address generic_base(Window window) {
  return window == Window::Shared      ? shared_window
         : window == Window::Local     ? local_window
         : window == Window::Parameter ? parameter_window
                                       : 0;
}

/// Where a generic address points.
constexpr Window window_of(Address address) {
  const Address index = (address - shared_window) / window_bytes;
  return index > 2 ? Window::Global : static_cast<Window>(static_cast<Address>(Window::Shared) + index);
}

/// The top byte of a shared address is 0 for the block's own memory, or else one more than a rank in its cluster.
inline constexpr unsigned rank_shift = 24;
constexpr u32 shared_offset(u32 address) { return address & ((1U << rank_shift) - 1); }
inline u32 rank_of(const Context& context, u32 address) {
  return address >> rank_shift == 0 ? context.block->rank : (address >> rank_shift) - 1;
}

/// That of the running warp's process.
AddressSpace address_space(const Context& context);

bool is_constant_variable(const Context& context, Address address);

inline Address address_in(const Context& context, const Pointer& pointer, unsigned lane) {
  return (context.row(pointer.low)[lane] | u64{context.row(pointer.high)[lane]} << 32) +
         static_cast<u64>(pointer.offset);
}

/// Ordering, scope and cache modifiers, none of which changes a result. Returns whether the access could see another
/// thread's signal.
bool take_memory_hints(Decoder& decoder);

enum class Verb : u8 { Load, Store, Atomic, Copy };

struct Request {
  Window window = Window::Generic;
  Verb verb = Verb::Load;
  u32 bytes = 0;
  u32 alignment = bytes;
};

struct Place {
  isa::Space space = isa::Space::None;
  Address address = 0;  ///< As isa::Access has it.
  /// Null for local memory, whose lanes are interleaved; for another block's shared memory before the edge; and for an
  /// overrun of shared memory, which reads 0 and writes nothing.
  std::byte* data = nullptr;
  Block* block = nullptr;  ///< Whose shared memory.

  bool is_global() const { return space == isa::Space::Global; }
  bool needs_edge(const Context& context) const { return space == isa::Space::RemoteShared && !context.direct; }
};

Place locate_slowly(const Op& op, Context& context, unsigned lane, Address address, const Request& request);

/// Faults for an address that is misaligned or that the card would refuse, and warns of an overrun that it would hide.
inline Place locate(const Op& op, Context& context, unsigned lane, Address address, const Request& request) {
  if ((address & (request.alignment - 1)) == 0) {
    const Window window = request.window == Window::Generic ? window_of(address) : request.window;
    Block* block = context.block;
    if (const auto offset = static_cast<u32>(address); window == Window::Shared) {
      if (u64{offset} + request.bytes <= block->shared_bytes)
        return {isa::Space::Shared, offset, block->shared + offset, block};
    } else if (window == Window::Global) {
      const Bounds& bounds = context.bounds(op, address);
      if (address < bounds.end && request.bytes <= bounds.end - address)
        return {isa::Space::Global, address + bounds.shift, context.host(address + bounds.shift)};
    }
  }
  return locate_slowly(op, context, lane, address, request);
}

/// Tells the timing model.
inline void report(Context& context, const Place& place, unsigned lane, u32 bytes) {
  isa::Access& access = context.step->access;
  if (access.lanes == 0) {
    access.space = place.space;
    access.bytes = bytes;
  }
  if (access.space != place.space) return;
  access.lanes |= lane_bit(lane);
  access.addresses[lane] = place.address;
}

/// False if the value is not known before the edge.
[[nodiscard]] bool read_place(Context& context, const Place& place, unsigned lane, std::span<std::byte> data);
/// The place must not need the edge.
void write_place(Context& context, const Place& place, unsigned lane, std::span<const std::byte> data);

/// Up to 16 bytes for each lane, lane after lane.
using LaneData = std::array<std::byte, 16 * warp_size>;

/// Each lane's `request.bytes` at `pointer`. If they return false they have done nothing but report, and have
/// arranged for `op` to be run again at the edge.
[[nodiscard]] bool read_lanes(const Op& op, Context& context, LaneMask lanes, const Pointer& pointer,
                              const Request& request, LaneData& data);
bool write_lanes(const Op& op, Context& context, LaneMask lanes, const Pointer& pointer, const Request& request,
                 const LaneData& data);

}  // namespace warpsight::exec
