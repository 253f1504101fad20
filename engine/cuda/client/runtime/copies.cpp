// Copies and fills. A blocking call and its asynchronous twin differ only in their last arguments.

#include "engine/cuda/client/tasks.h"

namespace warpsight::cuda::client {
namespace {

using abi::CopyKind;

/// Which stream a copy takes its turn in, and whether the call was a blocking one.
struct CopyOrder {
  const Stream* stream = nullptr;
  Blocking blocking = Blocking::No;
};
constexpr CopyOrder blocking_order{nullptr, Blocking::Yes};

template <class Make>
Status copy_made_by(CopyOrder turn, const Make& make) {
  return runtime([&](Context& context) { issue_copy(context, make(context), turn.stream, turn.blocking); });
}

Status copy_2d(Address to, Bytes to_pitch, Address from, Bytes from_pitch, Bytes width, Bytes height, CopyKind kind,
               CopyOrder turn) {
  return copy_made_by(turn, [&](Context& context) {
    return make_copy(context, {to, to_pitch}, {from, from_pitch}, {width, height}, kind);
  });
}

Status copy_3d(const abi::Copy3D* parameters, CopyOrder turn) {
  return copy_made_by(turn, [&](Context& context) { return make_copy(context, need(parameters)); });
}

Status copy_to_symbol(const void* symbol, Address from, Bytes bytes, Bytes offset, CopyKind kind, CopyOrder turn) {
  return copy_made_by(
      turn, [&](Context& context) { return copy_with_symbol(context, symbol, from, bytes, offset, kind, true); });
}

Status copy_from_symbol(Address to, const void* symbol, Bytes bytes, Bytes offset, CopyKind kind, CopyOrder turn) {
  return copy_made_by(
      turn, [&](Context& context) { return copy_with_symbol(context, symbol, to, bytes, offset, kind, false); });
}

Status copy_to_array(const Array* to, Bytes x, Bytes y, protocol::Region from, protocol::Extent extent, CopyKind kind,
                     CopyOrder turn) {
  return copy_made_by(turn, [&](Context& context) {
    return make_copy(context, array_region(context, to, {x, y}, extent), from, extent, kind);
  });
}

Status copy_from_array(protocol::Region to, const Array* from, Bytes x, Bytes y, protocol::Extent extent, CopyKind kind,
                       CopyOrder turn) {
  return copy_made_by(turn, [&](Context& context) {
    return make_copy(context, to, array_region(context, from, {x, y}, extent), extent, kind);
  });
}

/// The older calls run on from one row into the next, which an array's rows do here too.
protocol::Region from_row_on(Context& context, const Array* array, Bytes x, Bytes y) {
  return array_region(context, array, {x, y}, {0});
}

Status fill_bytes(protocol::Region to, protocol::Extent extent, int value, const Stream* stream, Blocking blocking) {
  return runtime([&](Context& context) {
    issue_fill(context, make_fill(context, to, extent, static_cast<std::uint8_t>(value), 1), stream, blocking);
  });
}

protocol::Region pitched_region(const abi::PitchedPointer& pointer) {
  return {pointer.address, pointer.pitch, pointer.pitch * pointer.height};
}

}  // namespace

CUDA_API Status cudaMemcpy(Address to, Address from, Bytes bytes, CopyKind kind) {
  return copy_2d(to, 0, from, 0, bytes, 1, kind, blocking_order);
}
CUDA_API Status cudaMemcpyAsync(Address to, Address from, Bytes bytes, CopyKind kind, const Stream* stream) {
  return copy_2d(to, 0, from, 0, bytes, 1, kind, {stream});
}

CUDA_API Status cudaMemcpyPeerAsync(Address to, int to_device, Address from, int from_device, Bytes bytes,
                                    const Stream* stream) {
  if (to_device != 0 || from_device != 0) return local(Status::InvalidDevice);
  return cudaMemcpyAsync(to, from, bytes, CopyKind::DeviceToDevice, stream);
}
CUDA_API Status cudaMemcpyPeer(Address to, int to_device, Address from, int from_device, Bytes bytes) {
  return cudaMemcpyPeerAsync(to, to_device, from, from_device, bytes, nullptr);
}

CUDA_API Status cudaMemcpy2D(Address to, Bytes to_pitch, Address from, Bytes from_pitch, Bytes width, Bytes height,
                             CopyKind kind) {
  return copy_2d(to, to_pitch, from, from_pitch, width, height, kind, blocking_order);
}
CUDA_API Status cudaMemcpy2DAsync(Address to, Bytes to_pitch, Address from, Bytes from_pitch, Bytes width, Bytes height,
                                  CopyKind kind, const Stream* stream) {
  return copy_2d(to, to_pitch, from, from_pitch, width, height, kind, {stream});
}

CUDA_API Status cudaMemcpy3D(const abi::Copy3D* parameters) { return copy_3d(parameters, blocking_order); }
CUDA_API Status cudaMemcpy3DAsync(const abi::Copy3D* parameters, const Stream* stream) {
  return copy_3d(parameters, {stream});
}

CUDA_API Status cudaMemcpyToSymbol(const void* symbol, Address from, Bytes bytes, Bytes offset, CopyKind kind) {
  return copy_to_symbol(symbol, from, bytes, offset, kind, blocking_order);
}
CUDA_API Status cudaMemcpyToSymbolAsync(const void* symbol, Address from, Bytes bytes, Bytes offset, CopyKind kind,
                                        const Stream* stream) {
  return copy_to_symbol(symbol, from, bytes, offset, kind, {stream});
}

CUDA_API Status cudaMemcpyFromSymbol(Address to, const void* symbol, Bytes bytes, Bytes offset, CopyKind kind) {
  return copy_from_symbol(to, symbol, bytes, offset, kind, blocking_order);
}
CUDA_API Status cudaMemcpyFromSymbolAsync(Address to, const void* symbol, Bytes bytes, Bytes offset, CopyKind kind,
                                          const Stream* stream) {
  return copy_from_symbol(to, symbol, bytes, offset, kind, {stream});
}

CUDA_API Status cudaMemcpy2DToArray(const Array* to, Bytes x, Bytes y, Address from, Bytes pitch, Bytes width,
                                    Bytes height, CopyKind kind) {
  return copy_to_array(to, x, y, {from, pitch}, {width, height}, kind, blocking_order);
}
CUDA_API Status cudaMemcpy2DToArrayAsync(const Array* to, Bytes x, Bytes y, Address from, Bytes pitch, Bytes width,
                                         Bytes height, CopyKind kind, const Stream* stream) {
  return copy_to_array(to, x, y, {from, pitch}, {width, height}, kind, {stream});
}

CUDA_API Status cudaMemcpy2DFromArray(Address to, Bytes pitch, const Array* from, Bytes x, Bytes y, Bytes width,
                                      Bytes height, CopyKind kind) {
  return copy_from_array({to, pitch}, from, x, y, {width, height}, kind, blocking_order);
}
CUDA_API Status cudaMemcpy2DFromArrayAsync(Address to, Bytes pitch, const Array* from, Bytes x, Bytes y, Bytes width,
                                           Bytes height, CopyKind kind, const Stream* stream) {
  return copy_from_array({to, pitch}, from, x, y, {width, height}, kind, {stream});
}

CUDA_API Status cudaMemcpy2DArrayToArray(const Array* to, Bytes to_x, Bytes to_y, const Array* from, Bytes from_x,
                                         Bytes from_y, Bytes width, Bytes height, CopyKind kind) {
  const protocol::Extent extent{width, height};
  return copy_made_by(blocking_order, [&](Context& context) {
    return make_copy(context, array_region(context, to, {to_x, to_y}, extent),
                     array_region(context, from, {from_x, from_y}, extent), extent, kind);
  });
}

CUDA_API Status cudaMemcpyToArray(const Array* to, Bytes x, Bytes y, Address from, Bytes bytes, CopyKind kind) {
  return copy_made_by(blocking_order, [&](Context& context) {
    return make_copy(context, from_row_on(context, to, x, y), {from}, {bytes}, kind);
  });
}
CUDA_API Status cudaMemcpyToArrayAsync(const Array* to, Bytes x, Bytes y, Address from, Bytes bytes, CopyKind kind,
                                       const Stream* stream) {
  return copy_made_by({stream}, [&](Context& context) {
    return make_copy(context, from_row_on(context, to, x, y), {from}, {bytes}, kind);
  });
}

CUDA_API Status cudaMemcpyFromArray(Address to, const Array* from, Bytes x, Bytes y, Bytes bytes, CopyKind kind) {
  return copy_made_by(blocking_order, [&](Context& context) {
    return make_copy(context, {to}, from_row_on(context, from, x, y), {bytes}, kind);
  });
}
CUDA_API Status cudaMemcpyFromArrayAsync(Address to, const Array* from, Bytes x, Bytes y, Bytes bytes, CopyKind kind,
                                         const Stream* stream) {
  return copy_made_by({stream}, [&](Context& context) {
    return make_copy(context, {to}, from_row_on(context, from, x, y), {bytes}, kind);
  });
}

CUDA_API Status cudaMemcpyArrayToArray(const Array* to, Bytes to_x, Bytes to_y, const Array* from, Bytes from_x,
                                       Bytes from_y, Bytes bytes, CopyKind kind) {
  return copy_made_by(blocking_order, [&](Context& context) {
    return make_copy(context, from_row_on(context, to, to_x, to_y), from_row_on(context, from, from_x, from_y), {bytes},
                     kind);
  });
}

CUDA_API Status cudaMemset(Address to, int value, Bytes bytes) {
  return fill_bytes({to}, {bytes}, value, nullptr, Blocking::Yes);
}
CUDA_API Status cudaMemsetAsync(Address to, int value, Bytes bytes, const Stream* stream) {
  return fill_bytes({to}, {bytes}, value, stream, Blocking::No);
}

CUDA_API Status cudaMemset2D(Address to, Bytes pitch, int value, Bytes width, Bytes height) {
  return fill_bytes({to, pitch}, {width, height}, value, nullptr, Blocking::Yes);
}
CUDA_API Status cudaMemset2DAsync(Address to, Bytes pitch, int value, Bytes width, Bytes height, const Stream* stream) {
  return fill_bytes({to, pitch}, {width, height}, value, stream, Blocking::No);
}

CUDA_API Status cudaMemset3D(abi::PitchedPointer to, int value, abi::Extent extent) {
  return fill_bytes(pitched_region(to), {extent.width, extent.height, extent.depth}, value, nullptr, Blocking::Yes);
}
CUDA_API Status cudaMemset3DAsync(abi::PitchedPointer to, int value, abi::Extent extent, const Stream* stream) {
  return fill_bytes(pitched_region(to), {extent.width, extent.height, extent.depth}, value, stream, Blocking::No);
}

}  // namespace warpsight::cuda::client
