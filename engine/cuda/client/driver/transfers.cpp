// The driver's copies, fills and questions about pointers.

#include "engine/cuda/client/nodes.h"

namespace warpsight::cuda::client {
namespace {

using abi::DriverCopy3D;
using abi::EndType;

/// CUDA_MEMCPY2D
struct DriverCopy2D {
  struct End {
    Bytes x, y;
    EndType type;
    Address host, device;
    const Array* array;
    Bytes pitch;
  };

  End from, to;
  Bytes width, height;
};

enum class PointerAttribute : int {
  Context = 1,
  MemoryType,
  DevicePointer,
  HostPointer,
  SyncMemops = 6,
  BufferId,
  IsManaged,
  Ordinal,
  SharableByIpc,
  RangeStart,
  RangeSize,
  Mapped,
  HandleTypes,
  ReachableByRdma,
  AccessFlags,
  PoolHandle,
  MappingSize,
  MappingStart
};

protocol::Copy copy_of(Context& context, const DriverCopy3D& copy) { return make_copy(context, copy); }

protocol::Copy copy_of(Context& context, const DriverCopy2D& copy) {
  const auto widen = [](const DriverCopy2D::End& end) {
    return DriverCopy3D::End{end.x, end.y, 0, 0, end.type, end.host, end.device, end.array, nullptr, end.pitch, 0};
  };
  return copy_of(context, DriverCopy3D{widen(copy.from), widen(copy.to), {copy.width, copy.height, 1}});
}

template <class Description>
Status copy_described(const Description* copy, const Stream* stream, Blocking blocking) {
  return driver([&](Context& context) { issue_copy(context, copy_of(context, need(copy)), stream, blocking); });
}

/// One end of a plain copy: an address, or an offset in an array.
struct LinearEnd {
  Address address = 0;
  const Array* array = nullptr;
};

Status copy_linear(LinearEnd to, LinearEnd from, Bytes bytes, abi::CopyKind kind, const Stream* stream,
                   Blocking blocking) {
  return driver([&](Context& context) {
    const auto region = [&](const LinearEnd& end) {
      return end.array == nullptr ? protocol::Region{end.address}
                                  : array_region(context, end.array, {end.address}, {0});
    };
    issue_copy(context, make_copy(context, region(to), region(from), {bytes}, kind), stream, blocking);
  });
}

template <class Value>
Status fill_elements(Address to, Bytes pitch, Value value, Bytes count, Bytes rows, const Stream* stream,
                     Blocking blocking) {
  return driver([&](Context& context) {
    issue_fill(context, make_fill(context, {to, pitch}, {count * sizeof value, rows}, value, sizeof value), stream,
               blocking);
  });
}

/// An address that CUDA does not know has attributes of 0.
void read_pointer_attribute(Context& context, PointerAttribute attribute, Address address, void* result) {
  const auto put = [&](auto value) { std::memcpy(&need(static_cast<char*>(result)), &value, sizeof value); };
  const Allocation* found = context.memory.discover(address);
  const Allocation allocation = found != nullptr ? *found : Allocation{.access = Allocation::Access::None};
  const auto [start, bytes] = found != nullptr && exec::is_virtual(address)
                                  ? context.virtual_ranges.reservation(address)
                                  : std::pair{allocation.address, allocation.bytes};
  switch (attribute) {
    case PointerAttribute::Context:
      return put(allocation.owner == Allocation::Owner::Module ? &context.contexts.current_or_primary()
                                                               : allocation.context);
    case PointerAttribute::MemoryType:
      return put(found == nullptr ? EndType{} : allocation.on_host() ? EndType::Host : EndType::Device);
    case PointerAttribute::DevicePointer: return put(found != nullptr ? address : 0);
    case PointerAttribute::HostPointer: return put(allocation.kind != Allocation::Kind::Device ? address : 0);
    case PointerAttribute::IsManaged: return put(unsigned{allocation.kind == Allocation::Kind::Managed});
    case PointerAttribute::SyncMemops: return put(unsigned{allocation.synchronizes_copies});
    case PointerAttribute::SharableByIpc:
    case PointerAttribute::ReachableByRdma:
    case PointerAttribute::HandleTypes:
    case PointerAttribute::Ordinal: return put(0);
    case PointerAttribute::BufferId: return put(allocation.id);
    case PointerAttribute::RangeStart: return put(start);
    case PointerAttribute::RangeSize: return put(bytes);
    case PointerAttribute::Mapped: return put(unsigned{found != nullptr});
    case PointerAttribute::AccessFlags: return put(static_cast<unsigned>(allocation.access));
    case PointerAttribute::PoolHandle: return put(allocation.pool);
    case PointerAttribute::MappingSize: return put(allocation.bytes);
    case PointerAttribute::MappingStart: return put(allocation.address);
  }
  context.refuse("pointer attribute " + std::to_string(static_cast<int>(attribute)));
}

}  // namespace

#define COPY_CALLS(blocking_name, async_name, kind)                                         \
  CUDA_API Status blocking_name(Address to, Address from, Bytes bytes) {                    \
    return copy_linear({to}, {from}, bytes, abi::CopyKind::kind, nullptr, Blocking::Yes);   \
  }                                                                                         \
  CUDA_API Status async_name(Address to, Address from, Bytes bytes, const Stream* stream) { \
    return copy_linear({to}, {from}, bytes, abi::CopyKind::kind, stream, Blocking::No);     \
  }                                                                                         \
  static_assert(true)

COPY_CALLS(cuMemcpy, cuMemcpyAsync, Default);
COPY_CALLS(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, HostToDevice);
COPY_CALLS(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, DeviceToHost);
COPY_CALLS(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, DeviceToDevice);

#define FILL_CALLS(bits)                                                                                             \
  CUDA_API Status cuMemsetD##bits##_v2(Address to, std::uint##bits##_t value, Bytes count) {                         \
    return fill_elements(to, 0, value, count, 1, nullptr, Blocking::Yes);                                            \
  }                                                                                                                  \
  CUDA_API Status cuMemsetD##bits##Async(Address to, std::uint##bits##_t value, Bytes count, const Stream* stream) { \
    return fill_elements(to, 0, value, count, 1, stream, Blocking::No);                                              \
  }                                                                                                                  \
  CUDA_API Status cuMemsetD2D##bits##_v2(Address to, Bytes pitch, std::uint##bits##_t value, Bytes count,            \
                                         Bytes rows) {                                                               \
    return fill_elements(to, pitch, value, count, rows, nullptr, Blocking::Yes);                                     \
  }                                                                                                                  \
  CUDA_API Status cuMemsetD2D##bits##Async(Address to, Bytes pitch, std::uint##bits##_t value, Bytes count,          \
                                           Bytes rows, const Stream* stream) {                                       \
    return fill_elements(to, pitch, value, count, rows, stream, Blocking::No);                                       \
  }                                                                                                                  \
  static_assert(true)

