#include "engine/exec/memory/stray.h"

#include <fmt/core.h>

#include "engine/lower/program.h"
#include "support/demangle.h"

namespace warpsight::exec {
namespace {

std::string with_extent(const std::string& name, Span extent) {
  return fmt::format("{} ({} bytes at {:#x})", name, extent.bytes(), extent.begin);
}

Stray use_after_free(const std::string& name, Span extent, Address address, std::string remedy) {
  return {"a use of " + name + " after it was freed",
          fmt::format("{} bytes into {}, which has been freed", address - extent.begin, with_extent(name, extent)),
          name, std::move(remedy)};
}

}  // namespace

Stray stray_from(const std::string& name, Span extent, Address address, Bytes bytes) {
  const std::string buffer = with_extent(name, extent);
  std::string where = address < extent.begin  ? fmt::format("{} bytes before {}", extent.begin - address, buffer)
                      : address == extent.end ? "just past the end of " + buffer
                      : address > extent.end  ? fmt::format("{} bytes past the end of {}", address - extent.end, buffer)
                      : address + bytes > extent.end ? "across the end of " + buffer
                                                     : fmt::format("{} bytes into {}", address - extent.begin, buffer);
  return {"an overrun of " + name, std::move(where), name,
          address < extent.begin ? "keep the index from going below 0"
                                 : "test the index against the length, or make " + name + " larger"};
}

Stray stray_in_global(const DeviceMemory& memory, Address address, Bytes bytes) {
  if (is_virtual(address)) return {.where = "in the range of cuMemAddressReserve"};
  if (const Allocation* freed = memory.find_freed(address)) {
    return use_after_free(demangle(freed->name), {freed->address, freed->end()}, address,
                          "free it only after its last use, in the order of the streams");
  }
  const Allocation* nearest = memory.nearest(address);
  if (!nearest || address < 64_KiB)
    return {.where = address < 64_KiB ? "through a null pointer" : "with no buffer allocated"};
  Stray stray = stray_from(demangle(nearest->name), {nearest->address, nearest->end()}, address, bytes);
  if (!is_physical(address)) stray.where = "outside device memory, " + stray.where;
  return stray;
}

Stray stray_in_heap(const Heap& heap, Address address, Bytes bytes) {
  const std::string name = "a block from malloc";
  if (const Span freed = heap.freed_at(address); freed.begin != 0)
    return use_after_free(name, freed, address, "call free only after every thread's last use");
  const Span nearest = heap.nearest(address);
  Stray stray = nearest.begin != 0 ? stray_from(name, nearest, address, bytes)
                                   : Stray{"an overrun of " + name, "in a part of the heap that is not in use", name};
  stray.remedy = "test the index against the length, or ask malloc for more bytes";
  return stray;
}

std::string name_of(const lower::SharedArray& array) {
  const std::string name = demangle(array.name);
  const std::size_t scope = name.rfind("::");
  return scope == std::string::npos || name.ends_with('>') ? name : name.substr(scope + 2);
}

const lower::SharedArray* shared_array_at(const lower::Program& program, Address offset) {
  const lower::SharedArray* found = nullptr;
  for (const lower::SharedArray& array : program.shared_arrays) {
    if (array.offset <= offset && (found == nullptr || array.offset > found->offset)) found = &array;
  }
  return found;
}

Stray stray_in_shared(const lower::Program& program, Bytes shared_bytes, Address offset) {
  const std::string where = fmt::format("outside the block's {} bytes", shared_bytes);
  const lower::SharedArray* array = shared_array_at(program, offset);
  if (array == nullptr) return {"an overrun of shared memory", where, "", "test the index against the length"};
  const std::string name = name_of(*array);
  return {"an overrun of the shared array " + name, where, name,
          offset == 0 && shared_bytes != 0 ? "keep the index from going below 0"
          : array->bytes != 0
              ? "test the index against the length, or make " + name + " larger"
              : fmt::format("test the index, or launch with more than {} bytes of dynamic shared memory: "
                            "its size is in bytes, not elements",
                            shared_bytes - std::min<Bytes>(shared_bytes, array->offset))};
}

}  // namespace warpsight::exec
