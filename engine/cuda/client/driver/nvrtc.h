#pragma once

#include "engine/cuda/protocol.h"

namespace warpsight::cuda::client {

/// The PTX that NVRTC made `image` from, if it is a cubin that the program got there; otherwise `image` itself.
protocol::Payload with_ptx_for_cubin(protocol::Payload image);

}  // namespace warpsight::cuda::client