FILL_CALLS(8);
FILL_CALLS(16);
FILL_CALLS(32);

#undef COPY_CALLS
#undef FILL_CALLS

CUDA_API Status cuMemcpyHtoA_v2(const Array* to, Bytes offset, Address from, Bytes bytes) {
  return copy_linear({offset, to}, {from}, bytes, abi::CopyKind::Default, nullptr, Blocking::Yes);
}
CUDA_API Status cuMemcpyHtoAAsync_v2(const Array* to, Bytes offset, Address from, Bytes bytes, const Stream* stream) {
  return copy_linear({offset, to}, {from}, bytes, abi::CopyKind::Default, stream, Blocking::No);
}
CUDA_API Status cuMemcpyAtoH_v2(Address to, const Array* from, Bytes offset, Bytes bytes) {
  return copy_linear({to}, {offset, from}, bytes, abi::CopyKind::Default, nullptr, Blocking::Yes);
}
CUDA_API Status cuMemcpyAtoHAsync_v2(Address to, const Array* from, Bytes offset, Bytes bytes, const Stream* stream) {
  return copy_linear({to}, {offset, from}, bytes, abi::CopyKind::Default, stream, Blocking::No);
}
CUDA_API Status cuMemcpyAtoA_v2(const Array* to, Bytes to_offset, const Array* from, Bytes from_offset, Bytes bytes) {
  return copy_linear({to_offset, to}, {from_offset, from}, bytes, abi::CopyKind::Default, nullptr, Blocking::Yes);
}
CUDA_ALIAS(cuMemcpyDtoA_v2, cuMemcpyHtoA_v2);
CUDA_ALIAS(cuMemcpyAtoD_v2, cuMemcpyAtoH_v2);

