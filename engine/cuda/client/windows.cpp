// For Python's start-up hook, which computes on the host what a framework has no PTX for.

#include "engine/cuda/client/context.h"
#include "engine/cuda/client/entry.h"
#include "engine/cuda/client/shared_memory.h"

namespace warpsight::cuda::client {

CUDA_API void* warpsight_open_window(Address address, Bytes bytes) {
  with_context([&](Context& context) { context.connection.ask(protocol::OpenMemory{address, bytes}); });
  return open_window(address, bytes);
}
CUDA_API void warpsight_close_window(Address address, Bytes bytes, void* window) {
  close_window(address, bytes, window);
  with_context([](Context& context) { context.connection.post(protocol::CloseMemory{}); });
}

}  // namespace warpsight::cuda::client
