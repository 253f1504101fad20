#pragma once

#include <span>
#include <string_view>

#include "engine/exec/address_space.h"
#include "engine/exec/code/decoder.h"
#include "engine/exec/memory/update.h"
#include "engine/exec/state/block.h"

// The way from an instruction to memory. `locate` checks a lane's address, tells the observer, and returns a Place,
// which alone can read or change the bytes. For the common patterns, vector/survey.h does the same for a whole warp at
// once, and leaves all others to this.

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

/// Ordering, scope and cache modifiers, none of which changes a result. Returns whether they suggest a load that
/// waits for another thread's store.
bool take_memory_hints(Decoder& decoder);

/// What an instruction asks of memory for one lane.
struct Request {
  Window window = Window::Generic;
  Verb verb = Verb::Load;
  u32 bytes = 0;
  u32 alignment = bytes;
  bool is_piece = false;  ///< Of a bulk copy. Errors say so, and an observer hears of neighbouring pieces as one.
  bool is_observed = true;
};

/// Bytes of memory whose address has been checked.
class Place {
 public:
  Place() = default;
  Place(isa::Space in, Address at, std::byte* data = nullptr, Block* owner = nullptr)
      : space(in), address(at), block(owner), data_(data) {}
  // For an address that `locate` has passed before: work that was put off until now.
  static Place in_global(const Context& context, Address at) { return {isa::Space::Global, at, context.host(at)}; }
  static Place in_shared(Block& owner, u32 offset) {
    return {isa::Space::Shared, offset, owner.shared + offset, &owner};
  }

  bool is_global() const { return space == isa::Space::Global; }
  /// Another block's shared memory can be used only at the window's edge.
  bool needs_edge(const Context& context) const { return space == isa::Space::RemoteShared && !context.direct; }
  /// Whether it is in a block's shared memory, and no overrun.
  bool is_inside_shared() const { return block && data_; }

  /// Sees the SM's own stores of this window. False if the value is not known before the edge.
  [[nodiscard]] bool read(Context& context, unsigned lane, std::span<std::byte> data) const {
    if (!is_inside_shared()) return read_elsewhere(context, lane, data);
    std::memcpy(data.data(), data_, data.size());
    return true;
  }
  /// The same where nothing can be pending: in the block's own shared memory, or at the edge.
  void read_now(Context& context, unsigned lane, std::span<std::byte> data) const {
    static_cast<void>(read(context, lane, data));
  }
  /// For textures, which on the card do not see the kernel's own stores either.
  const std::byte* as_of_last_edge(Context& context, Bytes bytes) const;

  // These must not need the edge. A store to global memory is logged until then, unless the context is direct.
  void write(Context& context, unsigned lane, std::span<const std::byte> data) const {
    if (context.has_gathered) [[unlikely]]
      show_value(context, lane, data);
    if (!is_inside_shared()) return write_elsewhere(context, lane, data);
    std::memcpy(data_, data.data(), data.size());
  }
  /// Global memory needs a direct context. If `old` is not null, it gets what was there. See `update_bytes`.
  void update(Context& context, unsigned lane, Update how, std::span<const std::byte> operand,
              std::byte* old = nullptr) const;
  /// The same for a word at each lane's offset from here.
  void update_words(Context& context, WordLoop loop, const Row& offsets, LaneMask lanes, const u32* operands,
                    u32* results) const;

  isa::Space space = isa::Space::None;
  u32 rank = 0;            ///< Before the edge: which other block of the cluster has it.
  Address address = 0;     ///< As isa::Access has it.
  Block* block = nullptr;  ///< Whose shared memory.

 private:
  bool read_elsewhere(Context& context, unsigned lane, std::span<std::byte> data) const;
  void show_value(Context& context, unsigned lane, std::span<const std::byte> data) const;
  void write_elsewhere(Context& context, unsigned lane, std::span<const std::byte> data) const;

  /// Null for local memory, whose lanes are interleaved; for another block's shared memory before the edge; and for an
  /// overrun of shared memory, which reads 0 and writes nothing.
  std::byte* data_ = nullptr;
};

Place check_slowly(const Op& op, Context& context, unsigned lane, Address address, const Request& request);

/// Faults for an address that is misaligned or that the card would refuse, and reports an overrun that it would hide.
/// Only for an address that the instruction does not access now; otherwise see `locate`.
inline Place check_address(const Op& op, Context& context, unsigned lane, Address address, const Request& request) {
  if ((address & (request.alignment - 1)) == 0) {
    const Window window = request.window == Window::Generic ? window_of(address) : request.window;
    if (const auto offset = static_cast<u32>(address); window == Window::Shared) {
      if (u64{offset} + request.bytes <= context.block->shared_bytes) return Place::in_shared(*context.block, offset);
    } else if (window == Window::Global) {
      const Bounds& bounds = context.bounds(op, address);
      if (address < bounds.end && request.bytes <= bounds.end - address)
        return Place::in_global(context, address + bounds.shift);
    }
  }
  return check_slowly(op, context, lane, address, request);
}

Place locate_observed(const Op& op, Context& context, unsigned lane, Address address, const Request& request);

/// Begins one lane's access: checks its address, and tells whoever watches.
inline Place locate(const Op& op, Context& context, unsigned lane, Address address, const Request& request) {
  if (context.watched) [[unlikely]]
    return locate_observed(op, context, lane, address, request);
  return check_address(op, context, lane, address, request);
}

/// The timing model takes one space and one address for each lane, so the instruction chooses which place it gets.
inline void report_to_timing(Context& context, const Place& place, unsigned lane, u32 bytes) {
  isa::Access& access = context.step->access;
  if (access.lanes == 0) {
    access.space = place.space;
    access.bytes = bytes;
    access.rank = place.rank;
  }
  if (access.space != place.space) return;
  access.lanes |= lane_bit(lane);
  access.addresses[lane] = place.address;
}

/// Up to 16 bytes for each lane, lane after lane.
using LaneData = std::array<std::byte, 16 * warp_size>;

/// Each lane's `request.bytes` at `pointer`. If they return false they have only told the timing model, and
/// have arranged for `op` to be run again at the edge.
[[nodiscard]] bool read_lanes(const Op& op, Context& context, LaneMask lanes, const Pointer& pointer,
                              const Request& request, LaneData& data);
bool write_lanes(const Op& op, Context& context, LaneMask lanes, const Pointer& pointer, const Request& request,
                 const LaneData& data);

}  // namespace warpsight::exec
