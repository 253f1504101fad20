#pragma once

#include <optional>
#include <vector>

#include "engine/cuda/client/fat_binaries.h"

// Programs that compile at run time mostly load the cubin, and not the PTX that it was made from. So each cubin that a
// compiler gives them gains one section, with that PTX. It is still a cubin to every tool, and keeps its PTX through
// any cache, file or worker process.

namespace warpsight::cuda::client {

/// `cubin` with the section, which is `sources`. Anything that is not a cubin stays as it is.
std::vector<std::byte> carrying(protocol::Payload cubin, FatBinaryWriter sources);
std::vector<std::byte> carrying(protocol::Payload cubin, std::string_view ptx);

/// A fat binary of the cubin and its PTX, if `image` is a cubin that carries any.
std::optional<std::vector<std::byte>> with_carried_ptx(protocol::Payload image);

}  // namespace warpsight::cuda::client