CUDA_API Status cuMemcpy2D_v2(const DriverCopy2D* copy) { return copy_described(copy, nullptr, Blocking::Yes); }
CUDA_API Status cuMemcpy2DAsync_v2(const DriverCopy2D* copy, const Stream* stream) {
  return copy_described(copy, stream, Blocking::No);
}
CUDA_API Status cuMemcpy3D_v2(const DriverCopy3D* copy) { return copy_described(copy, nullptr, Blocking::Yes); }
CUDA_API Status cuMemcpy3DAsync_v2(const DriverCopy3D* copy, const Stream* stream) {
  return copy_described(copy, stream, Blocking::No);
}
CUDA_ALIAS(cuMemcpy2DUnaligned_v2, cuMemcpy2D_v2);

CUDA_API Status cuGraphAddMemcpyNode(Node** result, const Graph* graph, Node* const* after, std::size_t count,
                                     const DriverCopy3D* copy) {
  enter_driver();
  return add_node({result, graph, after, count},
                  [&](Context& context) { return node_for(Task{copy_of(context, need(copy))}); });
}

CUDA_API Status cuGraphExecMemcpyNodeSetParams(const Graph* executable, Node* node, const DriverCopy3D* copy) {
  enter_driver();
  return set_node(executable, node, [&](Context& context) { return node_for(Task{copy_of(context, need(copy))}); });
}

CUDA_API Status cuGraphMemcpyNodeSetParams(Node* node, const DriverCopy3D* copy) {
  return cuGraphExecMemcpyNodeSetParams(nullptr, node, copy);
}

CUDA_API Status cuGraphMemcpyNodeGetParams(Node* node, DriverCopy3D* parameters) {
  return driver([&](Context&) {
    const auto& copy = std::get<protocol::Copy>(node_of_type(node, Node::Type::Copy).task.work);
    const protocol::Extent& extent = copy.extent;
    const auto end = [&](const protocol::Region& region) {
      const bool on_device = protocol::is_device_address(region.address);
      const Bytes pitch = std::max(region.pitch, extent.width);
      return DriverCopy3D::End{.type = on_device ? EndType::Device : EndType::Host,
                               .host = on_device ? 0 : region.address,
                               .device = on_device ? region.address : 0,
                               .pitch = pitch,
                               .height = extent.depth > 1 ? region.slice_pitch / pitch : extent.height};
    };
    need(parameters) = {end(copy.from), end(copy.to), {extent.width, extent.height, extent.depth}};
  });
}

CUDA_API Status cuStreamWriteValue32_v2(const Stream* stream, Address to, std::uint32_t value) {
  return fill_elements(to, 0, value, 1, 1, stream, Blocking::No);
}

CUDA_API Status cuMemGetAddressRange_v2(Address* base, Bytes* bytes, Address address) {
  return driver([&](Context& context) {
    const Allocation* allocation = context.memory.discover(address);
    require(allocation != nullptr, Status::NotFound);
    give(base, allocation->address);
    give(bytes, allocation->bytes);
  });
}

CUDA_API Status cuPointerGetAttribute(void* result, PointerAttribute attribute, Address address) {
  return driver([&](Context& context) {
    const Allocation& allocation = need(context.memory.discover(address));
    require(attribute != PointerAttribute::HostPointer || allocation.kind != Allocation::Kind::Device);
    read_pointer_attribute(context, attribute, address, result);
  });
}

CUDA_API Status cuPointerSetAttribute(const bool* value, PointerAttribute attribute, Address address) {
  return driver([&](Context& context) {
    require(attribute == PointerAttribute::SyncMemops);
    need(context.memory.discover(address)).synchronizes_copies = need(value);
  });
}

CUDA_API Status cuPointerGetAttributes(unsigned count, const PointerAttribute* attributes, void** results,
                                       Address address) {
  return driver([&](Context& context) {
    require(attributes != nullptr && results != nullptr);
    for (unsigned index = 0; index < count; ++index)
      read_pointer_attribute(context, attributes[index], address, results[index]);
  });
}

}  // namespace warpsight::cuda::client
