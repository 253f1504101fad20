#pragma once

#include "engine/cuda/protocol.h"

// The simulated GPU's memory as this process sees it: the simulator's own, mapped at the device's own addresses.

namespace warpsight::cuda::client {

inline constexpr Bytes page_bytes = 4_KiB;

inline void* as_pointer(Address address) { return reinterpret_cast<void*>(address); }
inline Address as_address(const void* pointer) { return reinterpret_cast<Address>(pointer); }

/// The simulator gives one of these two.
struct MemorySource {
  int file = -1;
  int segment = -1;
};

/// Maps all of it with no access, so that reading device memory from the host crashes as it does with a card.
bool reserve_device_range(MemorySource source);

/// Lets the host use a range in place.
bool open_to_host(Address address, Bytes bytes);

/// Copies between any two of host and device. False if the host's memory is not there.
bool move_data(const protocol::Copy& copy);

/// Where the host can read and write a range of device memory, outside simulated time. Null if it is not all mapped.
void* open_window(Address address, Bytes bytes);
void close_window(Address address, Bytes bytes, void* window);

/// Tell `move_data` where virtual addresses lead. It runs outside the library's lock, so it keeps a list of its own.
void add_translation(const exec::Mapping& mapping);
void remove_translation(Address begin);

}  // namespace warpsight::cuda::client
