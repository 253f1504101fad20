#pragma once

#include <string>

#include "engine/exec/device_memory.h"
#include "engine/exec/runtime/heap.h"

// Words for an access that has missed its buffer.

namespace warpsight::lower {
struct Program;
struct SharedArray;
}  // namespace warpsight::lower

namespace warpsight::exec {

struct Stray {
  std::string title;  ///< "an overrun of out"
  std::string where;  ///< "4 bytes past the end of out (1000 bytes at 0x200000200000)"
  std::string buffer, remedy;
};

/// Goes by the buffer that is nearest, or by one that was there and has been freed.
Stray stray_in_global(const DeviceMemory& memory, Address address, Bytes bytes);
Stray stray_in_heap(const Heap& heap, Address address, Bytes bytes);
/// For an `offset` outside a block's `shared_bytes`.
Stray stray_in_shared(const lower::Program& program, Bytes shared_bytes, Address offset);
/// For an access that is known to be meant for `name`, which lies at `extent`.
Stray stray_from(const std::string& name, Span extent, Address address, Bytes bytes);

/// As in the source, without the function that declares it.
std::string name_of(const lower::SharedArray& array);
/// The array that holds `offset`, or else the last before it; null if there is none.
const lower::SharedArray* shared_array_at(const lower::Program& program, Address offset);

}  // namespace warpsight::exec
