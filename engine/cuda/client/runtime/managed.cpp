// Hints about managed memory. Both sides reach its data in one place, so they change only the timing.

#include "engine/cuda/client/context.h"

namespace warpsight::cuda::client {
namespace {

using Advice = Allocation::Advice;

/// cudaMemLocation
struct MemoryLocation {
  enum Type : int { Nowhere, Device, Host };
  int type, id;

  int device() const { return type == Device ? id : -1; }
};

}  // namespace

CUDA_API Status warpsight_advise_12(Address address, Bytes bytes, unsigned advice, int device) {
  return runtime([&](Context& context) {
    Advice& given = context.memory.advice(address, bytes);
    require(bytes > 0 && advice >= 1 && advice <= 6);
    const bool sets = advice % 2 == 1;  // Each kind of advice is followed by its undoing.
    if (advice <= 2) {
      given.read_mostly = sets;
    } else {
      require(device == 0 || device == -1 || advice == 4, Status::InvalidDevice);
      (advice <= 4 ? given.preferred : given.accessed_by) = sets ? device : Advice::nowhere;
    }
    if (advice > 4 && device != 0) return;  // The host has no way to the GPU's memory.
    using enum warpsight::PageAdvice;
    const std::array kinds{ReadMostly,    NotReadMostly,    device == 0 ? PreferDevice : PreferHost,
                           PreferNeither, AccessedByDevice, NotAccessedByDevice};
    context.memory.report_host_use();
    context.connection.post(protocol::Advise{address, bytes, kinds.at(advice - 1)});
  });
}

CUDA_API Status cudaMemAdvise_v2(Address address, Bytes bytes, unsigned advice, MemoryLocation location) {
  return warpsight_advise_12(address, bytes, advice, location.device());
}
CUDA_VERSIONED(cudaMemAdvise, warpsight_advise_12, cudaMemAdvise_v2);

CUDA_API Status warpsight_prefetch_12(Address address, Bytes bytes, int device, const Stream* handle) {
  return runtime([&](Context& context) {
    require(device == 0 || device == -1, Status::InvalidDevice);
    Stream& stream = context.streams.at(handle);
    context.memory.advice(address, bytes).prefetched = device;
    // A graph has no kind of node for it.
    if (!stream.capture && !context.streams.is_held_by_capture(stream))
      context.streams.submit(stream, {protocol::Prefetch{address, bytes, device == 0}});
  });
}

CUDA_API Status cudaMemPrefetchAsync_v2(Address address, Bytes bytes, MemoryLocation location, unsigned /*flags*/,
                                        const Stream* stream) {
  return warpsight_prefetch_12(address, bytes, location.device(), stream);
}
CUDA_VERSIONED(cudaMemPrefetchAsync, warpsight_prefetch_12, cudaMemPrefetchAsync_v2);
CUDA_PER_THREAD(warpsight_own_prefetch_12, warpsight_prefetch_12);
CUDA_PER_THREAD(warpsight_own_prefetch_13, cudaMemPrefetchAsync_v2);
CUDA_VERSIONED(cudaMemPrefetchAsync_ptsz, warpsight_own_prefetch_12, warpsight_own_prefetch_13);

CUDA_API Status cudaStreamAttachMemAsync(const Stream*, Address address, Bytes bytes) {
  return runtime([&](Context& context) { context.memory.advice(address, bytes); });
}

CUDA_API Status cudaMemRangeGetAttribute(int* values, Bytes size, unsigned attribute, Address address, Bytes bytes) {
  return runtime([&](Context& context) {
    const Advice& given = context.memory.advice(address, bytes);
    const auto type = [](int place) -> int {
      return place == Advice::nowhere ? MemoryLocation::Nowhere
             : place < 0              ? MemoryLocation::Host
                                      : MemoryLocation::Device;
    };
    const std::array answers{given.read_mostly,     given.preferred, given.accessed_by,      given.prefetched,
                             type(given.preferred), given.preferred, type(given.prefetched), given.prefetched};
    require(values != nullptr && size >= sizeof(int) && attribute >= 1 && attribute <= answers.size());
    std::fill_n(values, size / sizeof(int), Advice::nowhere);
    *values = answers[attribute - 1];
  });
}

}  // namespace warpsight::cuda::client
